"""JSON Schemas that every model provider accepts, made from pydantic's."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from pywebmcp._core.encoding import is_unsafe_integer

Schema = dict[str, Any]

DECIMAL_PATTERN = r"^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$"

_ONE_SCHEMA = ("items", "additionalProperties", "propertyNames", "not", "contentSchema")
_SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "patternProperties", "$defs")


class _Generator(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        # A JSON number would pass through a double in the browser and lose digits.
        return {"type": "string", "pattern": DECIMAL_PATTERN}


def schema_of(adapter: TypeAdapter[Any]) -> Schema:
    """The schema of an adapter's input, with `$ref` left only where a type is recursive."""
    root = adapter.json_schema(schema_generator=_Generator)
    definitions = {f"#/$defs/{name}": _untitled(each) for name, each in root.pop("$defs", {}).items()}
    recursive: dict[str, Schema] = {}

    def inline(schema: Schema, inside: tuple[str, ...]) -> Schema:
        reference = schema.get("$ref")
        if reference in inside:
            if reference not in recursive:
                recursive[reference] = {}
                recursive[reference] = inline(definitions[reference], (reference,))
            return schema
        if reference in definitions:
            beside = {keyword: value for keyword, value in schema.items() if keyword != "$ref"}
            return inline({**definitions[reference], **beside}, (*inside, reference))
        return _simplified(map_subschemas(schema, lambda child: inline(child, inside)))

    schema = inline(_untitled(root), ())
    if recursive:
        schema["$defs"] = {reference.removeprefix("#/$defs/"): each for reference, each in recursive.items()}
    return schema


def map_subschemas(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """A copy with `change` applied to each direct subschema. Data, such as a default, is left alone."""

    def changed(child: Any) -> Any:
        return change(child) if isinstance(child, dict) else child

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in _ONE_SCHEMA:
            copy[keyword] = changed(value)
        elif keyword in _SCHEMA_LISTS:
            copy[keyword] = [changed(child) for child in value]
        elif keyword in _SCHEMA_MAPS:
            copy[keyword] = {name: changed(child) for name, child in value.items()}
    return copy


def with_exact_enums(schema: Schema) -> Schema:
    """Where a listed integer is one that a browser would round, the whole list is offered as text."""
    schema = map_subschemas(schema, with_exact_enums)
    if any(map(is_unsafe_integer, schema.get("enum", ()))):
        schema.update(type="string", enum=[str(value) for value in schema["enum"]])
        if "anyOf" in schema:
            schema["anyOf"] = [
                {**each, "const": str(each["const"])} if "const" in each else each for each in schema["anyOf"]
            ]
    return schema


def _untitled(schema: Schema) -> Schema:
    return {keyword: value for keyword, value in schema.items() if keyword != "title"}


def _simplified(schema: Schema) -> Schema:
    schema.pop("discriminator", None)
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if positions := schema.pop("prefixItems", None):
        kinds = [each for index, each in enumerate(positions) if each not in positions[:index]]
        schema["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        if len(kinds) > 1:
            order = ", ".join(str(each.get("format", each.get("type", "any"))) for each in positions)
            schema.setdefault("description", f"In order: {order}.")
    if "properties" in schema:
        # A model would drop a misspelt field without a word.
        schema.setdefault("additionalProperties", False)
        for name, child in schema["properties"].items():
            if name not in schema.get("required", ()):
                schema["properties"][name] = _without_null(child)
    return schema


def _without_null(schema: Schema) -> Schema:
    """An optional value is left out rather than sent as null. Null is still accepted."""
    schema = {keyword: value for keyword, value in schema.items() if (keyword, value) != ("default", None)}
    if others := [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]:
        del schema["anyOf"]
        return {**(others[0] if len(others) == 1 else {"anyOf": others}), **schema}
    return schema

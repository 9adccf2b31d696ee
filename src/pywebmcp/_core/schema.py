"""JSON Schemas that every model provider accepts, made from pydantic's."""

from collections.abc import Callable
from typing import Any

from pydantic import PydanticInvalidForJsonSchema, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from pywebmcp._core.encoding import is_unsafe_integer

Schema = dict[str, Any]

DECIMAL_PATTERN = r"^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$"
WHOLE_KEY_PATTERN = r"^(0|-?[1-9][0-9]*)$"

_BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_ONE_SCHEMA = ("items", "additionalProperties", "propertyNames", "not", "contentSchema")
_SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "patternProperties", "$defs")


class _Generator(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        # A JSON number would pass through a double in the browser and lose digits.
        bounds = {keyword: float(schema[name]) for name, keyword in _BOUNDS.items() if name in schema}  # type: ignore[literal-required]
        if "decimal_places" in schema:
            bounds["multipleOf"] = 10 ** -schema["decimal_places"]
        return {"type": "string", "pattern": DECIMAL_PATTERN, **bounds}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        # Otherwise "1" and "01" would be one key, and one value would be lost.
        whole_keys = schema.get("keys_schema", {}).get("type") == "int"
        return super().dict_schema(schema) | ({"propertyNames": {"pattern": WHOLE_KEY_PATTERN}} if whole_keys else {})

    def generator_schema(self, schema: core_schema.GeneratorSchema) -> JsonSchemaValue:
        raise PydanticInvalidForJsonSchema("An Iterable is validated only as the function reads it. Use a list.")


def schema_of(adapter: TypeAdapter[Any]) -> Schema:
    """The schema of an adapter's input, with `$ref` left only where a type is recursive."""
    root = adapter.json_schema(schema_generator=_Generator)
    definitions = {f"#/$defs/{name}": _untitled(each) for name, each in root.pop("$defs", {}).items()}
    cyclic = {reference for reference in definitions if reference in _reachable(reference, definitions)}
    kept: dict[str, Schema] = {}

    def inline(schema: Schema, in_cycle: bool) -> Schema:
        reference = schema.get("$ref")
        if reference in cyclic and in_cycle:
            if reference not in kept:
                kept[reference] = {}
                kept[reference] = inline(definitions[reference], True)
            return schema
        if reference in definitions:
            beside = {keyword: value for keyword, value in schema.items() if keyword != "$ref"}
            return inline({**definitions[reference], **beside}, in_cycle or reference in cyclic)
        return _simplified(map_subschemas(schema, lambda child: inline(child, in_cycle)))

    schema = inline(_untitled(root), False)
    if kept:
        schema["$defs"] = {reference.removeprefix("#/$defs/"): each for reference, each in kept.items()}
    return schema


def _reachable(start: str, definitions: dict[str, Schema]) -> set[str]:
    found: set[str] = set()

    def visit(schema: Schema) -> Schema:
        if (reference := schema.get("$ref")) in definitions and reference not in found:
            found.add(reference)
            visit(definitions[reference])
        return map_subschemas(schema, visit)

    visit(definitions[start])
    return found


def for_providers(schema: Schema) -> Schema:
    """Without the keywords that validation needs but that some providers refuse."""
    schema = map_subschemas(schema, for_providers)
    schema.pop("discriminator", None)
    if positions := schema.pop("prefixItems", None):
        kinds = [each for index, each in enumerate(positions) if each not in positions[:index]]
        schema["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        if len(kinds) > 1:
            order = ", ".join(str(each.get("format", each.get("type", "any"))) for each in positions)
            schema.setdefault("description", f"In order: {order}.")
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
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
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

"""Input schemas that are invalid, or that some model provider refuses. The browser checks neither."""

from collections.abc import Iterator
from typing import Any

import jsonschema
import referencing
import referencing.jsonschema

from pywebmcp.check._findings import Finding

_COMMON = {"type", "title", "description", "properties", "required", "items", "enum", "anyOf"}
# These narrow or annotate a value, so a schema that loses them still has its shape.
_CONSTRAINTS = {
    *("format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "const", "default"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minProperties", "maxProperties"),
    *("additionalProperties", "examples", "deprecated", "readOnly", "writeOnly", "$schema", "$id", "$comment"),
    *("contentEncoding", "contentMediaType", "$defs", "definitions"),
}
_UNIONS = ("anyOf", "oneOf", "allOf")
_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_OTHERS = (*_UNIONS, "items", "prefixItems", "contains", "not", "if", "then", "else", "propertyNames")
_DEEPEST = 40


def findings(schema: Any, tool: str) -> Iterator[Finding]:
    root = f"{tool}, inputSchema"
    if invalid := list(_invalid(schema, root)):
        yield from invalid
        return
    if union := next((keyword for keyword in _UNIONS if keyword in schema), None):
        fix = 'Make the root {"type": "object"} with the union under one property, or offer a tool for each case.'
        yield Finding("schema-root-union", f"{root}/{union}", "Providers refuse a union at the root.", fix)
    elif schema.get("type") != "object":
        fix = 'Write "type": "object", and put each argument under "properties".'
        yield Finding("schema-root", root, "Arguments are an object, but the root does not say so.", fix)
    for where, each in _walk(schema, root):
        if isinstance(each, bool):
            message = f"Some providers refuse {str(each).lower()} as a schema."
            yield Finding("schema-boolean", where, message, "Give it a type, or leave it out.")
        elif isinstance(each, dict):
            yield from _references(each, where, schema)
            yield from _shape(each, where)
            yield from _keywords(each, where, is_root=each is schema)


def undescribed(schema: Any, tool: str, *, is_form: bool) -> Iterator[Finding]:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    fix = "Give its control a <label> or a toolparamdescription." if is_form else 'Give it a "description".'
    for name, each in properties.items() if isinstance(properties, dict) else ():
        if isinstance(each, dict) and not str(each.get("description") or "").strip():
            where = f"{tool}, inputSchema/properties/{_escaped(name)}"
            yield Finding("parameter-undescribed", where, "An agent has only its name to go by.", fix)


def _invalid(schema: Any, root: str) -> Iterator[Finding]:
    fix = "Make it valid JSON Schema."
    if not isinstance(schema, dict):
        yield Finding("schema-invalid", root, "It is not a JSON object.", fix)
    elif _is_too_deep(schema):
        yield Finding("schema-invalid", root, f"It is nested over {_DEEPEST} deep.", "Flatten it.")
    else:
        kind: Any = jsonschema.Draft202012Validator
        if isinstance(schema.get("$schema"), str) and schema["$schema"].startswith("http://json-schema.org/draft-0"):
            kind = jsonschema.validators.validator_for(schema, kind)
        # Formats are not checked, since a pattern is JavaScript's and Python would refuse good ones.
        for error in kind(kind.META_SCHEMA).iter_errors(schema):
            best = jsonschema.exceptions.best_match([error])
            where = "/".join([root, *map(_escaped, best.absolute_path)])
            message = best.context[0].message if best.context else best.message
            yield Finding("schema-invalid", where, f"{message[:200]}.", fix)


def _is_too_deep(value: Any, depth: int = 0) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > _DEEPEST or any(_is_too_deep(each, depth + 1) for each in inner)


def _walk(schema: Any, where: str) -> Iterator[tuple[str, Any]]:
    """Every subschema. Data, such as a default or a property's name, is never taken for a keyword."""
    yield where, schema
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        if keyword in _MAPS and isinstance(value, dict):
            for name, child in value.items():
                yield from _walk(child, f"{where}/{keyword}/{_escaped(name)}")
        elif keyword in _OTHERS and isinstance(value, list):
            for index, child in enumerate(value):
                yield from _walk(child, f"{where}/{keyword}/{index}")
        elif keyword in _OTHERS or (keyword == "additionalProperties" and isinstance(value, dict)):
            yield from _walk(value, f"{where}/{keyword}")


def _references(schema: dict[str, Any], where: str, root: dict[str, Any]) -> Iterator[Finding]:
    if "$ref" not in schema:
        return
    where, fix = f"{where}/$ref", "Write the definition in its place."
    # An empty registry, so that a `$ref` never causes a download.
    registry: Any = referencing.Registry()
    try:
        registry.resolver_with_root(referencing.jsonschema.DRAFT202012.create_resource(root)).lookup(schema["$ref"])
    except Exception:
        yield Finding("schema-invalid", where, f"{schema['$ref']} is not inside the schema.", fix)
    else:
        yield Finding("schema-ref", where, "Some providers do not follow $ref.", fix)


def _shape(schema: dict[str, Any], where: str) -> Iterator[Finding]:
    kinds = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    members = [each for keyword in ("anyOf", "oneOf") for each in schema.get(keyword, ()) if isinstance(each, dict)]
    if (len(kinds) > 1 and "null" in kinds) or any(each.get("type") == "null" for each in members):
        fix = 'Give it the one type, and leave it out of "required" if it is optional.'
        yield Finding("schema-null-union", where, "Some providers refuse a union with null.", fix)
    elif len(kinds) > 1:
        yield Finding("schema-keyword", f"{where}/type", "Some providers refuse a list of types.", "Use anyOf.")
    if "array" in kinds and not isinstance(schema.get("items"), dict | bool):
        fix = 'Give "items" one schema for all of them.'
        yield Finding("schema-no-items", where, "Some providers refuse an array that does not describe its items.", fix)
    if "properties" in schema and isinstance(schema.get("required"), list):
        for name in schema["required"]:
            if name not in schema["properties"]:
                message = f"{name} is required, but is not among the properties."
                yield Finding("schema-required", f"{where}/required", message, "Describe it, or correct its name.")


def _keywords(schema: dict[str, Any], where: str, *, is_root: bool) -> Iterator[Finding]:
    reported = {"$ref", *(_UNIONS if is_root else ())}
    for keyword in schema:
        if keyword in _CONSTRAINTS:
            message = f"{keyword} is outside the common subset, so a model may never see it."
            fix = "Enforce it in the tool, and say it in the description if it matters."
            yield Finding("schema-constraint", f"{where}/{keyword}", message, fix)
        elif keyword not in _COMMON | reported:
            message = f"{keyword} is outside the common subset, and some providers refuse it."
            fix = "Use anyOf." if keyword == "oneOf" else "Leave it out, and say the rule in the description."
            yield Finding("schema-keyword", f"{where}/{_escaped(keyword)}", message, fix)


def _escaped(part: object) -> str:
    return str(part).replace("~", "~0").replace("/", "~1")

"""A page's tool in the terms that every model provider takes."""

import functools
import json
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for

from pywebmcp.client._values import Tool
from pywebmcp.client._wire import clean, clean_text

_UNFIT_AT_ROOT = {"anyOf", "oneOf", "allOf", "not", "enum", "$ref"}  # Providers refuse the whole list for one.
_QUOTED_CHARACTERS = 4000


def description_and_schema(tool: Tool) -> tuple[str, dict[str, Any]]:
    """A schema that is unfit to send is quoted in the description instead."""
    given = json.dumps(tool.input_schema)
    schema, notes = _usable(given), [tool.description]
    if not tool.in_top_frame:
        notes.append(f"(In a frame from {tool.origin}.)")
    if schema is None:
        notes.append(f"The page describes the arguments as: {given[:_QUOTED_CHARACTERS]}")
    return clean_text("\n".join(notes)), schema or {"type": "object", "properties": {}, "additionalProperties": True}


def is_read_only(tool: Tool) -> bool:
    return tool.read_only and "consequentialHint" not in tool.hints


@functools.lru_cache(4096)
def _usable(text: str) -> dict[str, Any] | None:
    try:
        schema = {"type": "object", "properties": {}, **clean(json.loads(text))}
        dialect: Any = validator_for(schema, Draft202012Validator)
        dialect.check_schema(schema, format_checker=None)  # Python cannot judge JavaScript's patterns.
        _tidy(schema, schema)
    except (SchemaError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return None
    # Some clients take only objects here, though `true` is a schema.
    fits = all(isinstance(each, dict) for each in schema["properties"].values())
    fits = fits and isinstance(schema.get("required", []), list) and not _UNFIT_AT_ROOT & schema.keys()
    return schema if fits and schema["type"] == "object" else None


def _tidy(node: Any, root: Any) -> None:
    """Raises if a reference leads nowhere, or out of the schema."""
    if isinstance(node, dict):
        if not isinstance(node.get("x-mcp-header"), dict):
            node.pop("x-mcp-header", None)  # A page has no say in the client's HTTP headers.
        if isinstance(reference := node.get("$ref"), str):
            start, *steps = reference.split("/")
            target = {"#": root}[start]
            for step in steps:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
    for each in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        _tidy(each, root)

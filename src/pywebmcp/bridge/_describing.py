"""A page's tool as an MCP tool."""

import functools
import json
from typing import Any

import mcp_types as types
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for

from pywebmcp.bridge._wire import clean, clean_text
from pywebmcp.client import Tool

_UNFIT_AT_ROOT = {"anyOf", "oneOf", "allOf", "not", "enum", "$ref"}  # Providers refuse the whole list for one.
_QUOTED_CHARACTERS = 4000


def describe(name: str, tool: Tool) -> types.Tool:
    given = json.dumps(tool.input_schema)
    schema, notes = _usable(given), [tool.description]
    if not tool.in_top_frame:
        notes.append(f"(In a frame from {tool.origin}.)")
    if schema is None:
        notes.append(f"The page describes the arguments as: {given[:_QUOTED_CHARACTERS]}")
    return types.Tool(
        name=name,
        title=clean_text(tool.title or tool.name) if tool.title or name != tool.name else None,
        description=clean_text("\n".join(notes)),
        input_schema=schema or {"type": "object", "properties": {}, "additionalProperties": True},
        # What a page leaves unsaid keeps MCP's default, which is the cautious one.
        annotations=types.ToolAnnotations(
            read_only_hint=is_read_only(tool),
            destructive_hint=bool(tool.hints & {"consequentialHint", "destructiveHint"}) or None,
            idempotent_hint="idempotentHint" in tool.hints or None,
            open_world_hint=bool(tool.hints & {"untrustedContentHint", "openWorldHint"}) or None,
        ),
        _meta={"pywebmcp/tool": {"name": clean_text(tool.name), "origin": tool.origin}},
    )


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

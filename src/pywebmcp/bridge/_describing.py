"""A page's tool as an MCP tool."""

import mcp_types as types

from pywebmcp.client import Tool
from pywebmcp.client._for_models import description_and_schema, is_read_only
from pywebmcp.client._wire import clean_text


def describe(name: str, tool: Tool) -> types.Tool:
    description, schema = description_and_schema(tool)
    return types.Tool(
        name=name,
        title=clean_text(tool.title or tool.name) if tool.title or name != tool.name else None,
        description=description,
        input_schema=schema,
        # What a page leaves unsaid keeps MCP's default, which is the cautious one.
        annotations=types.ToolAnnotations(
            read_only_hint=is_read_only(tool),
            destructive_hint=bool(tool.hints & {"consequentialHint", "destructiveHint"}) or None,
            idempotent_hint="idempotentHint" in tool.hints or None,
            open_world_hint=bool(tool.hints & {"untrustedContentHint", "openWorldHint"}) or None,
        ),
        _meta={"pywebmcp/tool": {"name": clean_text(tool.name), "origin": tool.origin}},
    )

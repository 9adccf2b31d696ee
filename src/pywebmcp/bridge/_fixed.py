"""The tools that are always there, for clients that read the list only once."""

import mcp_types as types

from pywebmcp.client._names import RESERVED

LIST = types.Tool(
    name=f"{RESERVED}list_tools",
    description="Give the page's address and the tools that it offers now. They change as the page does.",
    input_schema={"type": "object", "properties": {}},
    annotations=types.ToolAnnotations(read_only_hint=True),
)
CALL = types.Tool(
    name=f"{RESERVED}call_tool",
    description=f"Call one of the page's tools, including any that {LIST.name} shows and you were not given.",
    input_schema={
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": f"A name from {LIST.name}."},
            "arguments": {"type": "object", "additionalProperties": True, "description": "As its inputSchema says."},
        },
        "required": ["name"],
    },
)
OPEN = types.Tool(
    name=f"{RESERVED}open_page",
    description="Open another page of the site, and give its tools. Only the origins that the user named are allowed.",
    input_schema={
        "type": "object",
        "properties": {"url": {"type": "string", "description": "An address, or a path such as /cart."}},
        "required": ["url"],
    },
)
FIXED = (LIST, CALL, OPEN)

"""A page's answer as an MCP result."""

import base64
import json
from contextlib import suppress
from typing import Any

import mcp_types as types
from pydantic import AnyUrl, TypeAdapter

from pywebmcp.client import Result
from pywebmcp.client._wire import clean, clean_text

_BLOCK: TypeAdapter[types.ContentBlock] = TypeAdapter(types.ContentBlock)


def text_block(text: str) -> types.TextContent:
    return types.TextContent(text=clean_text(text))


def success(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[text_block(text)])


def failure(status: str, text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[text_block(text)], structured_content={"status": status}, is_error=True)


def converted(result: Result) -> types.CallToolResult:
    content = [_block(each) for each in result.content] or [text_block("Done." if result.ok else "The tool failed.")]
    if result.navigation and result.navigation.url not in result.text:
        content.append(text_block(f"The page went to {result.navigation.url}."))
    structured = None
    if isinstance(result.structured, dict):  # The older protocol has no other kind.
        with suppress(ValueError):
            structured = clean(result.structured)
    if not result.ok:
        structured = {"status": result.status, **(structured or {})}
    more = {} if structured is None else {"structured_content": structured}
    return types.CallToolResult(content=content, is_error=not result.ok, **more)


def _block(given: dict[str, Any]) -> types.ContentBlock:
    """A block that a client would refuse is passed on as its JSON."""
    if given.get("type") == "text" and isinstance(given.get("text"), str):
        return text_block(given["text"])
    try:
        block = _BLOCK.validate_python(clean({key: given[key] for key in given.keys() - {"annotations", "_meta"}}))
        inner = getattr(block, "resource", block)
        base64.b64decode(getattr(inner, "data", None) or getattr(inner, "blob", ""), validate=True)
        AnyUrl(getattr(inner, "uri", "about:blank"))
    except (ValueError, TypeError):
        return text_block(json.dumps(given))
    return block

"""What a function returns, as the agent receives it."""

from typing import Any

from pydantic_core import from_json, to_json

from pywebmcp._core.encoding import JsonText, encode, for_browser, nests_deeper
from pywebmcp._core.errors import Code, Refusal, ToolError
from pywebmcp._core.limits import Limits

_BLOCK_TYPES = ("text", "image", "audio", "resource", "resource_link")
_RESULT_KEYS = {"content", "isError", "structuredContent", "_meta"}
_ROOM_FOR_NOTE = 128


class Result:
    """A result as JSON, with the length of the text that the agent must read and, if it is a failure, its code."""

    __slots__ = ("code", "json", "length")

    def __init__(self, json: bytes, length: int, code: Code | None = None) -> None:
        self.json = json
        self.length = length
        self.code = code


def failure(code: Code, text: str, details: dict[str, Any] | None = None) -> Result:
    text = text.encode(errors="replace").decode()
    result = {
        "content": [{"type": "text", "text": text}],
        "isError": True,
        "structuredContent": {"code": code, **(details or {})},
    }
    return Result(to_json(result), len(text), code)


def success(value: Any, limits: Limits, *, raw: bool) -> Result:
    if not raw:
        if value is None:
            return Result(b'{"content":[]}', 0)
        if type(value) is int and -(2**63) < value < 2**63:
            digits = b"%d" % value
            return Result(b'{"content":[{"type":"text","text":"%b"}]}' % digits, len(digits))
        if isinstance(value, str):
            if len(value) * 4 > limits.result_bytes:
                _check_size(len(value.encode()), limits)
            return Result(b'{"content":[{"type":"text","text":%b}]}' % to_json(value), len(value))
    if type(value) is JsonText and len(value) > limits.result_bytes and value.lstrip().startswith(b"["):
        value = from_json(value)
    is_list = isinstance(value, (list, tuple))
    # No more items than this can fit, so the rest need not be encoded to find that out.
    text = encode(value[: limits.result_bytes] if is_list and len(value) > limits.result_bytes else value)
    note = b""
    if len(text) > limits.result_bytes:
        if is_list:
            text, note = _cut(value, len(text), limits)
        else:
            _check_size(len(text), limits)
    if nests_deeper(text, limits.depth):
        raise Refusal("too_large", f"The result nests more than {limits.depth} levels deep.")
    if raw and not note:
        return Result(to_json(for_browser(JsonText(text))), len(text.decode()))
    if type(value) is dict and is_shaped(value):
        length = sum(len(str(block.get("text", ""))) for block in value["content"])
        return Result(to_json(for_browser(JsonText(text))), length)
    decoded = text.decode()
    return Result(b'{"content":[{"type":"text","text":%b}%b]}' % (to_json(decoded), note), len(decoded))


class ShapedFailure(ToolError):
    """A failure that the function returned as an MCP result of its own."""

    def __init__(self, result: dict[str, Any]) -> None:
        super().__init__("The tool returned a failure.")
        self.result = Result(to_json(for_browser(result)), 0, self.code)


def as_failure(value: Any) -> Exception | None:
    """The failure that a returned value stands for, if it stands for one."""
    if isinstance(value, Exception):
        return value
    return ShapedFailure(value) if isinstance(value, dict) and value.get("isError") and is_shaped(value) else None


def is_shaped(value: dict[Any, Any]) -> bool:
    """Tell an MCP result from data that merely has a key named `content`."""
    blocks = value.get("content")
    return (
        isinstance(blocks, list)
        and value.keys() <= _RESULT_KEYS
        and all(isinstance(block, dict) and block.get("type") in _BLOCK_TYPES for block in blocks)
    )


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.result_bytes:
        raise Refusal("too_large", f"The result is over the limit of {limits.result_bytes} bytes. Ask for less.")


def _cut(items: list[Any] | tuple[Any, ...], size: int, limits: Limits) -> tuple[bytes, bytes]:
    """As many items as fit, and a block that says how many remain."""
    room = limits.result_bytes - min(_ROOM_FOR_NOTE, limits.result_bytes // 2)
    kept: list[bytes] = []
    for item in items:
        text = encode(item)
        room -= len(text) + 1
        if room < 1:
            break
        kept.append(text)
    if not kept:
        _check_size(size, limits)
    note = f"Showing {len(kept)} of {len(items)} items; {len(items) - len(kept)} more did not fit. Narrow the request."
    return b"[%b]" % b",".join(kept), b"," + to_json({"type": "text", "text": note})

"""Python values as JSON that a browser reads without changing them."""

import functools
import re
from typing import Any

from pydantic_core import from_json, to_json

MAX_SAFE_INTEGER = 2**53 - 1

_LONG_NUMBER = re.compile(rb"\d{16}")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")


class JsonText(bytes):
    """JSON that the app has already written. Parsing it again could round its numbers."""


def encode(value: Any) -> bytes:
    """Compact JSON. NaN and the infinities, which JSON cannot spell, become `null`."""
    return bytes(value) if type(value) is JsonText else to_json(value, inf_nan_mode="null", fallback=plain_value)


@functools.singledispatch
def plain_value(value: Any) -> Any:
    """For a type that pydantic does not know. A host registers its framework's own."""
    if type(value).__module__ == "numpy":
        # tolist() would turn nanosecond times into bare integers.
        return (value.astype(str) if value.dtype.kind in "mM" or value.dtype.char == "g" else value).tolist()
    raise TypeError(f"{type(value).__qualname__} has no JSON form. Use a dict, a dataclass or a pydantic model.")


def is_unsafe_integer(value: Any) -> bool:
    return type(value) is int and not -MAX_SAFE_INTEGER <= value <= MAX_SAFE_INTEGER


def for_browser(value: Any) -> Any:
    """Plain JSON data for JavaScript to parse: integers that it would round become strings of digits."""
    text = encode(value)
    return _quote_unsafe_integers(from_json(text)) if _LONG_NUMBER.search(text) else from_json(text)


def _quote_unsafe_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _quote_unsafe_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_quote_unsafe_integers(item) for item in value]
    return str(value) if is_unsafe_integer(value) else value


def for_attribute(text: bytes) -> str:
    """The same JSON, spelt so that it can also stand in a single-quoted HTML attribute."""
    spelt = text.decode()
    return spelt.replace("&", "\\u0026").replace("'", "\\u0027").replace("<", "\\u003c").replace(">", "\\u003e")


def nests_deeper(text: bytes, limit: int) -> bool:
    """Whether JSON text nests past `limit`, found without parsing it."""
    if len(text) <= limit or text.count(b"[") + text.count(b"{") <= limit:
        return False
    structure = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_ONE_BRACKET, _NOT_STRUCTURE)
    brackets = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    for _ in range(limit):
        inner, brackets = brackets, brackets.replace(b"[]", b"")
        if len(inner) == len(brackets):
            return len(brackets) > limit
    return bool(brackets)

"""Requests and replies, as much of them as is the same in every framework."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from pywebmcp._core.encoding import encode
from pywebmcp._core.errors import Code, Refusal

Header: TypeAlias = Callable[[str], str | None]
"""Looks up a request header by its lower-case name."""

Headers: TypeAlias = tuple[tuple[str, str], ...]


class Reply(NamedTuple):
    status: int
    headers: Headers
    body: bytes


_CODES: dict[int, Code] = {401: "denied", 403: "denied", 413: "too_large", 422: "invalid_arguments"}


def failure_for_status(status: int, detail: object) -> Refusal | None:
    """What an HTTP error means for the agent. A server error's detail was not written for it, so that gives `None`."""
    if not 400 <= status < 500:
        return None
    return Refusal(_CODES.get(status, "failed"), detail if isinstance(detail, str) else encode(detail).decode())

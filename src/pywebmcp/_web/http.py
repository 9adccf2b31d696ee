"""Requests and replies, as much of them as is the same in every framework."""

from collections.abc import AsyncGenerator, Callable
from typing import NamedTuple, TypeAlias

Header: TypeAlias = Callable[[str], str | None]
"""Looks up a request header by its lower-case name."""

Headers: TypeAlias = tuple[tuple[str, str], ...]


class Reply(NamedTuple):
    status: int
    headers: Headers
    body: bytes | AsyncGenerator[bytes, None]  # A stream only where the host said that it can wait.

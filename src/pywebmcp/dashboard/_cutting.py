"""Cuts a long answer at an item, and says how to get the rest."""

import bisect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pywebmcp._core.encoding import encode

T = TypeVar("T")


def cut(
    items: Sequence[T],
    wrap: Callable[[Sequence[T]], dict[str, Any]],
    *,
    offset: int,
    characters: int,
    more: bool = False,
) -> dict[str, Any]:
    """`wrap` of as many items as fit. One is always kept, so that paging moves on.

    Args:
        offset: What the agent gave to get the first of these items.
        more: There are further items past these.
    """

    def first(count: int) -> dict[str, Any]:
        if count == len(items) and not more:
            return {**wrap(items), "truncated": False}
        note = f"Repeat the call with offset {offset + count} for more."
        return {**wrap(items[:count]), "truncated": True, "next_offset": offset + count, "note": note}

    def size(count: int) -> int:
        return len(encode(first(count)).decode())

    if size(len(items)) <= characters:
        return first(len(items))
    return first(max(bisect.bisect_right(range(len(items)), characters, key=size) - 1, min(len(items), 1)))

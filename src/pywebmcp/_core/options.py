"""The options of a tool, and those among them that are functions."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from pywebmcp._core.confirm import Confirm

T = TypeVar("T")

Live: TypeAlias = T | Callable[..., T | Awaitable[T]]
"""A value, or a function that gives it and asks for what it needs by name."""

Text: TypeAlias = Any
"""Text, or a lazy translation. Those have no type in common."""

Budgets: TypeAlias = Literal[False, "warn", "error"]


class SharedOptions(TypedDict, total=False):
    """Options that a toolset can give to all its tools."""

    title: Live[Text | None]
    description: Live[Text]
    input_schema: Live[Mapping[str, Any] | None]
    choices: Mapping[str, Live[Iterable[Any]]]
    enabled: Live[bool]
    untrusted_content: Live[bool]
    consequential: Live[bool]
    exposed_to: Live[Sequence[str]]
    public: Live[bool]
    permission: Callable[..., bool | Awaitable[bool]] | str | None
    confirm: Confirm | Text | None
    raw: bool
    format_output: Callable[[Any, dict[str, Any]], Any] | None
    on_error: Callable[[Exception], object] | None
    budgets: Budgets | None


class ToolOptions(SharedOptions, total=False):
    """Every option of a tool."""

    name: Live[str]
    read_only: bool

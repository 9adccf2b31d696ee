"""A closure that is a tool in one session, and the decorator that makes one."""

import functools
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, Unpack, overload

from pywebmcp._core.markers import Source
from pywebmcp._core.options import ToolOptions
from pywebmcp._live.declaring import Declaration
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.state import ToolState

P = ParamSpec("P")
R = TypeVar("R")


class LiveTool(Generic[P, R]):
    """What `tool` gives. Calling it calls the plain function."""

    def __init__(self, function: Callable[P, R], declaration: Declaration, group: LiveGroup) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self.declaration = declaration
        self.group = group

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    @property
    def state(self) -> ToolState:
        return self.group.state.by_name[self.declaration.key]

    def execute(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run it as the agent would, though it be disabled. Gives its own result, and raises if it fails."""
        return self.group.execute(self.declaration.key, self._by_name(args, kwargs))

    async def aexecute(self, /, *args: Any, **kwargs: Any) -> Any:
        return await self.group.aexecute(self.declaration.key, self._by_name(args, kwargs))

    def reset(self) -> None:
        """Clear its last result, error and count. Running calls go on."""
        self.group.reset()

    def unmount(self) -> None:
        self.group.unmount()

    def _by_name(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        names = self.declaration.toolset.tools[self.declaration.key].signature.names(Source.AGENT, Source.PAGE)
        if len(args) > len(names) or not kwargs.keys().isdisjoint(names[: len(args)]):
            raise TypeError(f"{self.declaration.key} takes these arguments, once each: {', '.join(names) or 'none'}.")
        return dict(zip(names, args, strict=False)) | kwargs


class LiveOptions(ToolOptions, total=False):
    while_hidden: bool
    page_wide: bool


class _Decorator(Protocol):
    def __call__(self, function: Callable[P, R], /) -> LiveTool[P, R]: ...


class ToolDecorator(Protocol):
    @overload
    def __call__(self, function: Callable[P, R], /, **options: Unpack[LiveOptions]) -> LiveTool[P, R]:
        """Offer a function as a tool while this part of the page is on screen."""

    @overload
    def __call__(self, /, **options: Unpack[LiveOptions]) -> _Decorator:
        """Offer the decorated function as a tool while this part of the page is on screen."""


def tool_decorator(declare: Callable[..., LiveTool[Any, Any]]) -> ToolDecorator:
    """Let a host's `tool`, a function or a method, also be called with options alone, which gives a decorator."""
    with_function = declare.__code__.co_posonlyargcount

    @functools.wraps(declare)
    def tool(*args: Any, **options: Any) -> Any:
        return functools.partial(declare, *args, **options) if len(args) < with_function else declare(*args, **options)

    return tool

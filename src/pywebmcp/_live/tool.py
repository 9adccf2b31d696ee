"""A closure that is a tool in one session."""

import functools
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

from pywebmcp._core.markers import Source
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

"""A named group of tools that are mounted together."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, Unpack, overload

from pywebmcp._core.checks import check_constants, check_known, check_name
from pywebmcp._core.errors import SetupError
from pywebmcp._core.options import SharedOptions, ToolOptions

if TYPE_CHECKING:
    from pywebmcp._core.caller import Caller
    from pywebmcp._core.tool import Tool

F = TypeVar("F", bound=Callable[..., Any])


class Announcer(Protocol):
    """A host that can have its open tabs refresh their tools."""

    def announce(self, caller: Caller | None, tenant: str | None, toolset: Toolset) -> None: ...


class Toolset:
    """Tools that a part of the page offers together.

    Args:
        name: What templates call this toolset.
        client_mount: Let a page mount it with a hand-written tag. Bound values are then untrusted.
        while_hidden: Keep offering the tools while their mount is in the document but not rendered.
        **defaults: Options for every tool. A tool's own value wins, except that both `permission`s must allow.
    """

    def __init__(
        self, name: str, *, client_mount: bool = False, while_hidden: bool = False, **defaults: Unpack[SharedOptions]
    ) -> None:
        # Imported here because it loads most of pydantic, which `import pywebmcp` alone should not pay for.
        from pywebmcp._core.tool import read_options

        try:
            if "read_only" in defaults:
                raise SetupError("read_only cannot be a default: each tool states it for itself.")
            check_known(defaults, SharedOptions.__optional_keys__, "option")
            check_constants(defaults)
            self.name = check_name(name)
            self.defaults = read_options(defaults, declaring_scope())
        except SetupError as error:
            raise SetupError(f"Toolset {name!r}: {error}") from error.__cause__
        self.client_mount = client_mount
        self.while_hidden = while_hidden
        self.tools: dict[str, Tool] = {}
        self.announcers: weakref.WeakSet[Announcer] = weakref.WeakSet()

    @overload
    def tool(self, function: F, /, **options: Unpack[ToolOptions]) -> F: ...

    @overload
    def tool(self, /, **options: Unpack[ToolOptions]) -> Callable[[F], F]: ...

    def tool(self, function: F | None = None, /, **options: Unpack[ToolOptions]) -> F | Callable[[F], F]:
        """Declare a function as a tool, as a decorator or by a call. The function itself is returned unchanged."""

        def declare(function: F) -> F:
            from pywebmcp._core.tool import Tool, declared_name

            if not callable(function):
                raise SetupError(f"tool() takes a function, not {function!r}. Options go by keyword: name=...")
            key = declared_name(function, options)
            try:
                if key in self.tools:
                    raise SetupError("this toolset already has a tool of that name. Give one of them name=...")
                check_known(options, ToolOptions.__optional_keys__, "option")
                check_constants(options)
                self.tools[key] = Tool(key, function, options, self, declaring_scope())
            except SetupError as error:
                raise SetupError(f"Tool {key!r} in toolset {self.name!r}: {error}") from error.__cause__
            return function

        return declare if function is None else declare(function)

    def __repr__(self) -> str:
        return f"<Toolset {self.name!r}: {', '.join(self.tools) or 'no tools'}>"


def declaring_scope() -> Mapping[str, Any]:
    """The local names of the code that is declaring, which postponed annotations may refer to."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith(
        ("pywebmcp._", "pywebmcp.fastapi", "pywebmcp.permissions")
    ):
        frame = frame.f_back
    return {} if frame is None or frame.f_locals is frame.f_globals else frame.f_locals

"""What `pywebmcp.pyodide` offers."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pywebmcp._adapters.pyodide.place import Place, Scope, current_place
from pywebmcp._adapters.pyodide.session import PageSession
from pywebmcp._adapters.pyodide.waiting import wait
from pywebmcp._core.threads import inline
from pywebmcp._core.toolset import Toolset
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.host import LiveHost
from pywebmcp._live.registered import RegisteredTools
from pywebmcp._live.tool import LiveTool, tool_decorator

_host = LiveHost(wait=wait, offload=inline)
configure = _host.configure
override = _host.override
approvals = _host.approvals


@functools.cache
def _session() -> PageSession:
    return PageSession(_host)


@tool_decorator
def tool(
    function: Callable[..., Any], /, *, while_hidden: bool = False, page_wide: bool = False, **options: Any
) -> LiveTool[Any, Any]:
    """Make a function a tool. It replaces one of the same name that was declared in the same place.

    Args:
        while_hidden: Offer it for as long as the enclosing `inside` element exists, shown or not.
        page_wide: Offer it until the page closes, though it be declared in a `scope` or an `inside` block.
    """
    with _placed(Place() if page_wide else current_place.get()):
        return _session().add_tool(function, options, while_hidden=while_hidden)


def mount(toolset: Toolset, /, *, page_wide: bool = False, **bound: Any) -> LiveGroup:
    """Offer a toolset's tools, with these values for its `Bound` parameters."""
    with _placed(Place() if page_wide else current_place.get()):
        return _session().add_group(toolset, bound)


@contextlib.contextmanager
def scope() -> Iterator[None]:
    """What is declared in this block lasts until the block ends. Await in it for as long as the tools are needed."""
    opened = Scope()
    with contextlib.closing(opened), _placed(dataclasses.replace(current_place.get(), scope=opened)):
        yield


def inside(element: Any, /) -> contextlib.AbstractContextManager[None]:
    """What is declared in this block is offered while the DOM element shows, until it is removed or emptied."""
    if getattr(element, "nodeType", None) != 1:
        raise TypeError(f"inside takes a DOM element, not {element!r}.")
    return _placed(dataclasses.replace(current_place.get(), element=element))


def on_change(callback: Callable[[], object], /) -> Callable[[], None]:
    """Call this soon after any tool's state may have changed. Gives a function that stops it."""
    return _session().listen(callback)


def refresh() -> None:
    """Ask every option again. Only a change with no call, no event and no trace in the DOM needs this."""
    _session().refresh_now()


def registered_tools(
    *, from_origins: Sequence[str] = (), on_change: Callable[[], object] = lambda: None
) -> RegisteredTools:
    """A live list of the tools that this document may call, whoever registered them."""
    return _session().watch(from_origins, on_change)


@contextlib.contextmanager
def _placed(place: Place) -> Iterator[None]:
    token = current_place.set(place)
    try:
        yield
    finally:
        current_place.reset(token)

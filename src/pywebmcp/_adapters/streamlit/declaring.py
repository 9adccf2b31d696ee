"""Tools, and the markers that put them on the page."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import Any

from pydantic_core import to_json

from pywebmcp._adapters.streamlit import components
from pywebmcp._adapters.streamlit.hub import connected_tab, host
from pywebmcp._adapters.streamlit.places import Place
from pywebmcp._adapters.streamlit.runs import current_run, stop_if_superseded
from pywebmcp._core.tool import declared_name
from pywebmcp._core.toolset import Toolset
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.session import LiveSession
from pywebmcp._live.tool import LiveTool, tool_decorator

_gathering: ContextVar[tuple[str | None, list[Place]] | None] = ContextVar("pywebmcp_together", default=None)


@tool_decorator
def tool(
    function: Callable[..., Any], /, *, while_hidden: bool = False, page_wide: bool = False, **options: Any
) -> LiveTool[Any, Any]:
    """Offer a function while this place in the script is on screen.

    Args:
        while_hidden: Offer it in an unselected tab or a collapsed expander too.
        page_wide: Keep it until `unmount()` or the tab closes, though later runs do not declare it.
    """
    name = declared_name(function, options)
    session, place = _claim(("tool", name, getattr(function, "__qualname__", None)), page_wide)
    declared = session.declare(function, options, while_hidden=while_hidden or page_wide, replacing=place.tool)
    place.tool, place.group = declared, declared.group
    _show(place)
    return declared


def mount(toolset: Toolset, /, *, page_wide: bool = False, **bound: Any) -> LiveGroup:
    """Offer a toolset, with these values for its `Bound` parameters, while this place in the script is on screen."""
    # Other values make another mount, so that a call meant for one record never reaches the next.
    session, place = _claim(("mount", toolset.name, to_json(bound, fallback=repr)), page_wide)
    group = place.group = session.mount(toolset, bound, replacing=place.group)
    _show(place)
    return group


@contextlib.contextmanager
def together() -> Iterator[None]:
    """The tools declared inside share one invisible element, at the end of the block, which keeps reruns cheap."""
    run = current_run()
    places: list[Place] = []
    token = _gathering.set((run.fragment if run else None, places))
    try:
        yield
    finally:
        _gathering.reset(token)
        if places:
            _draw(places)


def _claim(name: Hashable, page_wide: bool) -> tuple[LiveSession, Place]:
    run = current_run()
    if run is None:  # As Streamlit's own commands do, this works without a browser.
        return LiveSession(host, lambda _: None), Place()
    stop_if_superseded()
    tab = connected_tab(run)
    place = tab.places.claim(run._replace(fragment=None) if page_wide else run, name)
    place.is_page_wide = page_wide
    return tab.session, place


def _show(place: Place) -> None:
    run, gathering = current_run(), _gathering.get()
    if run is None:
        return
    # A fragment reruns alone, so it needs a marker of its own.
    if gathering is not None and gathering[0] == run.fragment:
        gathering[1].append(place)
    else:
        _draw([place])


def _draw(places: list[Place]) -> None:
    mounts = []
    for place in places:
        if (group := place.group) is not None and group.token in group.session.groups:
            group.session.run(group.relist())
            mounts.append((group.snapshot, place.is_page_wide))
    if mounts:
        # As text, which Streamlit does not search for data frames.
        components.relay()(key=f"pywebmcp-{mounts[0][0]['token']}", data={"mounts": to_json(mounts).decode()})

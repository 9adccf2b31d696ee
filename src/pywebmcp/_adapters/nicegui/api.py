"""What `pywebmcp.nicegui` offers."""

import contextvars
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Unpack

from nicegui import background_tasks, ui

from pywebmcp._adapters.nicegui.elements import Lifetime, Scope, variables_in_scope
from pywebmcp._adapters.nicegui.tab import current_tab, host
from pywebmcp._core.toolset import Toolset
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.host import LiveSettings
from pywebmcp._live.registered import RegisteredTools
from pywebmcp._live.tool import LiveTool, tool_decorator

configure = host.configure
approvals = host.approvals


@tool_decorator
def tool(
    function: Callable[..., Any], /, *, while_hidden: bool = False, page_wide: bool = False, **options: Any
) -> LiveTool[Any, Any]:
    """Make a function a tool while the enclosing element is on screen.

    Args:
        while_hidden: Offer it for as long as the element exists, shown or not.
        page_wide: Offer it until the page closes. Declaring the name again replaces it.
    """
    tab = current_tab()
    declared = variables_in_scope().run(lambda: tab.declare(function, options, while_hidden=while_hidden))
    tab.place(declared.group, page_wide=page_wide)
    return declared


def mount(toolset: Toolset, /, *, page_wide: bool = False, **bound: Any) -> LiveGroup:
    """Offer a toolset, with these values for its `Bound` parameters, while the enclosing element is on screen."""
    tab = current_tab()
    group = variables_in_scope().run(tab.mount, toolset, bound)
    tab.place(group, page_wide=page_wide)
    return group


def override(**settings: Unpack[LiveSettings]) -> ui.element:
    """A container that takes no room. Tools inside it have these settings, through any redraw."""

    def overridden() -> contextvars.Context:
        with host.override(**settings):
            return contextvars.copy_context()

    return Scope(variables_in_scope().run(overridden))


def registered_tools(
    *, from_origins: Sequence[str] = (), on_change: Callable[[], object] = lambda: None
) -> RegisteredTools:
    """A live list of the tools that this document may call, for as long as the enclosing element exists."""
    client = ui.context.client

    def changed() -> None:
        if inspect.iscoroutine(pending := on_change()):
            background_tasks.create(pending, name="pywebmcp on_change", context=client)

    tools = RegisteredTools(current_tab(), from_origins=from_origins, on_change=changed)
    Lifetime(tools.close)
    return tools

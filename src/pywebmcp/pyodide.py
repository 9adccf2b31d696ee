"""Tools for Python that runs in the page, with no server.

A tool belongs to the whole page, unless it is declared in a `with scope()` or a `with inside(element)` block.
"""

from pywebmcp._adapters.pyodide.api import (
    approvals,
    configure,
    inside,
    mount,
    on_change,
    override,
    refresh,
    registered_tools,
    scope,
    tool,
)
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.registered import RegisteredTool, RegisteredTools
from pywebmcp._live.tool import LiveTool

__all__ = [
    "LiveGroup",
    "LiveTool",
    "RegisteredTool",
    "RegisteredTools",
    "approvals",
    "configure",
    "inside",
    "mount",
    "on_change",
    "override",
    "refresh",
    "registered_tools",
    "scope",
    "tool",
]

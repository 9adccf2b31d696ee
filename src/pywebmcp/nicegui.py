"""pywebmcp for NiceGUI."""

from pywebmcp._extras import needs_extra
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.registered import RegisteredTool, RegisteredTools
from pywebmcp._live.tool import LiveTool

with needs_extra("nicegui"):
    from pywebmcp._adapters.nicegui.api import approvals, configure, mount, override, registered_tools, tool

__all__ = [
    "LiveGroup",
    "LiveTool",
    "RegisteredTool",
    "RegisteredTools",
    "approvals",
    "configure",
    "mount",
    "override",
    "registered_tools",
    "tool",
]

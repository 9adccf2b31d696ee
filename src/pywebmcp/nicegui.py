"""pywebmcp for NiceGUI."""

from pywebmcp._extras import needs_extra

with needs_extra("nicegui"):
    from pywebmcp._adapters.nicegui.api import approvals, configure, mount, override, registered_tools, tool

__all__ = ["approvals", "configure", "mount", "override", "registered_tools", "tool"]

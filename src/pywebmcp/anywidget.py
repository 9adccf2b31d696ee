"""pywebmcp for notebooks: one widget, whose tools are on offer while it is displayed."""

from pywebmcp._extras import needs_extra
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.tool import LiveTool

with needs_extra("anywidget"):
    from pywebmcp._adapters.anywidget.kernel import HOST as _HOST
    from pywebmcp._adapters.anywidget.widget import Tools

__all__ = ["LiveGroup", "LiveTool", "Tools", "approvals", "configure", "override"]

configure = _HOST.configure
override = _HOST.override
approvals = _HOST.approvals

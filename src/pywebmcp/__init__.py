"""Typed Python functions as live WebMCP tools for the agent in the browser."""

from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Context
from pywebmcp._core.errors import SetupError, ToolError
from pywebmcp._core.hooks import CallEvent, ResultEvent
from pywebmcp._core.limits import Limits
from pywebmcp._core.markers import Bound, FromPage
from pywebmcp._core.page import Page
from pywebmcp._core.toolset import Toolset
from pywebmcp._core.uploads import Upload

__all__ = [
    "Bound",
    "CallEvent",
    "Caller",
    "Context",
    "FromPage",
    "Limits",
    "Page",
    "ResultEvent",
    "SetupError",
    "ToolError",
    "Toolset",
    "Upload",
]

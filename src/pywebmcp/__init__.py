"""Typed Python functions as live WebMCP tools for the agent in the browser."""

from pywebmcp._core.caller import Caller, Membership
from pywebmcp._core.confirm import Confirm
from pywebmcp._core.context import Context
from pywebmcp._core.errors import ApprovalError, SetupError, ToolError
from pywebmcp._core.hooks import ApprovalEvent, CallEvent, DecisionEvent, ResultEvent
from pywebmcp._core.limits import Limits
from pywebmcp._core.markers import Bound, FromPage, Tenant
from pywebmcp._core.page import Page
from pywebmcp._core.toolset import Toolset
from pywebmcp._core.uploads import Upload

__all__ = [
    "ApprovalError",
    "ApprovalEvent",
    "Bound",
    "CallEvent",
    "Caller",
    "Confirm",
    "Context",
    "DecisionEvent",
    "FromPage",
    "Limits",
    "Membership",
    "Page",
    "ResultEvent",
    "SetupError",
    "Tenant",
    "ToolError",
    "Toolset",
    "Upload",
]

"""An MCP server for the tools of a page that `pywebmcp.client` has open."""

from pywebmcp._extras import needs_extra

with needs_extra("mcp"):
    from pywebmcp.bridge._server import Bridge

__all__ = ["Bridge"]

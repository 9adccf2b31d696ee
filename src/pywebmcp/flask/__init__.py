"""pywebmcp for Flask."""

from pywebmcp._extras import needs_extra

with needs_extra("flask"):
    from pywebmcp.flask._extension import WebMCP

__all__ = ["WebMCP"]

"""pywebmcp for FastAPI."""

from pywebmcp._extras import needs_extra

with needs_extra("fastapi"):
    import fastapi  # noqa: F401  # First, so that a missing Starlette names this extra too.

from pywebmcp.fastapi._host import WebMCP

__all__ = ["WebMCP"]

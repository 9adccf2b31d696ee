"""Finds what keeps agents from using a page's tools. It calls none of them."""

from pywebmcp._extras import needs_extra

with needs_extra("client"):
    from pywebmcp.check._findings import Finding, Report
    from pywebmcp.check._run import check

__all__ = ["Finding", "Report", "check"]

"""pywebmcp for Streamlit: a function is a tool for as long as each rerun declares it."""

from pywebmcp._extras import needs_extra

with needs_extra("streamlit"):
    from pywebmcp._adapters.streamlit.declaring import mount, together, tool
    from pywebmcp._adapters.streamlit.hub import approvals, configure, connect, override

__all__ = ["approvals", "configure", "connect", "mount", "override", "together", "tool"]

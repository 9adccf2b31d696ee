"""The page's side of a live host."""

import functools
from importlib.resources import files


@functools.cache
def live_script(adapter: str = "") -> str:
    """The whole runtime, which defines `globalThis.pywebmcpLive`, followed by one of the package's own modules."""
    package = files("pywebmcp")
    own = (package / adapter).read_text("utf-8") if adapter else ""
    return f"{(package / '_static/live.js').read_text('utf-8')};\n{own}"

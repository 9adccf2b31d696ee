"""The two tags that a page needs."""

from urllib.parse import quote

from markupsafe import Markup, escape

from pywebmcp._core.listing import ToolList
from pywebmcp._core.mounts import Mount
from pywebmcp._web import assets


def script_tag(base: str, *, nonce: str | None, inline: bool, flags: dict[str, str | bool]) -> Markup:
    """Inline by default, so that tools register without waiting for a request."""
    address = f"{quote(base)}/runtime.js?v={assets.version()}"
    attributes = {"data-src" if inline else "src": address, "nonce": nonce and str(nonce), **flags}
    written = "".join(
        f" {name}" if value is True else f' {name}="{escape(value)}"' for name, value in attributes.items() if value
    )
    return Markup(f"<script{written}>{assets.scripts()['runtime.js'].decode().strip() if inline else ''}</script>")


def mount_tag(mount: Mount, token: str, tools: ToolList | None) -> Markup:
    """Without `tools`, the page asks for the list. The JSON is already spelt for a single-quoted attribute."""
    toolset = mount.layout.toolset
    bound = "" if mount.bound == "{}" else f" bound='{mount.bound}'"
    listed = "" if tools is None else f" rev=\"{tools.revision}\" tools='{tools.json}'"
    hidden = " while-hidden" if toolset.while_hidden else ""
    # The parser moves an element out of a table row but leaves a comment there, which is how the page can tell.
    return Markup(
        f'<webmcp-tools toolset="{toolset.name}"{bound}{hidden} token="{token}"{listed}></webmcp-tools><!---->'
    )

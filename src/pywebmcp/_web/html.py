"""The tags and attributes that a page needs."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape
from pydantic_core import to_json

from pywebmcp._core.listing import ToolList
from pywebmcp._core.mounts import Mount
from pywebmcp._web import assets


def attributes(values: Mapping[str, Any]) -> Markup:
    written = (
        f" {name}" if value is True else f' {name}="{escape(str(value))}"' for name, value in values.items() if value
    )
    return Markup("".join(written))


def form_attributes(name: str, title: str | None, autosubmit: bool, about: dict[str, Any]) -> Markup:
    """A form is a tool once it has `tooldescription`, which the runtime adds when it is ready to answer for it."""
    return attributes(
        {
            "toolname": name,
            "tooltitle": title,
            "toolautosubmit": bool(autosubmit),
            "data-webmcp": to_json(about).decode(),
        }
    )


def script_tag(base: str, *, nonce: str | None, inline: bool, flags: dict[str, str | bool]) -> Markup:
    """Inline by default, so that tools register without waiting for a request."""
    address = f"{quote(base)}/runtime.js?v={assets.version()}"
    written = attributes({"data-src" if inline else "src": address, "nonce": nonce, **flags})
    return Markup(f"<script{written}>{assets.scripts()['runtime.js'].decode().strip() if inline else ''}</script>")


def mount_tag(mount: Mount, token: str, tools: ToolList | None) -> Markup:
    """Without `tools`, the page asks for the list. The JSON is already spelt for a single-quoted attribute."""
    toolset = mount.layout.toolset
    bound = "" if mount.written == "{}" else f" bound='{mount.written}'"
    listed = "" if tools is None else f" rev=\"{tools.revision}\" tools='{tools.json}'"
    hidden = " while-hidden" if toolset.while_hidden else ""
    # The parser moves an element out of a table row but leaves a comment there, which is how the page can tell.
    return Markup(
        f'<webmcp-tools toolset="{toolset.name}"{bound}{hidden} token="{token}"{listed}></webmcp-tools><!---->'
    )

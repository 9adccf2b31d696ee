"""Effects that a tool asks of the page."""

import re
from collections.abc import Callable
from html import escape
from typing import Any
from urllib.parse import urlsplit

from pywebmcp._core.encoding import for_browser

# Browsers drop or rewrite these, so a URL holding one could lead somewhere other than it seems to.
_MISLEADING_URL = re.compile(r"^\s|[\x00-\x1f\\]")


class Page:
    """The page that called. Effects arrive with the result, in order; those of a tool that fails are dropped."""

    __slots__ = ("_header", "effects")

    def __init__(self, header: Callable[[str], str | None] = lambda name: None) -> None:
        self._header = header
        self.effects: list[dict[str, Any]] = []

    def emit(self, event: str, detail: Any = None) -> None:
        """Dispatch a bubbling DOM event from the mount, or from `body` if the mount has gone."""
        self._add(type="emit", event=event, detail=detail)

    def swap(self, selector: str, html: object) -> None:
        """Replace the first element that matches. Anything without `__html__` is escaped and shown as text."""
        self._add(
            type="swap", selector=selector, html=html.__html__() if hasattr(html, "__html__") else escape(str(html))
        )

    def navigate(self, url: object, *, external: bool = False) -> None:
        """Go to `url` once the agent has the result. Another origin needs `external=True`."""
        address = str(url)
        parts = urlsplit(address)
        if _MISLEADING_URL.search(address) or parts.scheme not in ("", "http", "https"):
            raise ValueError(f"Cannot navigate to {address!r}: it is not a plain http(s) or relative URL.")
        absolute = parts.scheme or address.startswith("//")
        if absolute and not external and f"{parts.scheme}://{parts.netloc}".lower() != self._header("origin"):
            raise ValueError(f"{address!r} is on another origin. Pass external=True to go there.")
        self._add(type="navigate", url=address)

    def reload(self) -> None:
        """Reload the page once the agent has the result."""
        self._add(type="reload")

    def _add(self, **effect: Any) -> None:
        # Encoded now, so that what cannot be sent raises in the tool that asked for it.
        self.effects.append(for_browser(effect))

"""Where the bridge may be."""

from collections.abc import Iterable
from urllib.parse import urlsplit

_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str | None:
    """As a browser writes it. `None` unless it is HTTP, and Python and a browser would read it alike."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    # To a browser, a backslash ends the host.
    if parts.scheme not in _PORTS or not host or "\\" in parts.netloc or "*" in host:
        return None
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _PORTS[parts.scheme]) else f":{port}")


def exact_origin(text: str) -> str:
    origin = origin_of(text)
    if origin is None or urlsplit(text)[2:] not in (("", "", ""), ("/", "", "")):
        raise ValueError(f"{text!r} is not one origin such as https://app.example")
    return origin


class Origins:
    def __init__(self, url: str, allowed: Iterable[str], framed: Iterable[str]) -> None:
        home = origin_of(url)
        if home is None:
            raise ValueError(f"{url!r} is not an http or https address")
        self.home = home
        self._pages = {home, *map(exact_origin, allowed)}
        self._frames = self._pages | set(map(exact_origin, framed))

    def __str__(self) -> str:
        return ", ".join(sorted(self._pages))

    def allow(self, url: str, *, in_frame: bool = False) -> bool:
        return origin_of(url) in (self._frames if in_frame else self._pages)

    def explain(self, url: str) -> str:
        """Gives the origin alone, as the rest of an address is that site's own text."""
        origin = origin_of(url)
        where = f"went to {origin}, which is not allowed" if origin else "did not load, or is not a web page"
        return f"The page {where}, so nothing of it is shown. Use webmcp_open_page to return to: {self}."

"""Which pages may call: those of this origin, and those that the app names."""

from collections.abc import Iterable

from pywebmcp._core.checks import check_origins
from pywebmcp._web.http import Header, Headers, Reply

FOREIGN_ORIGIN = "This page's origin is not in the server's allow_origins."


class Origins:
    def __init__(self, allowed: Iterable[str]) -> None:
        self._allowed = frozenset(check_origins(allowed, "allow_origins"))

    def admit(self, header: Header) -> Headers | None:
        """The CORS headers that the reply needs, or `None` if this page may not call."""
        if self._allowed and (origin := header("origin")) in self._allowed:
            return ("access-control-allow-origin", origin), ("access-control-allow-credentials", "true")
        # The browser's own verdict holds behind a proxy that rewrites Host. No page can forge any of these headers.
        if (site := header("sec-fetch-site")) is not None:
            return () if site == "same-origin" else None
        origin = header("origin")
        is_ours = origin is None or origin.partition("://")[2] in (header("host"), header("x-forwarded-host"))
        return () if is_ours else None

    def preflight(self, header: Header) -> Reply:
        if not (headers := self.admit(header)):
            return Reply(403, (("content-type", "text/plain"),), FOREIGN_ORIGIN.encode())
        return Reply(
            204,
            (
                *headers,
                ("access-control-allow-methods", "POST"),
                ("access-control-allow-headers", header("access-control-request-headers") or "content-type"),
                ("access-control-max-age", "7200"),
                ("vary", "origin, access-control-request-headers"),
            ),
            b"",
        )

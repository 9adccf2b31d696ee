"""Which pages may call: those of this origin, and those that the app names."""

from collections.abc import Iterable

from pywebmcp._core.checks import check_origins
from pywebmcp._web.http import Header, Headers, Reply


class Origins:
    def __init__(self, allowed: Iterable[str]) -> None:
        self._allowed = frozenset(check_origins(allowed, "allow_origins"))

    def admits(self, header: Header) -> bool:
        # The browser's own verdict holds behind a proxy that rewrites Host. No page can forge any of these headers.
        site = header("sec-fetch-site")
        if site == "same-origin":
            return True
        origin = header("origin")
        if origin in self._allowed:
            return True
        if site is not None:
            return False
        return origin is None or origin.partition("://")[2] in (header("host"), header("x-forwarded-host"))

    def cors_headers(self, header: Header) -> Headers:
        if not self._allowed or (origin := header("origin")) not in self._allowed:
            return ()
        return ("access-control-allow-origin", origin), ("access-control-allow-credentials", "true")

    def preflight(self, header: Header) -> Reply:
        if not (headers := self.cors_headers(header)):
            return Reply(403, (("content-type", "text/plain"),), b"This origin is not in allow_origins.")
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

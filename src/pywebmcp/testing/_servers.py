"""The two things that a `FakePage` can talk to: the pipeline itself, or a whole app through its test client."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.flow import Flow, Function
from pywebmcp._core.page import Page
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.endpoint import Exchange
from pywebmcp._web.framework import WebFramework
from pywebmcp._web.site import Site, SiteSettings
from pywebmcp._web.visit import Visit

_JSON = {"content-type": "application/json"}
_MOST_REDIRECTS = 20


class Response(NamedTuple):
    status: int
    body: bytes


class DirectServer:
    def __init__(self, caller: Caller | None, request: Any, settings: SiteSettings) -> None:
        self.caller = caller
        self._request = request
        defaults: SiteSettings = {"budgets": "error", "store": ":memory:", "secret": "for tests"}
        self._site = Site((), defaults | settings, WebFramework(Function(lambda request: self.caller, quick=True)))

    def render(self, toolset: Toolset, bound: Mapping[str, Any]) -> Flow[str]:
        self._site.catalog.add(toolset)
        return (yield from Visit(self._site).render(self._request, toolset, bound, listed=False))

    def post(self, operation: str, body: bytes, cancellation: Cancellation) -> Flow[Response]:
        fits = len(body) <= self._site.settings.limits.call_bytes
        ctx = Context(self._request, Page(), cancellation)
        exchange = Exchange(self._site, _JSON.get, body if fits else None, ctx)
        reply = yield from exchange.answer(operation)
        return Response(reply.status, reply.body)


class ClientServer:
    """An app behind a test client, sync or async."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self.url = ""
        self.runtime_url = ""

    def get(self, url: str) -> Flow[str]:
        for _ in range(_MOST_REDIRECTS):
            self.url = urljoin(self.url, url)
            response = yield Function(self._client.get), (self.url,), {"follow_redirects": False}
            if not 300 <= response.status_code < 400:
                break
            url = response.headers["location"]
        if response.status_code != 200:
            raise AssertionError(f"GET {self.url} answered {response.status_code}, not 200.")
        return str(response.content.decode())

    def post(self, operation: str, body: bytes, cancellation: Cancellation) -> Flow[Response]:
        if not self.runtime_url:
            raise AssertionError(f"{self.url} has a mount but no runtime. Add webmcp_script() to its <head>.")
        path = urlsplit(urljoin(urljoin(self.url, self.runtime_url), operation)).path
        keywords = {"content": body, "headers": _JSON, "follow_redirects": False}
        response = yield Function(self._client.post), (path,), keywords
        return Response(response.status_code, response.content)

"""The two things that a `FakePage` can talk to: the pipeline itself, or a whole app through its test client."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.flow import Flow, Function
from pywebmcp._core.page import Page
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.framework import WebFramework
from pywebmcp._web.routing import answer
from pywebmcp._web.site import Site, SiteSettings
from pywebmcp._web.visit import Visit

_JSON = {"content-type": "application/json"}
_MOST_REDIRECTS = 20


class Response(NamedTuple):
    status: int
    body: bytes
    content_type: str = "application/json"
    location: str = ""
    cookies: str = ""  # Each Set-Cookie header.


class DirectServer:
    def __init__(self, caller: Caller | None, request: Any, settings: SiteSettings) -> None:
        self.caller = caller
        self._request = request
        defaults: SiteSettings = {"budgets": "error", "store": ":memory:", "secret": "for tests"}
        self.site = Site((), defaults | settings, WebFramework(Function(lambda request: self.caller, quick=True)))

    def render(self, toolset: Toolset, bound: Mapping[str, Any]) -> Flow[str]:
        self.site.catalog.add(toolset)
        return (yield from Visit(self.site).render(self._request, toolset, bound, listed=False))

    def post(self, operation: str, body: bytes, cancellation: Cancellation) -> Flow[Response]:
        fits = len(body) <= self.site.settings.limits.call_bytes
        ctx = Context(self._request, Page(), cancellation)
        reply = yield from answer(self.site, "POST", operation, "", _JSON.get, body if fits else None, ctx, False)
        assert isinstance(reply.body, bytes)
        return Response(reply.status, reply.body)


class ClientServer:
    """An app behind the test client of Starlette, FastAPI, Flask or Django, or behind httpx; sync or async."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._is_httpx = "content" in inspect.signature(client.post).parameters
        self.url = ""
        self.runtime_url = ""

    def get(self, url: str) -> Flow[str]:
        for _ in range(_MOST_REDIRECTS):
            self.url = urljoin(self.url, url)
            response = yield from self.send("get", self.url)
            if not response.location:
                break
            url = response.location
        if response.status != 200:
            raise AssertionError(f"GET {self.url} answered {response.status}, not 200.")
        return response.body.decode()

    def post(self, operation: str, body: bytes, cancellation: Cancellation) -> Flow[Response]:
        if not self.runtime_url:
            raise AssertionError(f"{self.url} has a mount but no runtime. Add webmcp_script to its <head>.")
        path = urlsplit(urljoin(urljoin(self.url, self.runtime_url), operation)).path
        return (yield from self.send("post", path, body, _JSON))

    def send(self, method: str, url: str, body: bytes | None = None, headers: Mapping[str, str] = {}) -> Flow[Response]:
        others = dict(headers)
        keywords: dict[str, Any] = {"follow_redirects": False} if self._is_httpx else {}
        if body is not None:
            keywords |= (
                {"content": body} if self._is_httpx else {"data": body, "content_type": others.pop("content-type")}
            )
        response = yield Function(getattr(self._client, method)), (url,), {**keywords, "headers": others}
        # Django keeps cookies apart from the other headers.
        cookies = [f"{value};" for name, value in response.headers.items() if name.lower() == "set-cookie"]
        cookies.append(response.cookies.output() if hasattr(getattr(response, "cookies", None), "output") else "")
        return Response(
            response.status_code,
            response.content if hasattr(response, "content") else response.get_data(),
            response.headers.get("content-type", ""),
            response.headers.get("location", "") if 300 <= response.status_code < 400 else "",
            " ".join(cookies),
        )

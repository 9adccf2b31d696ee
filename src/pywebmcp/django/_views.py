"""The endpoint, once for WSGI and once for ASGI."""

import asyncio

from django.db import connections
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.drivers import run_async, run_sync
from pywebmcp._core.flow import Flow
from pywebmcp._core.page import Page
from pywebmcp._web.http import Reply
from pywebmcp._web.routing import MESSAGES, answer
from pywebmcp._web.wsgi import header_lookup
from pywebmcp.django._framework import in_request_thread, wait
from pywebmcp.django._site import get_site


def endpoint(request: HttpRequest, name: str) -> HttpResponseBase:
    return _response(run_sync(_answer(request, name, Cancellation(), can_wait=False), wait))


async def async_endpoint(request: HttpRequest, name: str) -> HttpResponseBase:
    cancellation = Cancellation()
    flow = _answer(request, name, cancellation, can_wait=True)
    task = asyncio.create_task(run_async(flow, cancellation, in_request_thread))
    try:
        reply = await asyncio.shield(task)
    except asyncio.CancelledError:
        # Django cancels a view when its client goes, and then closes the database. A write must end before that.
        cancellation.request()
        await asyncio.wait([task])
        raise
    if not isinstance(reply.body, bytes):
        await in_request_thread(connections.close_all)  # Otherwise each open stream would hold a connection.
    return _response(reply)


def _answer(request: HttpRequest, name: str, cancellation: Cancellation, can_wait: bool) -> Flow[Reply]:
    site, method, header = get_site(), request.method or "", header_lookup(request.META)
    body = None
    if method == "POST" and name in MESSAGES:
        limit = site.settings.limits.call_bytes
        request._body = request.read(limit + 1)  # Lets the app's own code, and the CSRF check, read it again.
        body = request._body if len(request._body) <= limit else None
    ctx = Context(request, Page(header), cancellation)
    return answer(site, method, name, request.META.get("QUERY_STRING", ""), header, body, ctx, can_wait)


def _response(reply: Reply) -> HttpResponseBase:
    status, headers, body = reply
    kind = HttpResponse if isinstance(body, bytes) else StreamingHttpResponse
    return kind(body, status=status, headers=dict(headers))

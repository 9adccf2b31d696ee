"""Carries calls over ASGI."""

import asyncio
import contextlib
import contextvars
import functools
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, MutableMapping
from typing import Any, Protocol

from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.drivers import run_async
from pywebmcp._core.page import Page
from pywebmcp._web.http import Header, Headers
from pywebmcp._web.routing import MESSAGES, answer
from pywebmcp._web.site import Site

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

HELD = "pywebmcp.held"
"""Where in the scope a framework puts its `Held`, if a request comes to need one."""

_WATCH_AFTER_SECONDS = 0.02


class Held(Protocol):
    """What a framework keeps for the length of one request."""

    async def release(self) -> list[tuple[bytes, bytes]]:
        """The reply is ready. Gives headers to add to it."""

    async def abandon(self, reason: BaseException) -> None:
        """There will be no reply."""

    async def after_reply(self, name: str) -> None: ...


class _Disconnected(Exception):
    pass


def header_lookup(scope: Message) -> Header:
    find = dict(scope["headers"]).get

    def header(name: str) -> str | None:
        value = find(name.encode())
        return None if value is None else value.decode("latin-1")

    return header


async def serve(site: Site, name: str, request: Any, scope: Message, receive: Receive, send: Send) -> None:
    """Answer a request for `name` under the site's path."""
    header, method, cancellation = header_lookup(scope), scope["method"], Cancellation()
    ctx = Context(request, Page(header), cancellation)
    try:
        if method == "POST" and name in MESSAGES:
            body = await _read_body(receive, site.settings.limits.call_bytes)
            request._body = body or b""  # Otherwise app code that reads the body would wait for it for ever.
            watch = _this_thread.watch
            watch.begin(cancellation, receive)
            try:
                reply = await run_async(answer(site, method, name, "", header, body, ctx, True), cancellation)
            finally:
                watch.end(cancellation)
        else:
            query = scope["query_string"].decode("latin-1")
            try:
                reply = await run_async(answer(site, method, name, query, header, None, ctx, True), cancellation)
            finally:
                await request.close()  # A form's files.
    except _Disconnected:
        return
    except (Exception, asyncio.CancelledError) as reason:
        if HELD in scope:
            await scope[HELD].abandon(reason)
        raise
    status, headers, content = reply
    encoded = [*_encoded(headers)]
    if isinstance(content, bytes) and status not in (204, 304):
        encoded.append((b"content-length", b"%d" % len(content)))
    held: Held | None = scope.get(HELD)
    if held is not None:
        encoded += await held.release()
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    if isinstance(content, bytes):
        await send({"type": "http.response.body", "body": b"" if method == "HEAD" else content})
    else:
        await _stream(content, receive, send)
    if held is not None:
        await held.after_reply(name)


async def _stream(chunks: AsyncGenerator[bytes, None], receive: Receive, send: Send) -> None:
    async def pump() -> None:
        async with contextlib.aclosing(chunks):
            async for chunk in chunks:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body", "body": b""})

    pumping = asyncio.create_task(pump())
    try:
        await receive()  # Returns when the client goes or the response ends.
    except asyncio.CancelledError:
        # The server is stopping. That is how a stream ends, and would otherwise be logged as a crash.
        pumping.cancel()
        await send({"type": "http.response.body", "body": b""})
    finally:
        pumping.cancel()
    with contextlib.suppress(OSError):
        await asyncio.wait([pumping])
        if not pumping.cancelled():
            pumping.result()


class _DisconnectWatch:
    """A task that waits for a disconnect costs as much as a whole quick call, so only slow calls get one."""

    def __init__(self) -> None:
        self._unwatched: dict[Cancellation, Receive] = {}
        self._tasks: dict[Cancellation, asyncio.Task[None]] = {}
        self._timer_loop: asyncio.AbstractEventLoop | None = None

    def begin(self, cancellation: Cancellation, receive: Receive) -> None:
        self._unwatched[cancellation] = receive
        if self._timer_loop is None or not self._timer_loop.is_running():
            self._timer_loop = asyncio.get_running_loop()
            self._timer_loop.call_later(_WATCH_AFTER_SECONDS, self._start_tasks, context=contextvars.Context())

    def end(self, cancellation: Cancellation) -> None:
        if self._unwatched.pop(cancellation, None) is None and (task := self._tasks.pop(cancellation, None)):
            task.cancel()

    def _start_tasks(self) -> None:
        self._timer_loop = None
        while self._unwatched:
            cancellation, receive = self._unwatched.popitem()
            self._tasks[cancellation] = asyncio.create_task(_cancel_on_disconnect(cancellation, receive))


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.watch = _DisconnectWatch()


_this_thread = _PerThread()


async def _cancel_on_disconnect(cancellation: Cancellation, receive: Receive) -> None:
    if (await receive())["type"] == "http.disconnect":
        cancellation.request()


async def _read_body(receive: Receive, limit: int) -> bytes | None:
    """The body, or `None` as soon as it goes over the limit."""
    chunks: list[bytes] = []
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise _Disconnected
        chunk: bytes = message.get("body", b"")
        limit -= len(chunk)
        if limit < 0:
            return None
        if not message.get("more_body"):
            return b"".join((*chunks, chunk)) if chunks else chunk
        chunks.append(chunk)


@functools.lru_cache(maxsize=64)
def _encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode("latin-1")) for name, value in headers]

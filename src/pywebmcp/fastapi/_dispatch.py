"""A request from the app to itself, in-process, on the caller's behalf."""

import asyncio
from urllib.parse import quote

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Scope

from pywebmcp._core.errors import Refusal

# These describe the call's own body, or would get an answer that is compressed, partial or empty.
_DROPPED_HEADERS = (b"content-", b"transfer-encoding", b"accept-encoding", b"if-", b"range", b"expect")
_DROPPED_KEYS = ("fastapi", "starlette.", "pywebmcp.")


def scope_for(caller: Scope, method: str, path: str, query: str) -> Scope:
    """The caller's connection, credentials and state, with another address."""
    path = caller.get("root_path", "").rstrip("/") + path
    headers = [each for each in caller["headers"] if each[0] != b"accept" and not each[0].startswith(_DROPPED_HEADERS)]
    return {
        **{key: value for key, value in caller.items() if not key.startswith(_DROPPED_KEYS)},
        "method": method,
        "path": path,
        "raw_path": quote(path).encode(),
        "query_string": query.encode(),
        "headers": [*headers, (b"accept", b"application/json")],
        "state": dict(caller.get("state", {})),
        "extensions": {name: each for name, each in (caller.get("extensions") or {}).items() if name == "tls"},
    }


async def dispatch(app: ASGIApp, scope: Scope, body: bytes, content_type: str, most: int) -> tuple[int, Headers, bytes]:
    """Waits for the app to return, and raises what it raises: a route's dependencies commit after its response."""
    if body:
        scope["headers"] += [(b"content-type", content_type.encode()), (b"content-length", b"%d" % len(body))]
    unread: list[Message] = [{"type": "http.request", "body": body}]
    start: Message = {}
    content = bytearray()
    ended = asyncio.Event()

    async def receive() -> Message:
        if unread:
            return unread.pop()
        await ended.wait()
        return {"type": "http.disconnect"}

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            start.update(message)
        elif message["type"] == "http.response.body":
            if len(content) > most:
                raise OSError("The response is too large to read.")  # How ASGI says that the client has gone.
            content.extend(message.get("body", b""))
            if not message.get("more_body"):
                ended.set()

    try:
        await app(scope, receive, send)
    except Exception:
        if len(content) <= most or ended.is_set():
            raise
    if len(content) > most:
        raise Refusal("too_large", "The route ran, but its response is too large to pass on.")
    if not ended.is_set():
        raise RuntimeError("The route ended without a whole response.")
    return start["status"], Headers(raw=list(start.get("headers", ()))), bytes(content)

"""Serves an app to the browser, on loopback."""

import asyncio
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

BLANK = "/blank"

_PATIENCE = 20


@contextmanager
def serving(app: ASGIApp, latency: float = 0) -> Iterator[str]:
    """Gives the address. Every request waits `latency` seconds, as if it had crossed a network."""

    async def front(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") == BLANK:
            await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/html")]})
            await send({"type": "http.response.body", "body": b'<link rel="icon" href="data:,">'})
            return
        if latency and scope["type"] == "http":
            await asyncio.sleep(latency)
        await app(scope, receive, send)

    config = uvicorn.Config(front, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    # asyncio turns Nagle's delay off only where the protocol is named.
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            deadline = time.monotonic() + _PATIENCE
            while not server.started:
                if time.monotonic() > deadline or not thread.is_alive():
                    raise RuntimeError("The server did not start.")
                time.sleep(0.01)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(_PATIENCE)

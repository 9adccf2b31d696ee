"""Serves an app, on loopback unless an address is given."""

import errno
import socket
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from pywebmcp.cli._browser import open_browser
from pywebmcp.cli._errors import CommandError


def listen(port: int, host: str = "127.0.0.1") -> socket.socket:
    """From here on, connections wait in the socket's queue until a server takes them."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise CommandError(f"port {port} is in use. Choose another with --port N, or --port 0 for any.") from None
        raise CommandError(f"cannot listen on {host}, port {port}: {error}.") from None
    # asyncio sets this only on sockets of its own making. Without it each reply waits 40 ms between head and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def announce(what: str, listener: socket.socket, *, browse: bool) -> None:
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    print(f"Serving {what} at {url} (Ctrl+C stops it)", flush=True)
    if browse:
        open_browser(url)


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, **options: Any) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1, **options))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn would wait for a push stream, then cancel it with a traceback. Hanging up ends it at once.
        for connection in list(self.server_state.connections):
            connection.transport.close()
        await super().shutdown(sockets)


def serve(app: ASGIApp, listener: socket.socket, **options: Any) -> None:
    """Returns after Ctrl+C, which is the ordinary way to stop."""
    with suppress(KeyboardInterrupt):
        Server(app, **options).run([listener])

"""An app that pushes, for processes of its own."""

import socket
import time
from multiprocessing.connection import Connection

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse

from benchmarks.workload import add
from pywebmcp import Caller, Toolset
from pywebmcp.starlette import WebMCP


async def _identify(request: Request) -> Caller:
    return Caller(request.headers["x-person"], tenant="acme")


def _build(store: str) -> tuple[Starlette, WebMCP]:
    app, ledgers = Starlette(), Toolset("ledgers")
    ledgers.tool(add, description="Add two whole numbers.", read_only=True)
    webmcp = WebMCP(app, [ledgers], identify=_identify, store=store, push=True)

    async def page(request: Request) -> HTMLResponse:
        return HTMLResponse(await webmcp.render(request, ledgers))

    app.add_route("/", page)
    return app, webmcp


def serve(store: str, listener: socket.socket) -> None:
    uvicorn.Server(uvicorn.Config(_build(store)[0], log_config=None, access_log=False, ws="none")).run([listener])


def announce(store: str, orders: Connection) -> None:
    """Invalidate each toolset that is named, and reply with the time just before."""
    webmcp = _build(store)[1]
    while toolset := orders.recv():
        began = time.monotonic()
        webmcp.invalidate(tenant="acme", toolset=toolset)
        orders.send(began)

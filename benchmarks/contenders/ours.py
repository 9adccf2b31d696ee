"""pywebmcp inside FastAPI, with its defaults: every guard on, a generated secret and the SQLite store."""

import inspect
import json
from typing import Any

from bs4 import BeautifulSoup
from fastapi import FastAPI
from fastapi import Request as WebRequest
from fastapi.responses import HTMLResponse

from benchmarks.browser import Site
from benchmarks.in_process import Request, Start, Subject
from benchmarks.timing import expect
from benchmarks.workload import SIZE, Tool, Tools, add, call_id, document
from pywebmcp import Caller, Limits, Toolset
from pywebmcp.starlette import WebMCP


def _identify_sync(request: WebRequest) -> Caller:
    return Caller("7", tenant="acme")


async def _identify(request: WebRequest) -> Caller:
    return Caller("7", tenant="acme")


def _app(function: Tool, tools: Tools, *, read_only: bool = True, editable: bool = False) -> FastAPI:
    toolset = Toolset("ledgers")
    for name, text in tools.descriptions.items():
        description = (lambda: tools.descriptions[tools.first]) if editable and name == tools.first else text
        toolset.tool(function, name=name, description=description, read_only=read_only)
    app = FastAPI(openapi_url=None)
    identify = _identify if inspect.iscoroutinefunction(function) else _identify_sync
    webmcp = WebMCP(app, [toolset], identify=identify, limits=Limits(2**20 * SIZE, 2**20 * SIZE))

    @app.get("/")
    async def index(request: WebRequest) -> HTMLResponse:
        return HTMLResponse(document(webmcp.script(request), await webmcp.render(request, toolset)))

    return app


def _mount(html: bytes) -> dict[str, Any]:
    return BeautifulSoup(html, "html.parser").find("webmcp-tools").attrs


def _value(result: dict[str, Any]) -> Any:
    return result if result.get("isError") else json.loads(result["content"][0]["text"])


def call(
    start: Start, function: Tool, args: object, *, count: int = 1, write: bool = False, new_tokens: bool = False
) -> Subject:
    """Calls as the page sends them, to the first of `count` tools."""
    tools = Tools(count)
    client = start(_app(function, tools, read_only=not write))

    def render() -> dict[str, Any]:
        return _mount(client([Request("/")]).bodies[0])

    rendered = render()
    used: set[str] = set()

    def request() -> Request:
        mount = render() if new_tokens else rendered
        if new_tokens:
            expect(mount["token"] in used, False)
            used.add(mount["token"])
        message = {"token": mount["token"], "tool": tools.first, "args": args}
        if write:
            message["id"] = call_id()
            message["mounts"] = [{"token": mount["token"], "rev": mount["rev"]}]
        return Request("/webmcp/call", json.dumps(message, separators=(",", ":")).encode())

    def read(body: bytes) -> Any:
        reply = json.loads(body)
        if write:
            expect((reply.get("changed"), reply.get("lists")), (True, [None]))
        return _value(reply["result"])

    return Subject(client, request, read)


def site(tools: Tools, *, editable: bool = False) -> Site:
    return Site(_app(add, tools, editable=editable), tools, lambda text: _value(json.loads(text)), "pywebmcp.refresh()")


def page(start: Start, tools: Tools) -> Subject:
    def read(body: bytes) -> list[str]:
        return [tool["name"] for tool in json.loads(_mount(body)["tools"])]

    return Subject(start(_app(add, tools)), lambda: Request("/"), read)

"""fastapi-webmcp: a route for each tool. It is given no identity dependency, so it checks nobody."""

import dataclasses
import json
from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse, Response
from fastapi_webmcp import FastAPIWebMCP, webmcp_tool
from pydantic import BaseModel

from benchmarks import workload
from benchmarks.browser import Site
from benchmarks.in_process import Request, Start, Subject
from benchmarks.workload import Record, Tool, Tools, document

NAME = "fastapi-webmcp"

# Preloading lets the list travel beside the script, which saves a round trip.
_HEAD = """<link rel="preload" href="/w/manifest.json" as="fetch" crossorigin><script type="module">
import {registerWebMCP} from "/w/runtime.js"; window.tools = registerWebMCP({manifestUrl: "/w/manifest.json"})
</script>"""


class Pair(BaseModel):
    a: int
    b: int


class Records(BaseModel):
    records: list[Record]


def _route(function: Tool, *, own_response: bool) -> Tool:
    """The same work with its arguments in one model. A new function each time, as the decorator marks it."""

    async def add(body: Pair) -> int:
        return body.a + body.b

    def add_sync(body: Pair) -> int:
        return body.a + body.b

    async def echo(body: Records) -> list[Record]:
        return body.records

    # These skip FastAPI's check of the result, which for a sync route is a second thread hop.
    async def respond(body: Pair) -> Response:
        return Response(str(body.a + body.b), media_type="application/json")

    def respond_sync(body: Pair) -> Response:
        return Response(str(body.a + body.b), media_type="application/json")

    if own_response:
        return {workload.add: respond, workload.add_sync: respond_sync}[function]
    return {workload.add: add, workload.add_sync: add_sync, workload.echo: echo}[function]


def _app(function: Tool, tools: Tools, *, own_response: bool = False, discover_once: bool = True) -> FastAPI:
    app = FastAPI(openapi_url=None)
    for name, text in tools.descriptions.items():
        mark = webmcp_tool(name=name, description=text, read_only=True)
        app.post(f"/{name}")(mark(_route(function, own_response=own_response)))
    webmcp = FastAPIWebMCP(app, credentials="same-origin")
    first, *rest = webmcp.tools()

    # By default it discovers its routes again for every manifest.
    async def discovered_once() -> list[Any]:
        return [dataclasses.replace(first, description=tools.descriptions[tools.first]), *rest]

    @app.get("/")
    async def index() -> HTMLResponse:
        return HTMLResponse(document(_HEAD))

    webmcp.mount(page="/w", manifest_provider=discovered_once if discover_once else None)
    return app


def call(start: Start, function: Tool, args: object, *, own_response: bool = False) -> Subject:
    tools = Tools()
    request = Request(f"/{tools.first}", json.dumps(args, separators=(",", ":")).encode())
    return Subject(start(_app(function, tools, own_response=own_response)), lambda: request, json.loads)


def site(tools: Tools) -> Site:
    def read(text: str) -> Any:
        return json.loads(json.loads(text)["content"][0]["text"]).get("body")

    return Site(_app(workload.add, tools), tools, read, "tools.refresh().then(() => {})")


def page(start: Start, tools: Tools, *, discover_once: bool) -> Subject:
    """The manifest alone: the page that asks for it is not charged."""

    def read(body: bytes) -> list[str]:
        return [tool["name"] for tool in json.loads(body)["tools"]]

    app = _app(workload.add, tools, discover_once=discover_once)
    return Subject(start(app), lambda: Request("/w/manifest.json"), read)

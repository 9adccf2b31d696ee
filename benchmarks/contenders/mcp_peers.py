"""The mcp SDK and fastmcp, mounted in FastAPI: stateless, JSON responses, no output schema and no sign-in."""

import json
from typing import Any

from fastapi import FastAPI
from fastmcp import FastMCP
from mcp.server import MCPServer
from starlette.applications import Starlette

from benchmarks.in_process import Request, Start, Subject
from benchmarks.workload import Tool

_PROTOCOL = "2026-07-28"


def sdk_call(start: Start, function: Tool, args: object) -> Subject:
    server = MCPServer("ledgers", log_level="ERROR")
    server.add_tool(function, name="add", structured_output=False)
    return _call(start, server.streamable_http_app(json_response=True, stateless_http=True), args)


def fastmcp_call(start: Start, function: Tool, args: object) -> Subject:
    server = FastMCP("ledgers")
    server.tool(function, name="add", output_schema=None)
    return _call(start, server.http_app(path="/mcp", json_response=True, stateless_http=True), args)


def _call(start: Start, inner: Starlette, args: object) -> Subject:
    app = FastAPI(openapi_url=None, lifespan=lambda _: inner.router.lifespan_context(inner))
    app.mount("/", inner)
    meta = {"io.modelcontextprotocol/protocolVersion": _PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": "add", "arguments": args, "_meta": meta}
    request = Request(
        "/mcp",
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode(),
        {"mcp-protocol-version": _PROTOCOL, "mcp-method": "tools/call", "mcp-name": "add"},
    )
    return Subject(start(app), lambda: request, _read)


def _read(body: bytes) -> Any:
    reply = json.loads(body)
    if "error" in reply or reply["result"].get("isError"):
        return reply
    return json.loads(reply["result"]["content"][0]["text"])

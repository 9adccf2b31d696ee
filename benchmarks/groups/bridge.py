"""One call of a page's tool: from an MCP client over stdio, and from Python."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters
from playwright.async_api import async_playwright
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

from benchmarks.report import OURS, Row, over_best_peer
from benchmarks.serving import serving
from benchmarks.timing import expect, medians
from benchmarks.workload import SIZE
from pywebmcp._chrome import WEBMCP_FLAG, find_browser
from pywebmcp.client import connect

_PEER = Path(__file__).parents[2] / "node_modules/@playwright/mcp/cli.js"
_KINDS = {"read": "read-only", "write": "not read-only"}
_RECORDS = [{"id": number, "name": f"Widget {number * 7}", "price": number + 0.5} for number in range(21_000 * SIZE)]
_TEXTS = {
    "a small result": "x" * 10,
    f"{SIZE} MB of plain text": "Some words here." * 2**16 * SIZE,
    f"{SIZE} MB of JSON text": json.dumps(_RECORDS),
}
_PAGE = """<!doctype html><link rel=icon href=data:,><script>
const inputSchema = {type: "object", properties: {size: {type: "integer"}}};
const tool = (name, execute, readOnlyHint = false) =>
    document.modelContext.registerTool({name, description: name, inputSchema, execute, annotations: {readOnlyHint}});
const fill = ({size}) => ({content: [{type: "text", text: window.text ?? "x".repeat(size)}]});
tool("read", fill, true);
tool("write", fill);
tool("grow", () => { tool("grown", fill); return "ok"; });
</script>"""


def run(scale: float) -> Iterator[Row]:
    with serving(Starlette(routes=[Route("/", HTMLResponse(_PAGE))])) as url, start_blocking_portal() as portal:
        yield from _over_stdio(portal, url, scale)
        yield from _from_python(portal, url, scale)


def _over_stdio(portal: BlockingPortal, url: str, scale: float) -> Iterator[Row]:
    command = StdioServerParameters(command=sys.executable, args=["-m", "pywebmcp", "mcp", url], env=dict(os.environ))
    with _peer_command() as peer_command, _client(portal, command) as ours, _client(portal, peer_command) as peer:
        portal.call(peer.call_tool, "browser_navigate", {"url": url})
        contenders = {OURS: (ours, ""), "@playwright/mcp": (peer, "webmcp_")}
        for tool, kind in _KINDS.items():
            samplers = {}
            for name, (client, prefix) in contenders.items():
                call = partial(client.call_tool, prefix + tool, {"size": 10})
                samplers[name] = partial(portal.call, _time, call, _holds_answer, True, 10)
            values = medians(samplers, 41 * scale)
            yield Row(f"One call from an MCP client over stdio, {kind}", "ms", values, over_best_peer, 0.5)
        portal.call(ours.call_tool, "grow")
        expect("grown" in [tool.name for tool in portal.call(ours.list_tools).tools], True)


def _from_python(portal: BlockingPortal, url: str, scale: float) -> Iterator[Row]:
    # The peer has a browser of its own, with none of the client's script in its page.
    with portal.wrap_async_context_manager(connect(url)) as ours, _plain_page(portal, url) as peer:
        for tool, kind in _KINDS.items():
            for label, text in _TEXTS.items():
                args, count = {"size": len(text)}, 10 if len(text) < 1000 else 1
                for page in (ours.playwright, peer):
                    portal.call(page.evaluate, "(text) => { window.text = text }", text)
                contenders = {
                    OURS: (partial(ours.call, tool, args), lambda result: result.text),
                    "page.webmcp.call_tool": (
                        partial(peer.webmcp.call_tool, tool, args),
                        lambda result: result["content"][0]["text"],
                    ),
                }
                samplers = {
                    name: partial(portal.call, _time, call, read, text, count)
                    for name, (call, read) in contenders.items()
                }
                values = medians(samplers, 41 * scale)
                yield Row(f"client.call, {kind}, {label}", "ms", values, over_best_peer, 0.666)


async def _time(call: Callable[[], Awaitable[Any]], read: Callable[[Any], object], wanted: object, count: int) -> float:
    began = time.perf_counter()
    results = [await call() for _ in range(count)]
    seconds = time.perf_counter() - began
    for result in results:
        expect(read(result), wanted)
    return seconds / count


def _holds_answer(result: Any) -> bool:
    return not result.is_error and any("x" * 10 in block.text for block in result.content)


def _client(portal: BlockingPortal, command: StdioServerParameters) -> Any:
    return portal.wrap_async_context_manager(Client(command, mode="legacy"))


@contextmanager
def _plain_page(portal: BlockingPortal, url: str) -> Iterator[Any]:
    with portal.wrap_async_context_manager(async_playwright()) as playwright:
        browser = portal.call(partial(playwright.chromium.launch, executable_path=find_browser(), args=[WEBMCP_FLAG]))
        page = portal.call(browser.new_page)
        portal.call(page.goto, url)
        yield page


@contextmanager
def _peer_command() -> Iterator[StdioServerParameters]:
    if not _PEER.exists():
        raise SystemExit("@playwright/mcp is not installed. Run: npm install")
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.json")
        config.write_text(json.dumps({"browser": {"launchOptions": {"args": [WEBMCP_FLAG]}}}))
        flags = ["--headless", "--isolated", "--no-sandbox", "--timeout-settle", "0", "--config", str(config)]
        args = [str(_PEER), *flags, "--executable-path", find_browser()]
        yield StdioServerParameters(command="node", args=args, cwd=folder)

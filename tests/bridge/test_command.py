import asyncio
import json
import os
import subprocess
import sys
from contextlib import AsyncExitStack

import httpx
import mcp_types as types
import pytest
from mcp import Client, StdioServerParameters

from pywebmcp._chrome import WEBMCP_FLAG, find_browser
from tests.bridge.clients import CALL, ERAS, LIST, Person, failed, in_loop, said, tools
from tests.cli.commands import PYWEBMCP, Server, finished
from tests.support import NODE_MODULES, PATIENCE

SHOP = """<script>
    let runs = 0;
    const began = Promise.withResolvers(), aborted = Promise.withResolvers();
    const reads = {annotations: {readOnlyHint: true}};
    tool("grow", () => { tool("checkout", () => "Checked out."); });
    tool("slow", (_, {signal}) => new Promise(() => { signal.onabort = aborted.resolve; began.resolve(); }));
    tool("began", () => began.promise.then(() => "yes"), reads);
    tool("aborted", () => aborted.promise.then(() => "yes"), reads);
    tool("wipe", () => `${++runs} ${confirm("Wipe all?")}`);
    tool("broken", () => { throw new Error("Out of stock."); });
    tool("leave", () => { location = "/next"; });
</script>"""


@pytest.fixture
def shop(foreign):
    return foreign(SHOP, next="<script>tool('pay', () => 'Paid.')</script>")


@pytest.fixture
def over_http(shop):
    server = Server("mcp", shop, "--http", "--port", 0)
    try:
        server.url = server.expect(r"http://127\.0\.0\.1:\d+/mcp")[0]
        yield server
    finally:
        server.kill()


@pytest.fixture
def stdio(shop):
    return StdioServerParameters(command=sys.executable, args=["-m", "pywebmcp", "mcp", shop], env=dict(os.environ))


@pytest.fixture(params=["stdio", "over_http"])
def address(request):
    server = request.getfixturevalue(request.param)
    return getattr(server, "url", server)


@pytest.mark.parametrize("mode", ERAS)
@in_loop
async def test_a_whole_visit(address, mode):
    changed, person = asyncio.Event(), Person(True, None)

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    async with AsyncExitStack() as stack:
        client = Client(address, mode=mode, message_handler=hear, elicitation_callback=person)
        await stack.enter_async_context(client)
        assert (client.protocol_version, client.server_capabilities.tools.list_changed) == (ERAS[mode], True)
        assert "checkout" not in await tools(client)
        assert await failed(client, "broken") == ("failed", "Out of stock.")

        changes = mode == "auto" and await stack.enter_async_context(client.listen(tools_list_changed=True))
        await said(client, "grow")
        await (anext(aiter(changes)) if changes else changed.wait())
        assert "checkout" in [tool["name"] for tool in json.loads(await said(client, LIST))["tools"]]
        assert await said(client, CALL, {"name": "checkout"}) == "Checked out."

        slow = asyncio.create_task(client.call_tool("slow"))
        await said(client, "began")
        slow.cancel()
        assert await said(client, "aborted") == "yes"

        assert [await said(client, "wipe"), await said(client, "wipe")] == ["1 true", "2 false"]
        assert "Wipe all?" in person.asked[0]

        assert "/next (HTTP 200)" in await said(client, "leave")
        assert list(await tools(client)) == ["pay"]


def test_http_refuses_other_origins_and_hosts_and_stops_quietly(over_http, shop):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    old = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    meta = {"protocolVersion": "2026-07-28", "clientCapabilities": {}}
    meta = {f"io.modelcontextprotocol/{key}": each for key, each in meta.items()}
    new = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": meta}}
    for body, era in [(old, {}), (new, {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/list"})]:
        headers = {"accept": "application/json, text/event-stream", **era}
        tries = [{}, {"origin": shop}, {"origin": "null"}, {"host": "rebound.example"}]
        answers = [httpx.post(over_http.url, json=body, headers=headers | each, trust_env=False) for each in tries]
        assert [each.status_code for each in answers] == [200, 403, 403, 421]
    assert "Traceback" not in over_http.interrupt()[1]


def test_stdout_is_only_protocol_and_hanging_up_ends_it(shop):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PYWEBMCP, "mcp", shop], text=True, **pipes) as process:
        first = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(first), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["id"] == 1
        rest = process.communicate('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n', PATIENCE)
    assert (process.returncode, *rest) == (0, "", "")


def test_a_bad_origin_is_one_line(shop):
    ended = finished("mcp", shop, "--allow-origin", "*")
    assert (ended.returncode, ended.stdout) == (2, "")
    assert ended.stderr == "pywebmcp mcp: '*' is not one origin such as https://app.example.\n"


@in_loop
async def test_playwrights_server_lists_and_calls_the_demos_tools(start, tmp_path):
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"browser": {"launchOptions": {"args": [WEBMCP_FLAG]}}}))
    flags = ["--headless", "--isolated", "--no-sandbox", "--executable-path", find_browser(), "--config", str(config)]
    args = [str(NODE_MODULES / "@playwright/mcp/cli.js"), *flags]
    async with Client(StdioServerParameters(command="node", args=args, cwd=tmp_path), mode="legacy") as client:
        await said(client, "browser_navigate", {"url": start("demo").url})
        registered = """async () => {
            const api = document.modelContext;
            for (;;) {
                const changed = new Promise((resume) => api.addEventListener("toolchange", resume));
                if ((await api.getTools()).some((tool) => tool.name === "search_notes")) return;
                await changed;
            }
        }"""
        await said(client, "browser_evaluate", {"function": registered})
        assert {"webmcp_add_note", "webmcp_search_notes"} <= (await tools(client)).keys()
        await said(client, "webmcp_add_note", {"text": "Buy quinces"})
        assert "Buy quinces" in await said(client, "webmcp_search_notes", {"query": "quinces"})

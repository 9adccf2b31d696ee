"""Helpers that tests import."""

import asyncio
import functools
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from django.core.handlers.wsgi import WSGIHandler
from flask import Flask
from werkzeug.serving import make_server

ROOT = Path(__file__).parents[1]
NODE_MODULES = ROOT / "node_modules"
PATIENCE = 20  # Seconds before a wait for something that should happen counts as a failure.


def text(result):
    assert not result.get("isError"), result
    return "\n".join(block["text"] for block in result["content"])


def value(result):
    return json.loads(text(result))


def failure(result):
    """A failed result's code and text."""
    assert result.get("isError") is True, result
    return result["structuredContent"]["code"], result["content"][0]["text"]


def code(result):
    return failure(result)[0]


def in_thread(function, /, *args, **kwargs):
    """Playwright keeps an event loop running in the main thread, which `asyncio.run` and Django's ORM refuse."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *args, **kwargs).result()


def threaded(test):
    return functools.wraps(test)(lambda **fixtures: in_thread(test, **fixtures))


def run(coroutine):
    return in_thread(asyncio.run, coroutine)


def listening_socket():
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(app, **options):
    """Serve an ASGI or a WSGI app on loopback, and give its address."""
    if isinstance(app, Flask | WSGIHandler):
        server = make_server("127.0.0.1", 0, app, threaded=True)
        server.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()
        return
    started = threading.Event()

    class Server(uvicorn.Server):
        async def startup(self, sockets=None):
            try:
                await super().startup(sockets)
            finally:
                started.set()

    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1, ws="none", **options)
    server = Server(config)
    with listening_socket() as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        assert started.wait(PATIENCE)
        assert server.started
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


class Agent:
    """The browser's own view of a Playwright page's tools, through `document.modelContext` alone."""

    def __init__(self, page):
        self.page = page

    def tools(self):
        found = self.page.evaluate("async () => (await document.modelContext.getTools()).map(({window, ...t}) => t)")
        return {tool["name"]: tool for tool in found}

    def names(self):
        return sorted(self.tools())

    def expect(self, *names):
        """Wait until exactly these tools are listed."""
        self.page.evaluate(
            """async ([names, patience]) => {
                const api = document.modelContext;
                const deadline = AbortSignal.timeout(patience);
                for (;;) {
                    const changed = new Promise((resolve) => {
                        api.addEventListener("toolchange", resolve, {once: true});
                        deadline.onabort = resolve;
                    });
                    const listed = (await api.getTools()).map((tool) => tool.name).sort().join();
                    if (listed === names) return;
                    if (deadline.aborted) throw new Error(`Expected tools [${names}] but found [${listed}]`);
                    await changed;
                }
            }""",
            [",".join(sorted(names)), PATIENCE * 500],
        )

    def start(self, name, args=None):
        """Begin a call, for `finish` or `cancel`."""
        self.page.evaluate(
            """async ([name, args]) => {
                const tool = (await document.modelContext.getTools()).find((each) => each.name === name);
                if (!tool) throw new Error(`${name} is not listed`);
                const {signal} = (window.agentCall = new AbortController());
                window.agentAnswer = document.modelContext.executeTool(tool, JSON.parse(args), {signal});
                window.agentAnswer.catch(() => {});
            }""",
            [name, args if isinstance(args, str) else json.dumps(args or {})],
        )

    def finish(self):
        return json.loads(self.page.evaluate("window.agentAnswer"))

    def cancel(self):
        self.page.evaluate("window.agentCall.abort()")

    def call(self, name, args=None):
        """Call a tool. `args` may be JSON text, to send what Python cannot."""
        return json.loads(
            self.page.evaluate(
                """async ([name, args]) => {
                    const tool = (await document.modelContext.getTools()).find((each) => each.name === name);
                    if (!tool) throw new Error(`${name} is not listed`);
                    return document.modelContext.executeTool(tool, JSON.parse(args));
                }""",
                [name, args if isinstance(args, str) else json.dumps(args or {})],
            )
        )

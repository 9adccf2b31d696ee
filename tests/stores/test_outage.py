"""An app whose Redis stops, and starts again."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from pywebmcp import Caller, Confirm, Toolset
from pywebmcp._core.run_once import STORE_IS_DOWN
from pywebmcp.stores import StoreError
from tests.browser.site import Site
from tests.support import PATIENCE, failure, text
from tests.web.test_starlette import MOUNT, mount_of, post

MANAGER = Caller("8", tenant="acme")
REFUSED = "internal", STORE_IS_DOWN


class App:
    def __init__(self, address, serve):
        self.ran, self._ids = [], iter(range(1000))
        notes = Toolset("notes", description="A tool.")
        notes.tool(lambda: "read", name="read", read_only=True)
        notes.tool(lambda: self.ran.append("write"), name="write")
        notes.tool(lambda: self.ran.append("dialog"), name="dialog", confirm="Sure?")
        notes.tool(lambda: self.ran.append("second"), name="second", confirm=Confirm(by=lambda caller: True))
        site = Site(notes, store=address, push=True).page(MOUNT)
        self.webmcp = site.webmcp
        self.client = httpx.Client(base_url=serve(site.app), timeout=PATIENCE, trust_env=False)
        self.token = mount_of(self.client.get("/"))["token"]

    def call(self, tool, **more):
        return post(self.client, self.token, tool, **{"id": str(next(self._ids)), **more}).json()


@pytest.fixture
def app(redis_server, serve):
    app = App(redis_server.url, serve)
    with closing(app.client):
        yield app


@pytest.mark.parametrize("first", ["write", "dialog", "second"])
def test_reads_work_while_writes_and_approvals_fail_closed_then_recover_at_once(app, redis_server, first):
    approval = app.call("dialog")["approval"]["id"]
    app.call("second")
    [request] = app.webmcp.approvals.pending(MANAGER)
    app.webmcp.approvals.approve(request.id, by=MANAGER)
    calls = {"write": {}, "dialog": {"approval": approval}, "second": {}}

    redis_server.stop()
    assert mount_of(app.client.get("/"))["token"]
    assert text(app.call("read")["result"]) == "read"
    for tool, more in (*calls.items(), ("dialog", {})):
        assert failure(app.call(tool, **more)["result"]) == REFUSED
    with pytest.raises(StoreError):
        app.webmcp.approvals.pending(MANAGER)
    with pytest.raises(StoreError):
        app.webmcp.approvals.approve(request.id, by=MANAGER)
    assert app.ran == []

    redis_server.start()
    assert (app.call(first, **calls[first])["code"], app.ran) == (None, [first])


def test_a_restart_that_no_call_saw_fails_none_and_frees_no_claim_or_approval(app, redis_server):
    approval = app.call("dialog")["approval"]["id"]
    assert app.call("dialog", approval=approval)["code"] is None
    with ThreadPoolExecutor(8) as threads:  # Leaves several connections in the pool.
        assert set(threads.map(lambda n: app.call("write", id=f"old {n}")["code"], range(8))) == {None}
        redis_server.stop()
        redis_server.start()
        assert set(threads.map(lambda n: app.call("write", id=f"new {n}")["code"], range(8))) == {None}
    assert app.call("write", id="old 0")["code"] == "unknown_outcome"
    assert app.call("dialog", approval=approval)["code"] == "approval_required"
    assert app.ran == ["dialog"] + ["write"] * 16


def test_a_server_that_hangs_fails_closed_too(app, redis_server):
    redis_server.process.send_signal(signal.SIGSTOP)
    assert (failure(app.call("write")["result"]), app.ran) == (REFUSED, [])
    redis_server.process.send_signal(signal.SIGCONT)
    assert (app.call("write")["code"], app.ran) == (None, ["write"])


def test_an_open_stream_hears_of_everything_after_an_outage(app, redis_server, caplog):
    with app.client.stream("POST", "/webmcp/events", json={"token": app.token}) as response:
        events = (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))
        assert next(events) == ["*"]
        app.webmcp.invalidate(toolset="before")
        assert next(events) == ["before"]
        redis_server.stop()
        app.webmcp.invalidate(toolset="lost")
        assert "Open tabs were not told" in caplog.text
        redis_server.start()
        assert next(events) == ["*"]
        app.webmcp.invalidate(toolset="after")
        assert next(events) == ["after"]


def test_a_write_that_is_resent_in_an_outage_is_not_said_to_have_never_run(app, redis_server):
    assert "isError" not in app.call("write", id="resent")["result"]
    redis_server.stop()
    assert "may have run" in failure(app.call("write", id="resent")["result"])[1]

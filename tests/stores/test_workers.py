"""One approval, used 200 times at once over four worker processes."""

import json
import secrets
import signal
from collections import Counter
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, IncompleteRead
from multiprocessing.connection import wait

import pytest
from starlette.testclient import TestClient

from pywebmcp import Caller
from tests.stores import worker
from tests.stores.support import processes
from tests.support import PATIENCE, listening_socket
from tests.web.test_starlette import mount_of, post

MANAGER = Caller("8", tenant="acme")
LOST = "no reply"


class Cluster:
    """Each worker has a port of its own, so that each is sure to get a quarter of the calls."""

    def __init__(self, address, runs, tool, cleanup):
        self._options, self._cleanup, self.workers = (address, runs), cleanup, {}
        self.runs = lambda: runs.read_text().split() if runs.exists() else []
        app, webmcp = worker.build(address, runs)
        client = TestClient(app)
        token = mount_of(client.get("/"))["token"]
        self._message = {"token": token, "tool": tool, "args": {}}
        asked = post(client, token, tool, id="first").json()
        if tool == "dialog":
            self.approval = self._message["approval"] = asked["approval"]["id"]
        else:
            self.approval = webmcp.approvals.pending(MANAGER)[0].id
            webmcp.approvals.approve(self.approval, by=MANAGER)

    def start(self, *fates):
        """Workers that die at these stages, or for `None` live."""
        for dies_at in fates:
            with listening_socket() as listener:
                process = processes.Process(target=worker.serve, args=(listener, *self._options, dies_at))
                process.start()
                self._cleanup.callback(process.join)
                self._cleanup.callback(process.kill)
                self.workers[process] = listener.getsockname()[1]
        for port in self.workers.values():
            with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
                connection.request("GET", "/")
                assert connection.getresponse().status == 200

    def use_200_times(self):
        """The replies' codes. Every call is held one byte short until all are open."""
        with ExitStack() as stack:
            connections = []
            for port in [*self.workers.values()] * 50:
                body = json.dumps({**self._message, "id": secrets.token_hex(16)}).encode()
                connection = stack.enter_context(closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE)))
                headers = {"content-type": "application/json", "content-length": len(body)}
                connection.request("POST", "/webmcp/call", body[:-1], headers)
                connections.append(connection)
            for connection in connections:
                with suppress(ConnectionError):
                    connection.send(b"}")
            return Counter(map(code_of, connections))


def code_of(connection):
    try:
        return json.load(connection.getresponse())["code"]
    except (ConnectionError, IncompleteRead):
        return LOST


@pytest.fixture(params=["dialog", "second"])
def cluster(request, address, tmp_path):
    with ExitStack() as cleanup:
        yield Cluster(address, tmp_path / "runs", request.param, cleanup)


def test_200_simultaneous_uses_of_one_approval_run_once(cluster):
    cluster.start(None, None, None, None)
    assert cluster.use_200_times() == {None: 1, "approval_required": 199}
    assert cluster.runs() == [cluster.approval]


@pytest.mark.parametrize(
    ("stage", "runs"), [("checking", 1), ("used", 0), ("claimed", 0), ("running", 1), ("finished", 1)]
)
def test_an_approval_never_runs_twice_when_a_worker_is_killed(cluster, stage, runs):
    # Only the worker that wins the approval reaches a later stage, and any may win.
    cluster.start(stage, *[None if stage == "checking" else stage] * 3)
    codes = cluster.use_200_times()
    assert 1 <= codes[LOST] <= 50
    assert set(codes) <= {None, LOST, "approval_required"}
    assert cluster.runs() == [cluster.approval] * runs

    wait([each.sentinel for each in cluster.workers], PATIENCE)
    [dead] = [each for each in cluster.workers if each.exitcode is not None]
    assert dead.exitcode == -signal.SIGKILL
    del cluster.workers[dead]
    cluster.start(None)
    assert cluster.use_200_times() == {"approval_required": 200}
    assert cluster.runs() == [cluster.approval] * runs

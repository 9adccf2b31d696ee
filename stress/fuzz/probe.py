"""Sends requests to a real worker, and holds each reply to the rules that every reply must keep."""

import http.client
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

from bs4 import BeautifulSoup

from stress.fuzz import app
from stress.fuzz.mutating import as_json
from stress.hosts import HOSTS
from stress.run import PATIENCE, Run
from stress.worker import Worker

MOST_SECONDS = 2.0  # Of processor time for one input, which a busy machine does not lengthen.

_LEAK = re.compile(rb'Traceback \(most|\.py\\?", line \d|site-packages')
_HEADERS = {"content-type": "application/json", "cookie": "who=ann.acme"}
_LONG_POLL_SECONDS = 0.05


class Answer(NamedTuple):
    status: int
    body: bytes
    seconds: float

    @property
    def reply(self) -> dict[str, Any]:
        return json.loads(self.body) if self.body.startswith(b'{"webmcp"') else {}

    @property
    def outcome(self) -> str:
        return (self.reply.get("code") or "accepted") if self.reply else f"HTTP {self.status}"


class Probe:
    def __init__(self, run: Run, target: str, worker: Worker) -> None:
        self.worker = worker
        self._run, self._target = run, target
        self._connection = http.client.HTTPConnection(worker.address.removeprefix("http://"), timeout=PATIENCE)
        self.page = self.read("/")
        self.tokens = {str(each["toolset"]): str(each["token"]) for each in self.page.select("webmcp-tools")}

    def read(self, path: str) -> BeautifulSoup:
        return BeautifulSoup(self._exchange("GET", path, b"", {})[1], "html.parser")

    def close(self) -> None:
        self._connection.close()

    def call(self, toolset: str, tool: str, args: Any, **more: Any) -> Answer:
        return self.send("/webmcp/call", as_json({"token": self.tokens[toolset], "tool": tool, "args": args, **more}))

    def send(
        self, path: str, body: bytes | Iterable[bytes], headers: Mapping[str, str] = {}, method: str = "POST"
    ) -> Answer:
        began = self._processor_seconds()
        answer = Answer(*self._exchange(method, path, body, headers), self._processor_seconds() - began)
        run, host = self._run, self.worker.host
        sent = f"{host} {method} {brief(path)} {brief(headers or '')} {brief(body)} gave {brief(answer)}"
        run.counts[f"{self._target}: inputs"] += 1
        run.counts[f"{self._target}: accepted"] += answer.outcome in ("accepted", "HTTP 200", "HTTP 302", "HTTP 303")
        errors = self.worker.new_errors()
        for error in errors:
            run.fault(f"an unhandled exception, {place_of(error)}", f"{sent}\n{error[-900:]}")
        run.require(errors or (answer.status < 500 and answer.outcome != "internal"), "the server failed", sent)
        run.require(not _LEAK.search(answer.body), "a traceback was leaked", sent)
        run.require(answer.seconds < MOST_SECONDS, f"{self._target}: too slow", sent)
        return answer

    def _exchange(
        self, method: str, path: str, body: bytes | Iterable[bytes], headers: Mapping[str, str]
    ) -> tuple[int, bytes]:
        connection = self._connection
        # A server that has refused a request may stop reading it.
        with suppress(BrokenPipeError, ConnectionResetError):
            connection.request(method, path, body, {**_HEADERS, **headers})
        try:
            connection.sock.settimeout(_LONG_POLL_SECONDS if path.endswith("/progress") else PATIENCE)
            response = connection.getresponse()
            is_stream = response.getheader("content-type") == "text/event-stream"
            content = response.readline() if is_stream else response.read()
        except TimeoutError:
            connection.close()
            if path.endswith("/progress"):
                return 204, b""  # It is waiting for news, as it should.
            self._run.fault("no answer", f"{self.worker.host} {brief(path)} {brief(body)}")
            self.worker.kill()
            self.worker.start()
            return 0, b""
        except ConnectionError:
            connection.close()
            return 599, b"The connection closed."
        if is_stream or response.status >= 400:
            connection.close()
        return response.status, content

    def _processor_seconds(self) -> float:
        return float(sum(self.worker.process.cpu_times()[:2]))


def probes(run: Run, target: str) -> Iterator[Probe]:
    """One for each host in turn."""
    for host in HOSTS:
        store = str(run.folder / f"{target}-{host}.sqlite3")
        with (
            Worker(host, app.__name__, run.folder, store=store) as worker,
            closing(Probe(run, target, worker)) as probe,
        ):
            yield probe


def place_of(traceback: str) -> str:
    """The kind of exception and the last of our functions that it passed, by which faults are grouped."""
    ours = re.findall(r'pywebmcp/([\w/]+\.py)", line \d+, in (\w+)', traceback)
    kinds = re.findall(r"(?m)^([\w.]+)(?::|$)", traceback)
    return f"{kinds[-1] if kinds else traceback[:60]} in {' '.join(ours[-1]) if ours else 'no code of ours'}"


def brief(value: object) -> str:
    text = re.sub(r"(.{1,2}?)\1{30,}", r"\1\1\1…", repr(value)[:50_000])
    return text if len(text) < 600 else f"{text[:300]}…{text[-300:]}"

"""Drives apps with no server or socket, so that process CPU time is theirs alone."""

import asyncio
import io
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from wsgiref.types import WSGIApplication

from starlette.types import ASGIApp, Message

from benchmarks.timing import Sampler, expect

_HOST, _PORT = "127.0.0.1", 8000  # Only ever written in headers: nothing connects.
_BROWSER_HEADERS = {
    "host": f"{_HOST}:{_PORT}",
    "connection": "keep-alive",
    "sec-ch-ua-platform": '"Linux"',
    "user-agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0",
    "sec-ch-ua": '"Chromium";v="156", "Not_A Brand";v="24"',
    "content-type": "application/json",
    "sec-ch-ua-mobile": "?0",
    "accept": "application/json, text/event-stream",  # MCP insists on these, and the rest do not look.
    "origin": f"http://{_HOST}:{_PORT}",
    "sec-fetch-site": "same-origin",
    "sec-fetch-mode": "cors",
    "sec-fetch-dest": "empty",
    "referer": f"http://{_HOST}:{_PORT}/",
    "accept-encoding": "gzip, deflate, br, zstd",
    "accept-language": "en-US,en;q=0.9",
    "cookie": "session=7",
}


class Request(NamedTuple):
    """A POST if it has a body. `headers` are those that a protocol needs beyond the browser's."""

    path: str
    body: bytes | None = None
    headers: Mapping[str, str] = {}

    @property
    def method(self) -> str:
        return "GET" if self.body is None else "POST"

    @property
    def all_headers(self) -> dict[str, str]:
        return {**_BROWSER_HEADERS, "content-length": str(len(self.body or b"")), **self.headers}


class Batch(NamedTuple):
    seconds: float
    bodies: list[bytes]


Client = Callable[[Sequence[Request]], Batch]


class Subject(NamedTuple):
    """An app, how to make its next request, and how to read the value in its answer."""

    client: Client
    request: Callable[[], Request]
    read: Callable[[bytes], object]


def cpu_per_request(subject: Subject, wanted: object, count: int) -> Sampler:
    """Requests are made before the clock starts, and every answer is checked after it stops."""

    def sample() -> float:
        seconds, bodies = subject.client([subject.request() for _ in range(count)])
        for body in set(bodies):
            expect(subject.read(body), wanted)
        return seconds / count

    return sample


Start = Callable[[ASGIApp], Client]


@contextmanager
def asgi_apps() -> Iterator[Start]:
    """Gives a function that starts an app and returns its client. All stop on exit."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(_started(app))


@contextmanager
def _started(app: ASGIApp) -> Iterator[Client]:
    # A loop for each app, so that work it leaves behind is never charged to another.
    with asyncio.Runner() as runner:
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        outbox: asyncio.Queue[Message] = asyncio.Queue()
        lifespan = runner.get_loop().create_task(app({"type": "lifespan", "state": {}}, inbox.get, outbox.put))

        def announce(event: str) -> None:
            inbox.put_nowait({"type": event})
            expect(runner.run(asyncio.wait_for(outbox.get(), 30)), {"type": f"{event}.complete"})

        announce("lifespan.startup")
        yield lambda requests: runner.run(_asgi_batch(app, requests))
        announce("lifespan.shutdown")
        runner.get_loop().run_until_complete(lifespan)


class _Connection:
    def __init__(self, request: Request) -> None:
        path, _, query = request.path.partition("?")
        self.scope = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": "http",
            "path": path,
            "raw_path": path.encode(),
            "root_path": "",
            "query_string": query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in request.all_headers.items()],
            "server": (_HOST, _PORT),
            "client": (_HOST, 50000),
        }
        self.unread = [{"type": "http.request", "body": request.body or b"", "more_body": False}]
        self.sent: list[Message] = []

    async def receive(self) -> Message:
        # After the body, a browser that stays connected says nothing.
        return self.unread.pop() if self.unread else await asyncio.Future()

    async def send(self, message: Message) -> None:
        self.sent.append(message)

    def answer(self) -> bytes:
        body = b"".join(message.get("body", b"") for message in self.sent)
        expect((self.sent[0]["status"], body), (200, body))
        return body


async def _asgi_batch(app: ASGIApp, requests: Sequence[Request]) -> Batch:
    connections = [_Connection(request) for request in requests]
    began = time.process_time()
    for each in connections:
        await app(each.scope, each.receive, each.send)
        each.scope.clear()  # A server lets go of what the app hung on it.
    await asyncio.sleep(0)  # Deferred work counts too.
    return Batch(time.process_time() - began, [each.answer() for each in connections])


def wsgi_client(app: WSGIApplication) -> Client:
    def client(requests: Sequence[Request]) -> Batch:
        environs = [_environ(request) for request in requests]
        statuses, bodies = set(), []
        began = time.process_time()
        for environ in environs:
            response = app(environ, lambda status, *rest: statuses.add(status))
            bodies.append(b"".join(response))
            if hasattr(response, "close"):
                response.close()
        seconds = time.process_time() - began
        expect(statuses, {"200 OK"})
        return Batch(seconds, bodies)

    return client


def _environ(request: Request) -> dict[str, Any]:
    path, _, query = request.path.partition("?")
    headers = {name.upper().replace("-", "_"): value for name, value in request.all_headers.items()}
    return {
        **{name if name.startswith("CONTENT_") else f"HTTP_{name}": value for name, value in headers.items()},
        "REQUEST_METHOD": request.method,
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "SERVER_NAME": _HOST,
        "SERVER_PORT": str(_PORT),
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(request.body or b""),
    }

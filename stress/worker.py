"""A worker process that serves a site, and its handle in the parent."""

import gc
import importlib
import json
import logging
import os
import re
import resource
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import TracebackType
from typing import Self

import psutil

from stress import hosts

MOST_MEMORY = 4 * 2**30  # Of address space, which is far above what is in use. It keeps a runaway from the machine.


def listening_socket() -> socket.socket:
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


class Worker:
    """Requests wait in a socket's backlog until the process has started.

    Args:
        host: The framework.
        module: Its `site(**options)` gives what to serve.
        folder: For the log.
        shared: A socket that other workers listen on too. Each also has its own, at `address`.
    """

    def __init__(
        self, host: str, module: str, folder: Path, shared: socket.socket | None = None, **options: str
    ) -> None:
        self.host = host
        self._own = listening_socket()
        self.address = address_of(self._own)
        self._numbers = [each.fileno() for each in (self._own, shared) if each]
        self._command = [sys.executable, "-m", __name__, json.dumps([host, module, self._numbers, options])]
        self._log = folder / f"{host}-{self._own.getsockname()[1]}.log"
        self._log_read = 0

    def start(self) -> None:
        with self._log.open("ab") as log:
            self.process = psutil.Popen(self._command, pass_fds=self._numbers, stdout=subprocess.PIPE, stderr=log)

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def objects(self) -> int:
        """How many blocks Python has allocated, once garbage is collected."""
        self.process.send_signal(signal.SIGUSR1)
        return int(self.process.stdout.readline())

    def new_errors(self) -> list[str]:
        """What it has logged at the level of an error since it was last asked."""
        with self._log.open("rb") as log:
            log.seek(self._log_read)
            text = log.read()
        self._log_read += len(text)
        return [each for each in re.split(r"(?m)^(?=ERROR )", text.decode(errors="replace")) if each.strip()]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None) -> None:
        self.kill()
        self._own.close()


def _tell_objects(*_: object) -> None:
    gc.collect()
    os.write(1, b"%d\n" % sys.getallocatedblocks())


def _serve(host: str, module: str, numbers: list[int], options: dict[str, str]) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    signal.signal(signal.SIGUSR1, _tell_objects)
    logging.basicConfig(level=logging.ERROR, format="ERROR %(name)s: %(message)s")
    logging.captureWarnings(True)
    app = hosts.build(host, importlib.import_module(module).site(**options))
    sockets = [socket.socket(fileno=number) for number in numbers]
    if host == "flask":
        import waitress

        waitress.serve(app, sockets=sockets, threads=8, connection_limit=1000, asyncore_use_poll=True, _quiet=True)
    else:
        import uvicorn

        uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none")).run(sockets)


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))

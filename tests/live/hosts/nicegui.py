"""NiceGUI keeps its app in globals, so each one gets a process of its own."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support import ROOT


@contextmanager
def serving(module):
    """Gives the address of a module's `site`. Requests wait in the socket's backlog until it has started."""
    with socket.socket() as listener, tempfile.TemporaryDirectory() as storage:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        number = listener.fileno()
        command = [sys.executable, "-m", "uvicorn", f"{module}:site", "--fd", str(number), "--log-level", "warning"]
        command += ["--timeout-graceful-shutdown", "1"]
        # NiceGUI takes pytest's variable to mean that its own test plugin is in charge.
        env = {name: each for name, each in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
        with subprocess.Popen(command, cwd=ROOT, env=env | {"NICEGUI_STORAGE_PATH": storage}, pass_fds=[number]) as app:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                app.terminate()


@contextmanager
def running():
    with serving("tests.live.apps.nicegui_board") as address:

        def visit(page):
            page.goto(address, timeout=60_000)
            expect(page.get_by_text("Count: 0", exact=True)).to_be_visible()

        yield visit


def drop_connection(page):
    page.evaluate("() => { socket.disconnect() }")

"""`marimo run`, where every session is a thread of one process."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[3]
KEEP_SOCKETS = """
window.sockets = [];
window.WebSocket = class extends WebSocket { constructor(...all) { super(...all); sockets.push(this); } };
"""


@contextmanager
def serving(notebook, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        env = os.environ | dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"), home)
        env |= {"MARIMO_SERVER_SKIP_UPDATE_CHECK": "1", "PYTHONPATH": str(ROOT)}
        arguments = [sys.executable, "-m", "marimo", "run", notebook, "--headless", "--host=127.0.0.1", f"-p{port}"]
        with subprocess.Popen([*arguments, *flags], cwd=home, env=env, stdin=subprocess.DEVNULL) as server:
            try:
                while not _listens(port):  # It prints its address before it listens, and nothing after.
                    assert server.poll() is None, "marimo did not start."
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.kill()


@contextmanager
def running():
    with serving(ROOT / "tests/live/apps/marimo_board.py") as address:

        def visit(page):
            page.add_init_script(KEEP_SOCKETS)
            page.goto(address, timeout=60_000)
            page.get_by_text("Count: 0", exact=True).wait_for()

        yield visit


def drop_connection(page):
    page.evaluate("sockets.forEach((socket) => socket.close())")


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

import contextlib
import os
import socket
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[3]
APPS = ROOT / "tests/live/apps"

KEEP_SOCKETS = """
window.sockets = [];
window.WebSocket = class extends WebSocket {
    constructor(...args) { super(...args); sockets.push(this); }
};
"""


@contextlib.contextmanager
def serving(script):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "server.address": "127.0.0.1",
        "server.port": port,
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
    }
    command = [sys.executable, "-u", "-m", "streamlit", "run", script, *(f"--{k}={v}" for k, v in options.items())]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any(f":{port}" in line for line in process.stdout), "Streamlit did not start."
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@contextlib.contextmanager
def running():
    with serving(APPS / "streamlit_board.py") as address:

        def visit(page):
            page.add_init_script(KEEP_SOCKETS)
            page.goto(address)
            expect(page.get_by_text("Count: 0", exact=True)).to_be_visible(timeout=30_000)

        yield visit


def drop_connection(page):
    page.evaluate("sockets.forEach((each) => each.close())")

"""Each module in `hosts/` runs `board.py` on one framework. It has:

- `running()`, a context manager that starts the app, and gives a function `visit(page)`. That opens the app in a
  Playwright page, as a new session with a new board, and returns once "Count: 0" is on screen.
- optionally `drop_connection(page)`, which ends that page's connection to Python. Without it there is none to lose.
"""

import importlib
from pathlib import Path

import pytest

HOSTS = sorted(path.stem for path in (Path(__file__).parent / "hosts").glob("[a-z]*.py"))


@pytest.fixture(scope="module", params=HOSTS)
def host(request):
    return importlib.import_module(f"tests.live.hosts.{request.param}")


@pytest.fixture(scope="module")
def visit(host):
    with host.running() as opener:
        yield opener

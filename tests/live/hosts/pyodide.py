"""The example's static site on loopback, with another script as its app."""

import functools
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from examples.pyodide_page import build
from tests.support import ROOT, serving

LIVE = Path(__file__).parents[1]
STARTING = 90_000  # Milliseconds. Each page compiles an interpreter.


@functools.cache
def packages():
    """Built once in each run, so that it is always this checkout's wheel."""
    folder = tempfile.TemporaryDirectory()
    build.pack_packages(Path(folder.name))
    return folder


@contextmanager
def serving_page(source):
    interpreter = ROOT / "build" / f"pyodide-{build.PYODIDE}"
    build.fetch_pyodide(interpreter)
    with tempfile.TemporaryDirectory() as site:
        for path in (Path(packages().name, "packages.tar"), build.HERE / "index.html", build.HERE / "start.js"):
            shutil.copy(path, site)
        Path(site, "app.py").write_text(source)
        routes = [
            Mount("/pyodide", StaticFiles(directory=interpreter)),
            Mount("/", StaticFiles(directory=site, html=True)),
        ]
        with serving(Starlette(routes=routes)) as address:
            yield address


@contextmanager
def running():
    source = (LIVE / "apps/pyodide_board.py").read_text()
    board = (LIVE / "board.py").read_text()
    with serving_page(f"import pathlib\npathlib.Path('board.py').write_text({board!r})\n{source}") as address:

        def visit(page):
            page.goto(address)
            expect(page.get_by_text("Count: 0", exact=True)).to_be_visible(timeout=STARTING)

        yield visit

"""Real Chromium, seen as an agent sees it: through `document.modelContext`."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from playwright.sync_api import Browser, Page, sync_playwright
from starlette.types import ASGIApp

from benchmarks.timing import expect
from benchmarks.workload import ARGS, SUM, Tools

_WATCH = """
window.changes = [];
document.modelContext?.addEventListener("toolchange", () => changes.push(performance.now()));
"""
_REGISTERED = """(count) => new Promise((resolve, reject) => {
    const look = () => changes.length >= count && resolve(changes[count - 1]);
    document.modelContext.addEventListener("toolchange", look);
    setTimeout(() => reject(new Error(`Only ${changes.length} of ${count} tools were registered`)), 20000);
    look();
})"""
_LISTED = """async () =>
    Object.fromEntries((await document.modelContext.getTools()).map((tool) => [tool.name, tool.description]))"""
_CALL = """async ([name, args, count]) => {
    const tool = (await document.modelContext.getTools()).find((each) => each.name === name);
    const answers = new Set();
    const signal = AbortSignal.timeout(20000);
    const began = performance.now();
    for (let n = 0; n < count; n++) answers.add(await document.modelContext.executeTool(tool, args, {signal}));
    return [performance.now() - began, [...answers]];
}"""


class Site(NamedTuple):
    """An app with `tools` on its page at `/`."""

    app: ASGIApp
    tools: Tools
    read: Callable[[str], Any]  # The value in what `executeTool` gives.
    refresh: str = ""  # A script that takes up the server's current list.


@contextmanager
def chromium(*, webmcp: bool = True) -> Iterator[Browser]:
    path = os.environ.get("PYWEBMCP_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        raise SystemExit("No Chromium was found. Put one on PATH, or set PYWEBMCP_BROWSER.")
    args = ["--enable-features=WebMCP"] if webmcp else []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=args) as browser:
        yield browser


@contextmanager
def fresh_page(browser: Browser) -> Iterator[Page]:
    """A page with an empty cache, whose `changes` holds the time of each `toolchange`."""
    with browser.new_context() as context:
        context.add_init_script(_WATCH)
        yield context.new_page()


def visit(page: Page, address: str, site: Site) -> float:
    """Seconds from the start of navigation until the last tool is registered, by the page's clock."""
    page.goto(address)
    milliseconds = page.evaluate(_REGISTERED, len(site.tools.names))
    expect_listed(page, site)
    return milliseconds / 1000


def expect_listed(page: Page, site: Site) -> None:
    expect(page.evaluate(_LISTED), site.tools.descriptions)


def call(page: Page, site: Site, count: int = 1) -> float:
    """Seconds for each of `count` calls in a row."""
    milliseconds, answers = page.evaluate(_CALL, [site.tools.first, ARGS, count])
    for answer in answers:
        expect(site.read(answer), SUM)
    return milliseconds / 1000 / count

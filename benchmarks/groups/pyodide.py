"""A call to Python in the page, beside a button that Python answers."""

from collections.abc import Iterator
from functools import partial

from playwright.sync_api import Page

from benchmarks.browser import chromium, fresh_page
from benchmarks.outside import click_and_call
from benchmarks.report import FLOOR, OURS, Row, over_floor
from benchmarks.timing import expect, medians
from tests.live.hosts.pyodide import STARTING, serving_page

_APP = '''
from js import document
from pyodide.ffi.wrappers import add_event_listener
from pywebmcp.pyodide import tool

count, shown = 0, document.querySelector("#status")

@tool
def add() -> int:
    """Add one."""
    global count
    count += 1
    shown.textContent = str(count)
    return count

button = document.body.appendChild(document.createElement("button"))
button.id = "add"
add_event_listener(button, "click", lambda event: add())
'''
_CALL = (
    "async () => document.modelContext.executeTool(window.listed ??= (await document.modelContext.getTools())[0], {})"
)
_SHOWN = "Number(document.querySelector('#status').textContent) || 0"
_TIME_IN_PAGE = f"""async (isCall) => {{
    const call = {_CALL}, button = document.querySelector("#add"), began = performance.now();
    for (let n = 0; n < 20; n++) await (isCall ? call() : button.click());
    return (performance.now() - began) / 1000 / 20;
}}"""


def run(scale: float) -> Iterator[Row]:
    with serving_page(_APP) as address:
        with click_and_call(address, button="#add", count="#status") as samplers:
            yield Row("Pyodide: a call, beside a mouse click", "ms", medians(samplers, 30 * scale), over_floor, 1.2)
        with chromium() as browser, fresh_page(browser) as page:
            page.goto(address)
            page.wait_for_function("changes.length", timeout=STARTING)
            times = medians({name: partial(_in_page, page, name == OURS) for name in (FLOOR, OURS)}, 11 * scale)
    # A scripted click is a bare function call, so this shows all that the browser and the pipeline add.
    yield Row("Pyodide: a script's call, beside element.click()", "ms", times, over_floor)


def _in_page(page: Page, is_call: bool) -> float:
    before = page.evaluate(_SHOWN)
    seconds = page.evaluate(_TIME_IN_PAGE, is_call)
    expect(page.evaluate(_SHOWN), before + 20)
    return seconds

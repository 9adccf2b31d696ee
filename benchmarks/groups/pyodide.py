"""A call to Python in the page, beside a button that Python answers."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from playwright.sync_api import Page

from benchmarks.browser import chromium, fresh_page
from benchmarks.report import FLOOR, OURS, Row, over_floor
from benchmarks.timing import Sampler, expect, medians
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


def _checked(page: Page, adds: int, sample: Sampler) -> float:
    before = page.evaluate(_SHOWN)
    seconds = sample()
    expect(page.evaluate(_SHOWN), before + adds)
    return seconds


def _timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def run(scale: float) -> Iterator[Row]:
    with serving_page(_APP) as address, chromium() as browser, fresh_page(browser) as page:
        page.goto(address)
        page.wait_for_function("changes.length", timeout=STARTING)
        page.hover("#add")

        def click() -> None:
            page.mouse.down()
            page.mouse.up()

        # Both start outside the page, as a person's click and an agent's call do.
        actions = {FLOOR: click, OURS: partial(page.evaluate, _CALL)}
        outside = medians(
            {name: partial(_checked, page, 1, partial(_timed, action)) for name, action in actions.items()}, 41 * scale
        )
        # A scripted click is a bare function call, so this shows all that the browser and the pipeline add.
        inside = medians(
            {
                name: partial(_checked, page, 20, partial(page.evaluate, _TIME_IN_PAGE, name == OURS))
                for name in actions
            },
            11 * scale,
        )
    yield Row("Pyodide: a call, beside a mouse click", "ms", outside, over_floor, 1.2)
    yield Row("Pyodide: a call, beside element.click()", "ms", inside, over_floor)

"""A call in a notebook, against a click on the host's own button. Both end when the new count is on screen."""

import json
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.browser import chromium, fresh_page
from benchmarks.report import FLOOR, OURS, Row, absolute, over_floor
from benchmarks.timing import medians
from tests.live.hosts import jupyterlab, marimo

_JUPYTER = '''
import ipywidgets
from pywebmcp.anywidget import Tools

count, shown, button, tools = 0, ipywidgets.HTML("<b id=count>0</b>"), ipywidgets.Button(description="Add"), Tools()

@tools.tool
def add() -> int:
    """Add one."""
    global count
    count += 1
    shown.value = f"<b id=count>{count}</b>"
    return count

button.on_click(lambda _: add())
ipywidgets.VBox([shown, button, tools])
'''
_MARIMO = '''
import marimo

app = marimo.App()

@app.cell
def _():
    import marimo as mo
    from pywebmcp.anywidget import Tools

    get_count, set_count = mo.state(0)
    tools = Tools()

    @tools.tool
    def add() -> int:
        """Add one."""
        set_count(get_count() + 1)
        return get_count()

    button = mo.ui.button(label="Add", on_change=lambda _: add())
    mo.vstack([button, tools])

@app.cell
def _(get_count, mo):
    mo.Html(f"<b id=count>{get_count()}</b>")
'''
_CENSUS = '''
import marimo

app = marimo.App()

@app.cell
def _():
    import gc, types
    from pywebmcp._adapters.anywidget.kernel import HOST
    from pywebmcp.anywidget import Tools

    tools = Tools()

    @tools.tool(read_only=True)
    def census() -> int:
        """Count the other tabs' sessions and closures."""
        gc.collect()
        closures = sum(type(each) is types.FunctionType and each.__name__ == "census" for each in gc.get_objects())
        return len(HOST.sessions) - 1 + closures - 1

    tools
'''
_COUNT = "async () => document.modelContext.executeTool((await document.modelContext.getTools())[0], {})"
_TABS = 100
_PATIENCE = 30
_ADD = """async (button, byTool) => {
    const [tool] = await document.modelContext.getTools();
    const count = () => Number(document.getElementById("count")?.textContent);
    const next = count() + 1;
    const shown = new Promise((resolve, reject) => {
        const observer = new MutationObserver(() => count() === next && resolve(observer.disconnect()));
        observer.observe(document.body, {subtree: true, childList: true, characterData: true});
        setTimeout(() => reject(new Error(`The count never reached ${next}`)), 20000);
    });
    const began = performance.now();
    await Promise.all([shown, byTool ? document.modelContext.executeTool(tool, {}) : button.click()]);
    return (performance.now() - began) / 1000;
}"""


def run(scale: float) -> Iterator[Row]:
    with chromium() as browser:
        with jupyterlab.notebooks() as open_notebook, fresh_page(browser) as page:
            open_notebook(page, _JUPYTER)
            in_jupyterlab = _compare("JupyterLab", page, scale)
        with tempfile.TemporaryDirectory() as folder:
            notebook = Path(folder, "counter.py")
            notebook.write_text(_MARIMO)
            with marimo.serving(notebook) as address, fresh_page(browser) as page:
                page.goto(address)
                in_marimo = _compare("marimo", page, scale)
            notebook.write_text(_CENSUS)
            with marimo.serving(notebook, "--session-ttl=1") as address, fresh_page(browser) as page:
                left = _left_by_tabs(page, address, max(3, round(_TABS * min(scale, 1))))
    yield from (in_jupyterlab, in_marimo, left)


def _left_by_tabs(page: Page, address: str, tabs: int) -> Row:
    for _ in range(tabs):
        with page.context.new_page() as tab:
            tab.goto(address)
            tab.wait_for_function("changes.length")
    page.goto(address)
    page.wait_for_function("changes.length")
    deadline = time.monotonic() + _PATIENCE
    while (left := int(json.loads(page.evaluate(_COUNT))["content"][0]["text"])) and time.monotonic() < deadline:
        time.sleep(0.5)
    return Row(f"marimo: sessions and closures left by {tabs} closed tabs", "events", {OURS: left}, absolute, exactly=0)


def _compare(host: str, page: Page, scale: float) -> Row:
    page.get_by_text("Agent tools: add").wait_for()
    add = partial(page.get_by_role("button", name="Add", exact=True).evaluate, _ADD)
    values = medians({FLOOR: partial(add, False), OURS: partial(add, True)}, 41 * scale)
    return Row(f"A call against a button click, {host}", "ms", values, over_floor, 1.2)

"""A mouse click and an agent's call, which both reach a page from the browser's own process."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from anyio.from_thread import start_blocking_portal
from playwright.async_api import CDPSession, Page, async_playwright

from benchmarks.report import FLOOR, OURS
from benchmarks.timing import Sampler, expect
from pywebmcp._chrome import WEBMCP_FLAG, find_browser

_IN_A_ROW = 5
_NEXT_COUNT = """new Promise((resolve) => {{
    const label = document.querySelector({!r});
    new MutationObserver((_, observer) => resolve(observer.disconnect() ?? Number(label.textContent)))
        .observe(label, {{subtree: true, childList: true, characterData: true}});
}})"""
_HAS_TOOLS = "async () => { while (!(await document.modelContext.getTools()).length) await new Promise(setTimeout) }"


class _Counter:
    """A page whose button, and whose tool `add`, each add one to a count."""

    def __init__(self, page: Page, devtools: CDPSession, count: str) -> None:
        self._page, self._devtools, self._count = page, devtools, 0
        self._next_count = {"expression": _NEXT_COUNT.format(count), "awaitPromise": True}
        self._responses: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        devtools.on("WebMCP.toolResponded", self._responses.put_nowait)

    async def prepare(self, button: str) -> None:
        box = await self._page.locator(button).bounding_box()
        self._spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self._click: asyncio.Future[Any] = asyncio.ensure_future(self._page.mouse.move(**self._spot))
        await self._devtools.send("WebMCP.enable")
        self._frame = (await self._devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]

    async def click(self) -> None:
        """The release does not wait for the press, so a click pays for one trip into the page, as a call does."""
        events = [{"type": kind, "button": "left", "clickCount": 1} for kind in ("mousePressed", "mouseReleased")]
        # Nobody waits to be told that a click was handled.
        self._click = asyncio.gather(*(self._devtools.send("Input.dispatchMouseEvent", e | self._spot) for e in events))

    async def call(self) -> None:
        await self._devtools.send("WebMCP.invokeTool", {"frameId": self._frame, "toolName": "add", "input": {}})
        expect((await self._responses.get())["output"]["content"][0]["text"], str(self._count))

    async def time(self, action: Any) -> float:
        """Until the new count is in the page, and a call has its result."""
        seconds = 0.0
        for _ in range(_IN_A_ROW):
            self._count += 1
            shown = asyncio.create_task(self._devtools.send("Runtime.evaluate", self._next_count))
            await asyncio.sleep(0.02)  # Lets the page draw the last count, as it would between a person's clicks.
            began = time.perf_counter()
            await asyncio.gather(shown, action())
            seconds += time.perf_counter() - began
            expect(shown.result()["result"]["value"], self._count)
            await self._click
        return seconds / _IN_A_ROW


@contextmanager
def click_and_call(address: str, *, button: str, count: str) -> Iterator[dict[str, Sampler]]:
    """Samplers for the page at `address`, given the selectors of its button and its count."""

    async def open_page() -> _Counter:
        browser = await playwright.chromium.launch(executable_path=find_browser(), args=[WEBMCP_FLAG])
        page = await browser.new_page()
        await page.goto(address)
        await page.evaluate(_HAS_TOOLS)
        counter = _Counter(page, await page.context.new_cdp_session(page), count)
        await counter.prepare(button)
        return counter

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(async_playwright()) as playwright:
        counter = portal.call(open_page)
        actions = {FLOOR: counter.click, OURS: counter.call}
        yield {name: partial(portal.call, counter.time, action) for name, action in actions.items()}

"""One tab, driven through the DevTools protocol, since Playwright loses sight of a page that the cache restores."""

import asyncio
import json
from collections.abc import Awaitable
from typing import Any, TypeVar

from playwright.async_api import BrowserContext, CDPSession

from stress.run import PATIENCE

T = TypeVar("T")


class Mismatch(Exception):
    """The browser and the model differ. The arguments are the kind of fault, and its detail."""


class Tab:
    def __init__(self, context: BrowserContext, devtools: CDPSession, address: str) -> None:
        self._context = context
        self._devtools = devtools
        self._address = address
        self._crash: asyncio.Future[None] = asyncio.Future()
        self._arrivals: asyncio.Queue[str] = asyncio.Queue()
        devtools.once("Inspector.targetCrashed", lambda _: self._crash.set_result(None))
        devtools.on("Runtime.bindingCalled", lambda event: self._arrivals.put_nowait(event["payload"]))

    @classmethod
    async def open(cls, context: BrowserContext, address: str) -> "Tab":
        devtools = await context.new_cdp_session(await context.new_page())
        await devtools.send("Runtime.enable")
        await devtools.send("Runtime.addBinding", {"name": "arrived"})
        return cls(context, devtools, address)

    async def in_time(self, waited: Awaitable[T], what: object) -> T:
        task = asyncio.ensure_future(waited)
        either: list[asyncio.Future[Any]] = [task, self._crash]
        await asyncio.wait(either, timeout=PATIENCE, return_when=asyncio.FIRST_COMPLETED)
        if task.cancel():
            raise Mismatch("the tab crashed" if self._crash.done() else "something never happened", what)
        return task.result()

    async def do(self, function: str, *args: object) -> Any:
        """Run one of the functions of `tab.js`."""
        asked = {"expression": f"tab.{function}(...{json.dumps(args)})", "awaitPromise": True, "returnByValue": True}
        reply = await self.in_time(self._devtools.send("Runtime.evaluate", asked), (function, args))
        if "exceptionDetails" in reply:
            raise Mismatch("a script threw", (function, args, reply["result"].get("description")))
        return reply["result"].get("value")

    async def fetch(self, path: str) -> str:
        return await (await self._context.request.get(self._address + path, fail_on_status_code=True)).text()

    async def neighbours(self) -> list[dict[str, Any]]:
        """The site's pages that are one step back and one step forward."""
        history = await self._devtools.send("Page.getNavigationHistory")
        near = (each for index, each in enumerate(history["entries"]) if abs(index - history["currentIndex"]) == 1)
        return [each for each in near if each["url"].startswith(self._address)]

    async def visit(self, path: str) -> str:
        return await self._arrive("Page.navigate", url=self._address + path)

    async def travel(self, entry: dict[str, Any]) -> str:
        return await self._arrive("Page.navigateToHistoryEntry", entryId=entry["id"])

    async def _arrive(self, command: str, **parameters: object) -> str:
        """Gives the id of the document that is then shown."""
        await self._devtools.send(command, parameters)
        return await self.in_time(self._arrivals.get(), (command, parameters))

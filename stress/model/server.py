"""The walk's site. Its tools change with `version`, and a call can be held, or lose its connection."""

import asyncio
import functools
import json
import random
from collections import Counter
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from pywebmcp import Bound, Caller, Toolset
from pywebmcp.starlette import WebMCP
from stress.model.page import HAND_WRITTEN, SLOTS

_SCRIPT = Path(__file__).with_name("tab.js").read_text()
_HEAD = (
    "<!doctype html><link rel=icon href=data:,><style>.display{display:none}.visibility{visibility:hidden}</style>"
    f"<script>{_SCRIPT}</script>"
)
_SLOT = "<section><details open><summary></summary><dialog open><div class=slot>{}</div></dialog></details></section>"
_SLOWEST_LIST = 0.03


class Server:
    """
    Attributes:
        runs: How often each call's function was entered.
        gates: A call that has one waits for it. Its value is the version that `advance` sets, if any.
        entered: Set when a call's function is entered.
        cuts_next_reply: Close the connection in place of the next call's reply.
    """

    def __init__(self, delays: random.Random, *, push: bool) -> None:
        self.version = 0
        self.pushes = push
        self.runs: Counter[int] = Counter()
        self.gates: dict[int, Future[int | None]] = {}
        self.entered: dict[int, Future[None]] = {}
        self.cuts_next_reply = False
        self._delays = delays
        self._app = Starlette(routes=[Route("/page", self._page), Route("/tag", self._one_tag)])
        self.webmcp = WebMCP(self._app, self._toolsets(), identify=lambda request: Caller("7"), push=push)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def unreliably(message: Message) -> None:
            if message["type"] == "http.response.start":
                if scope["path"] == "/webmcp/call" and self.cuts_next_reply:
                    self.cuts_next_reply = False
                    send.__self__.transport.abort()  # type: ignore[attr-defined]
                elif scope["path"] == "/webmcp/list":
                    await asyncio.sleep(self._delays.random() ** 3 * _SLOWEST_LIST)  # So that replies cross.
            await send(message)

        await self._app(scope, receive, unreliably)

    def release(self, call: int, version: int | None) -> None:
        self.gates[call].set_result(version)

    def release_all(self) -> None:
        for call, gate in self.gates.items():
            if not gate.done():
                self.release(call, None)

    async def _run(self, call: int, item: int | None = None) -> list[int | None]:
        self.runs[call] += 1
        if self.runs[call] == 1:
            self.entered[call].set_result(None)
        if call in self.gates:
            await asyncio.shield(asyncio.wrap_future(self.gates[call]))
        return [call, item]

    def _toolsets(self) -> list[Toolset]:
        async def plain(call: int) -> list[int | None]:
            return await self._run(call)

        async def bound(call: int, item: Bound[int]) -> list[int | None]:
            return await self._run(call, item)

        async def pick(call: int, choice: int = 9) -> list[int | None]:
            return await self._run(call)

        async def advance(call: int, to: int | None = None) -> list[int | None]:
            answer = await self._run(call)
            to = self.gates[call].result() if call in self.gates else to
            self.version = self.version if to is None else to
            return answer

        async def awaited_description() -> str:
            return f"Version {self.version}."

        basics = Toolset("basics", description="A tool.")
        basics.tool(plain, name="ping", read_only=True)
        basics.tool(plain, name="sometimes", enabled=lambda: self.version == 1)
        basics.tool(pick, choices={"choice": lambda: [self.version, 9]})
        basics.tool(advance)
        live: Any = functools.partial(Toolset, description=lambda: f"Version {self.version}.")
        editor, rows, always = live("editor"), live("rows"), live("always", while_hidden=True)
        awaited = live("awaited", description=awaited_description)
        cart = live("cart", client_mount=True, permission=lambda item: True)
        tray = live("tray", client_mount=True, while_hidden=True)
        editor.tool(bound, name="save")
        rows.tool(bound, name=lambda item: f"open_{item}", read_only=True)
        always.tool(plain, name="stay")
        awaited.tool(plain, name="peek", read_only=True)
        cart.tool(bound, name="buy")
        tray.tool(plain, name="carry")
        return [basics, editor, rows, always, awaited, cart, tray]

    def _tag(self, number: int, toolset: str, item: int | None) -> str:
        bound = {} if item is None else {"item": item}
        if toolset in HAND_WRITTEN:
            tag = f"<webmcp-tools toolset={toolset} bound='{json.dumps(bound)}'></webmcp-tools>"
        else:
            tag = str(self.webmcp._tools_in_template(toolset, **bound))
        return tag.replace("<webmcp-tools", f"<webmcp-tools id=m{number}")

    async def _one_tag(self, request: Request) -> HTMLResponse:
        return HTMLResponse(self._tag(*json.loads(request.query_params["mount"])))

    async def _page(self, request: Request) -> HTMLResponse:
        mounts = json.loads(request.query_params["mounts"])
        slots = (
            "".join(self._tag(number, toolset, item) for number, toolset, item, place in mounts if place == slot)
            for slot in range(SLOTS)
        )
        return HTMLResponse(_HEAD + str(self.webmcp.script(request)) + "".join(map(_SLOT.format, slots)))

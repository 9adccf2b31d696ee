"""The steps of a walk. Each acts on the browser and on the model."""

import asyncio
import itertools
import json
import random
from concurrent.futures import Future
from typing import Any
from urllib.parse import quote, unquote

from stress.model import page as model
from stress.model.page import Mount, Page
from stress.model.server import Server
from stress.model.tab import Mismatch, Tab
from stress.run import PATIENCE, Run

_MOST_MOUNTS = 9
_MOST_HELD = 3  # A browser opens only six connections to a server.
_NAMES = ("ping", "pick", "sometimes", "save", "open_1", "stay", "peek", "buy")


class Walk:
    def __init__(self, run: Run, dice: random.Random, server: Server, tab: Tab) -> None:
        self.trail: list[list[Any]] = [[]]
        self._run = run
        self._dice = dice
        self._server = server
        self._tab = tab
        self._numbers = itertools.count()
        self._page = Page({})
        self._documents: dict[str, Page] = {}
        self._runs: dict[int, int] = {}

    async def take(self, steps: int) -> None:
        weights = {
            self._change_page: 24,
            self._blink: 8,
            self._change_page_quickly: 15,
            self._change_schemas: 9,
            self._take_or_give_up_a_name: 5,
            self._call: 12,
            self._call_while_the_page_changes: 4,
            self._call_on_a_dying_connection: 3,
            self._hold_a_call: 7,
            self._end_a_held_call: 7,
            self._go_to_a_new_page: 2,
            self._go_back_or_forward: 4,
        }
        await self._go_to_a_new_page()
        await self._check()
        while len(self.trail) <= steps:
            [step] = self._dice.choices(list(weights), list(weights.values()))
            self.trail.append([step.__name__])
            if not await step():
                self.trail.pop()  # The page was in no state for it.
                continue
            self._run.counts["steps"] += 1
            self._run.counts[f"steps: {step.__name__.replace('_', ' ').strip()}"] += 1
            await self._check()

    async def _check(self) -> None:
        seen = await self._tab.do("settle", self._expected(), PATIENCE * 300)
        self._same("the browser's list is not the model's", seen["listed"], self._expected())
        self._same("an uncaught error", seen["errors"], [])
        self._same("a call was lost or ran twice", {call: self._server.runs[call] for call in self._runs}, self._runs)

    def _expected(self) -> list[Any]:
        return [[name, list(each)] for name, each in sorted(self._page.listed(self._server.version).items())]

    @staticmethod
    def _same(kind: str, found: Any, expected: Any) -> None:
        if found != expected:
            found, expected = (list(each.items()) if isinstance(each, dict) else each for each in (found, expected))
            extra, missing = ([x for x in a if x not in b] for a, b in ((found, expected), (expected, found)))
            raise Mismatch(kind, f"found {extra}, expected {missing}")

    def _note(self, *what: object) -> None:
        self.trail[-1].append(what)

    # The page.

    def _new_mount(self, slot: int) -> Mount:
        toolset = self._dice.choice(("basics", *model.TOOLSETS))
        return Mount(toolset, self._dice.choice(model.ITEMS) if toolset in model.BOUND else None, slot)

    def _any_place(self) -> tuple[int, str]:
        return self._dice.randrange(model.SLOTS), self._dice.choice(model.WAYS_TO_HIDE)

    def _toggle(self, place: tuple[int, str]) -> list[Any]:
        self._page.hidden ^= {place}
        return [*place, place in self._page.hidden]

    def _gap(self) -> str:
        return self._dice.choice(("none", "microtask", "task", "frame"))

    async def _tag(self, number: int, mount: Mount) -> str:
        self._page.mounts[number] = mount
        return await self._tab.fetch("/tag?mount=" + quote(json.dumps([number, mount.toolset, mount.item])))

    async def _one_change(self) -> list[Any]:
        """Change the model, and give the same change for the browser."""
        dice, page = self._dice, self._page
        kind = dice.choice(("add", "add", "remove", "remove", "restore", "move", "redraw", "morph", *["hide"] * 5))
        slot, number = dice.randrange(model.SLOTS), dice.choice([*page.mounts] or [-1])
        args: list[Any]
        if kind == "hide":
            shows = dice.random() < len(page.hidden) / 4
            args = self._toggle(dice.choice(sorted(page.hidden)) if shows else self._any_place())
        elif kind == "redraw":
            args = [slot]
        elif kind == "restore" and page.removed and len(page.mounts) < _MOST_MOUNTS:
            number, page.mounts[number] = page.removed.popitem()
            page.mounts[number].slot, args = slot, [number, slot]
        elif not page.mounts or (kind == "add" and len(page.mounts) < _MOST_MOUNTS):
            kind, number = "add", next(self._numbers)
            args = [slot, await self._tag(number, self._new_mount(slot))]
        elif kind == "move":
            page.mounts[number].slot, args = slot, [number, slot]
        elif kind == "morph":
            self._note("from", page.mounts[number].toolset)
            args = [number, await self._tag(number, self._new_mount(page.mounts[number].slot))]
        else:
            kind, page.removed[number], args = "remove", page.mounts.pop(number), [number]
        about = page.mounts.get(number) if kind in ("add", "restore", "move", "morph") else None
        self._note(kind, *(each for each in args if "<" not in str(each)), str(about or ""))
        return [kind, *args]

    async def _changes(self, count: int) -> list[list[Any]]:
        changes = []
        for _ in range(count):
            change, gap = await self._one_change(), self._gap()
            self._note(gap)
            changes.append([gap, *change])
        return changes

    async def _change_page(self) -> bool:
        await self._tab.do("change", [["none", *await self._one_change()]])
        return True

    async def _change_page_quickly(self) -> bool:
        await self._tab.do("change", await self._changes(self._dice.randint(2, 6)))
        return True

    async def _blink(self) -> bool:
        """Hide or show a part for a moment, in which something else changes."""
        place = self._dice.choice([*sorted(self._page.hidden), self._any_place()])
        there = [self._gap(), "hide", *self._toggle(place)]
        await self._tab.do("change", [there, *await self._changes(1), ["none", "hide", *self._toggle(place)]])
        self._note("around that", there)
        return True

    async def _change_schemas(self) -> bool:
        """Several times over, with no wait, so that the answers to the page's questions cross."""
        for _ in range(self._dice.randint(1, 3)):
            self._server.version = self._dice.choice(model.VERSIONS)
            self._note(self._server.version)
            if self._server.pushes:
                self._server.webmcp.invalidate(caller="7")
            else:
                await self._tab.do("change", [["task", "refresh"]])
        return True

    async def _take_or_give_up_a_name(self) -> bool:
        name = self._dice.choice([*sorted(self._page.taken) * 4, *_NAMES])
        self._note(name)
        if name in self._page.taken:
            await self._tab.do("giveUp", name)
        elif name not in self._page.listed(self._server.version):
            await self._tab.do("take", name, model.THEIRS)
        else:
            return False
        self._page.taken ^= {name}
        return True

    # Calls.

    def _choose_tool(self, *left_out: str) -> tuple[str, int | None] | None:
        offered = self._page.offered(self._server.version)
        names = [name for name in sorted(offered) if name not in left_out]
        name = self._dice.choice(names * 2 + ["advance"] * 3 * ("advance" in names) or [""])
        return (name, offered[name].item) if name else None

    async def _start(self, name: str, *, held: bool = False, changes: int = 0, **args: int) -> int:
        call = next(self._numbers)
        self._note(name, call, args)
        self._server.entered[call] = Future()
        if held:
            self._server.gates[call] = Future()
        self._runs[call] = 1
        self._run.counts["calls"] += 1
        await self._tab.do("start", name, {"call": call, **args}, await self._changes(changes))
        return call

    async def _outcome(self, call: int, *items: int | None) -> tuple[str, Any]:
        """`ok`, a code or a rejection's name; and the list as the agent found it on getting the answer."""
        answer = await self._tab.do("answer", call)
        if "rejected" in answer:
            return answer["rejected"], None
        result = answer["result"]
        if result.get("isError"):
            return result["structuredContent"]["code"], answer["listed"]
        if json.loads(result["content"][0]["text"]) not in [[call, item] for item in items]:
            raise Mismatch("a wrong result", f"{result} for call {call} with one of {items}")
        return "ok", answer["listed"]

    async def _expect(self, call: int, item: int | None, *outcomes: str) -> Any:
        outcome, listed = await self._outcome(call, item)
        if outcome not in outcomes:
            raise Mismatch("a call ended wrongly", f"call {call} gave {outcome}, expected one of {outcomes}")
        return listed

    async def _call(self) -> bool:
        if tool := self._choose_tool():
            args: dict[str, Any] = {"to": self._dice.choice(model.VERSIONS)} if tool[0] == "advance" else {}
            listed = await self._expect(await self._start(tool[0], **args), tool[1], "ok")
            self._same("the list was behind when the agent got its result", listed, self._expected())
        return bool(tool)

    async def _call_while_the_page_changes(self) -> bool:
        """The call may be refused, or run on either state of the page. It must say which."""
        if tool := self._choose_tool():
            call = await self._start(tool[0], changes=1)
            now = self._page.offered(self._server.version).get(tool[0])
            outcome, _ = await self._outcome(call, tool[1], now.item if now else tool[1])
            if outcome not in ("ok", "stale", "UnknownError"):
                raise Mismatch("a call ended wrongly", f"call {call} gave {outcome}")
            self._runs[call] = int(outcome == "ok")
        return bool(tool)

    async def _call_on_a_dying_connection(self) -> bool:
        if tool := self._choose_tool(*model.READ_ONLY):
            self._server.cuts_next_reply = True
            args: dict[str, Any] = {"to": self._dice.choice(model.VERSIONS)} if tool[0] == "advance" else {}
            await self._expect(await self._start(tool[0], **args), tool[1], "unknown_outcome")
        return bool(tool)

    async def _hold_a_call(self) -> bool:
        if len(self._page.running) >= _MOST_HELD or not (tool := self._choose_tool()):
            return False
        call = await self._start(tool[0], held=True)
        await self._tab.in_time(asyncio.wrap_future(self._server.entered[call]), f"call {call} reaching its function")
        self._page.running[call] = tool
        return True

    async def _end_a_held_call(self) -> bool:
        if not self._page.running:
            return False
        call = self._dice.choice([*self._page.running])
        (name, item), cancels = self._page.running.pop(call), self._dice.random() < 0.4
        version = self._dice.choice(model.VERSIONS)
        self._note(name, call, "cancel" if cancels else f"{self._server.version} to {version}")
        if cancels:
            self._run.counts["calls cancelled"] += 1
            await self._tab.do("cancel", call)
            await self._expect(call, item, "AbortError")
            self._server.release(call, None)
        else:
            self._server.release(call, version)
            await self._expect(call, item, "ok")
        return True

    # History.

    async def _leave(self) -> None:
        if self._documents and self._dice.random() < 0.3:
            await self._tab.do("barFromCache")
        self._server.version = self._dice.choice(model.VERSIONS)

    async def _arrive(self, document: str, address: str) -> None:
        self._server.release_all()
        if document in self._documents:
            self._note("restored")
            self._run.counts["pages restored from the back/forward cache"] += 1
            self._page = self._documents[document]
            while self._page.running:
                call, (_, item) = self._page.running.popitem()
                await self._expect(call, item, "ok", "unknown_outcome", "internal")
                self._run.counts["calls that outlived a navigation"] += 1
        else:
            mounts = json.loads(unquote(address.partition("=")[2]))
            self._page = self._documents[document] = Page({number: Mount(*mount) for number, *mount in mounts})

    async def _go_to_a_new_page(self) -> bool:
        await self._leave()
        mounts = [self._new_mount(self._dice.randrange(model.SLOTS)) for _ in range(self._dice.randint(1, 6))]
        written = [[next(self._numbers), each.toolset, each.item, each.slot] for each in mounts]
        path = "/page?mounts=" + quote(json.dumps(written))
        await self._arrive(await self._tab.visit(path), path)
        return True

    async def _go_back_or_forward(self) -> bool:
        if entries := await self._tab.neighbours():
            entry = self._dice.choice(entries)
            await self._leave()
            await self._arrive(await self._tab.travel(entry), entry["url"])
        return bool(entries)

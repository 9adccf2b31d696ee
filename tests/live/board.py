"""The app that every live host runs for the contract suite, with no framework in it.

A host's app keeps one `Board` for each session, and:

- calls `declare_main(tool, mount, module)` in a component that stays, and `declare_panel(tool)` in one that exists
  only while `is_open`. It may call either again on a redraw, as the framework's own users would.
- shows each of `lines()` as text, and keeps them current in the framework's own way.
- shows a button for each of `buttons`, or awaits the one in `async_buttons` where handlers run on an event loop.
- passes `redraw`, which is called whenever the board changes, if the framework has to be told.
"""

import asyncio
from typing import Literal

from pywebmcp import Bound, Caller, Confirm, ToolError, Toolset

shelf = Toolset("shelf")


@shelf.tool(read_only=True)
def shelf_name(name: Bound[str]) -> str:
    """Say which shelf this is."""
    return name


class Board:
    def __init__(self, redraw=lambda: None):
        self.redraw = redraw
        self.count, self.is_open, self.is_locked, self.note, self.stalls = 0, True, False, "none", 0
        self.panels_drawn, self.heard = 0, []
        self.add = self.wipe = self.secret = self.group = None
        self.buttons = {
            "Add one": lambda: self.set(count=self.count + 1),
            "Toggle panel": lambda: self.set(is_open=not self.is_open),
            "Toggle lock": lambda: self.set(is_locked=not self.is_locked),
            "Run add": lambda: self.set(note=f"gave {self.add.execute(5)!r}"),
            "Run guarded": self.run_guarded,
            "Reset": lambda: (self.add.reset(), self.redraw()),
        }
        self.async_buttons = {"Run add": self.arun_add}

    def set(self, **values):
        vars(self).update(values)
        self.redraw()

    def lines(self):
        lines = [f"Count: {self.count}", f"Note: {self.note}"]
        if self.add is not None:
            state = self.add.state
            lines.append(f"Registered: {state.is_registered} and {self.group.state.is_registered}")
            lines.append(f"Runs: {state.execution_count} last {state.last_result} error {state.error}")
        return lines

    async def arun_add(self):
        self.set(note=f"gave {await self.add.aexecute(5)!r}")

    def run_guarded(self):
        refused = 0
        for each in (self.wipe, self.secret):
            try:
                each.execute()
            except ToolError:
                refused += 1
        self.set(note=f"refused {refused}")

    def declare_main(self, tool, mount, module):
        @tool(enabled=lambda: not self.is_locked)
        def add(amount: int = 1) -> int:
            """Add to the count."""
            if amount < 0:
                raise ToolError("Only upwards.")
            self.set(count=self.count + amount)
            return self.count

        @tool(read_only=True)
        async def total(of: Literal["count", "stalls"] = "count") -> int:
            """Read a total."""
            return getattr(self, of)

        @tool(confirm="Wipe the count?")
        def wipe() -> str:
            """Set the count to nothing."""
            self.set(count=0)
            return "Wiped."

        @tool(permission=lambda: False)
        def secret() -> None:
            """Nobody may use this."""
            self.set(count=-1)

        @tool(read_only=True)
        async def stall() -> None:
            """Wait until cancelled."""
            self.set(stalls=self.stalls + 1)
            await asyncio.Event().wait()

        with module.override(on_result=lambda event: self.heard.append(event.name)):

            @tool(confirm=Confirm("Refund?", by=lambda caller: caller.id == "manager"))
            def refund() -> list[str]:
                """Refund, and name the calls that the overriding hook has heard of."""
                return self.heard

        @tool
        async def be_manager() -> None:
            """Stand in for a manager's own page."""
            for request in await module.approvals.apending(Caller("manager")):
                await module.approvals.aapprove(request.id, by=Caller("manager"))

        self.add, self.wipe, self.secret, self.group = add, wipe, secret, mount(shelf, name="top")

    def declare_panel(self, tool):
        self.panels_drawn += 1
        drawing = self.panels_drawn

        @tool(read_only=True)
        def is_newest() -> bool:
            """Say whether this is the panel's latest closure."""
            return drawing == self.panels_drawn

        @tool
        def close_panel() -> str:
            """Close this panel."""
            self.set(is_open=False)
            return "Closed."

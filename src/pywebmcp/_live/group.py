"""A toolset that is mounted in one session."""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from pywebmcp._core.call import Call
from pywebmcp._core.caller import Caller, as_caller
from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.encoding import for_browser
from pywebmcp._core.flow import NO_KEYWORDS, Flow
from pywebmcp._core.listing import NO_TOOLS, ToolList, list_tools, note_fault
from pywebmcp._core.mounts import Catalog, Mount
from pywebmcp._core.page import Page
from pywebmcp._core.pipeline import run_call
from pywebmcp._core.results import Result
from pywebmcp._core.toolset import Toolset
from pywebmcp._live.host import Configuration
from pywebmcp._live.state import GroupState, ToolState

if TYPE_CHECKING:
    from pywebmcp._live.session import LiveSession


class LiveGroup:
    """What `mount` gives.

    Attributes:
        state: The group's state, and each tool's.
    """

    is_closure = False
    offered_to: tuple[str, str | None] | None = None  # The latest caller and tenant.
    _version = 0
    _shown: object = None
    _listed_for: Mount | None = None

    def __init__(self, session: LiveSession, toolset: Toolset, bound: Mapping[str, Any]) -> None:
        self.session = session
        self.token = f"live:{session.id}:{secrets.token_hex(6)}"
        self.state = GroupState(is_supported=session.is_supported)
        self.listed: ToolList = NO_TOOLS
        self._running: Counter[str] = Counter()
        self._built_from: tuple[Any, ...] = ()
        self.replace(toolset, bound)

    def replace(self, toolset: Toolset, bound: Mapping[str, Any]) -> None:
        """Stand for this toolset and these values from now on, in the same place and with the same state."""
        configuration = self.session.host.configuration
        if (toolset, configuration, len(toolset.tools)) != self._built_from:
            self._catalog = Catalog([toolset], configuration.settings)
        elif not bound and self.mount.written == "{}":
            return
        self.mount: Mount = self._catalog.bind(toolset, bound)
        self._built_from = toolset, configuration, len(toolset.tools)
        self.toolset = toolset
        self.configuration: Configuration = configuration
        old = self.state.by_name
        self.state.by_name = {key: old.get(key) or ToolState(self.session.is_supported) for key in toolset.tools}

    def execute(self, name: str, args: Mapping[str, Any] | None = None, /) -> Any:
        """Run a tool as the agent would, though it be disabled. Gives its own result, and raises if it fails."""
        return self.session.run(self._execute(name, args or {}, Cancellation()))

    async def aexecute(self, name: str, args: Mapping[str, Any] | None = None, /) -> Any:
        cancellation = Cancellation()
        return await self.session.arun(self._execute(name, args or {}, cancellation), cancellation)

    def reset(self) -> None:
        """Clear each tool's last result, error and count. Running calls go on."""
        for each in self.state.by_name.values():
            each.reset()
        self.session.changed()

    def unmount(self) -> None:
        """Withdraw the tools now. A call that is running still gets its result."""
        self.session.remove(self)

    @property
    def snapshot(self) -> dict[str, Any]:
        """What the page's element needs."""
        return {
            "token": self.token,
            "toolset": self.toolset.name,
            # Two closures of one name are two different tools, however alike they look.
            "bound": self.token if self.is_closure else self.mount.written,
            "whileHidden": self.toolset.while_hidden,
            "tools": self.listed.json,
            "rev": self.listed.revision,
            "version": self._version,
        }

    @property
    def identity(self) -> tuple[str, str, bool]:
        """Equal for a mount and the one that a redraw puts in its place."""
        return self.toolset.name, self.mount.written, self.is_closure

    @property
    def follows_state(self) -> bool:
        """Whether its list could change with no new declaration."""
        layout = self.mount.layout
        return bool(layout.live or layout.permission or self.configuration.identify)

    def relist(self) -> Flow[bool]:
        """Ask the options again. Whether the list has changed."""
        if self._listed_for is self.mount and not self.follows_state:
            return False
        ctx, mount = Context(self.session.request, Page(), Cancellation()), self.mount
        try:
            ctx.caller = yield from self._identify()
            listed = yield from list_tools(self.mount, ctx, self.configuration.settings)
        except Exception as error:
            note_fault(error, f"Listing toolset {self.toolset.name!r}", self.configuration.settings)
            listed = NO_TOOLS
        shown = listed, self.mount.written, self.toolset.name, self.toolset.while_hidden
        changed, self.listed, self._shown = shown != self._shown, listed, shown
        self._version += changed
        self._listed_for = mount
        return changed

    def call(self, call: Call, ctx: Context) -> Flow[Result]:
        """One call through the pipeline, with the tool's state kept in step."""
        state, key = self.state.by_name.get(call.key, ToolState()), call.key
        self._running[key] += 1
        state.is_executing = True
        self.session.changed()
        try:
            result = yield from run_call(self._admit(call, ctx), call, ctx, self.configuration.settings)
        finally:
            self._running[key] -= 1
            state.is_executing = self._running[key] > 0
            self._running += Counter()  # Drops the names that have no call left.
        if not ctx.cancelled and call.dialog is None:
            state.error = call.error
            if call.error is None:
                state.last_result, state.execution_count = call.value, state.execution_count + 1
        self.session.changed()
        return result

    def take_status(self, is_supported: bool, tools: Mapping[str, Any]) -> None:
        """What the page says of this mount's tools, by the names that it registered."""
        keys = {each["name"]: each.get("key", each["name"]) for each in from_json(self.listed.json)}
        by_key = {keys[name]: each for name, each in tools.items() if name in keys}
        for key, state in self.state.by_name.items():
            registered, error = by_key.get(key, (False, None))
            state.is_supported, state.is_registered = is_supported, registered is True
            state.registration_error = None if error is None else str(error)
        offered = [self.state.by_name[key] for key in keys.values() if key in self.state.by_name]
        self.state.is_supported = is_supported
        self.state.is_registered = is_supported and all(each.is_registered for each in offered)
        self.state.registration_error = next(filter(None, (each.registration_error for each in offered)), None)

    def _admit(self, call: Call, ctx: Context) -> Flow[Mount]:
        call.mount = self.mount
        ctx.caller = yield from self._identify()
        return self.mount

    def _identify(self) -> Flow[Caller | None]:
        """With no `identify`, the session is its own guard, and so its own caller."""
        identify = self.configuration.identify
        caller = self.session.caller if identify is None else (yield identify, (self.session.request,), NO_KEYWORDS)
        seen = self.mount.admit(as_caller(caller))
        self.offered_to = None if seen is None else (seen.id, seen.tenant)
        return seen

    def _execute(self, name: str, args: Mapping[str, Any], cancellation: Cancellation) -> Flow[Any]:
        offer = self.mount.layout.offers.get(name)
        if offer is None:
            raise KeyError(f"Toolset {self.toolset.name!r} has no tool {name!r}.")
        parameters = offer.tool.signature.parameters
        sent = for_browser(
            {parameters[each].alias if each in parameters else each: value for each, value in args.items()}
        )
        call, ctx = Call(), Context(self.session.request, Page(), cancellation)
        call.key, call.id, call.is_direct = name, secrets.token_hex(16), True
        call.page_values = {each: [sent.pop(each)] for each in offer.arguments.selectors if each in sent}
        call.args = sent
        yield from self.call(call, ctx)
        if call.returned and ctx.page.effects:
            self.session.send({"op": "effects", "token": self.token, "effects": ctx.page.effects})
        yield from self.session.refresh()
        if call.error is not None:
            raise call.error
        return call.value

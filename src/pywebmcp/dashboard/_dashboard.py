"""Data and state, and the changes to them."""

import contextlib
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Unpack

from pywebmcp._core.caller import Caller
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Function
from pywebmcp._core.log import log_fault
from pywebmcp._core.options import Live, SharedOptions, ToolOptions
from pywebmcp._core.problems import MOST_PROBLEMS
from pywebmcp._core.toolset import Toolset
from pywebmcp.dashboard._data import Data
from pywebmcp.dashboard._keeping import Keeper, Load, Lock, Save
from pywebmcp.dashboard._limits import QueryLimits
from pywebmcp.dashboard._soundness import new_problems
from pywebmcp.dashboard._sql import invalid
from pywebmcp.dashboard._state import State
from pywebmcp.dashboard._toolsets import build_toolset
from pywebmcp.dashboard._view import View
from pywebmcp.dashboard._viewers import Viewers


class Change(NamedTuple):
    """The state after a change, and who edited it. `caller` is `None` when the app set the state or the data."""

    state: State
    caller: Caller | None


class _Family:
    """A dashboard and its copies, which have one set of data."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.members: weakref.WeakSet[Dashboard] = weakref.WeakSet()
        self.lock = threading.Lock()  # For the weak sets.


class Dashboard:
    """Tables, and pages of widgets over them, for an agent to read, query and perhaps edit.

    Args:
        tables: By name: a pandas, Polars or Arrow table, a Parquet path, a `Database`'s table, or a `Table` of one.
        state: What a viewer sees until they edit it. By default, one empty page.
        shared: Every viewer edits `state` itself. By default, each caller's edits are theirs alone.
        load: Gives a caller's saved state, as a `State` or its JSON, or `None`. By default edits are kept in memory.
        save: Given the caller and their new state.
        lock: Gives a context manager that is held from a caller's load to their save. By default, a thread lock.
        limits: What a query may cost.
    """

    def __init__(
        self,
        tables: Mapping[str, Any],
        *,
        state: State | None = None,
        shared: bool = False,
        load: Load | None = None,
        save: Save | None = None,
        lock: Lock | None = None,
        limits: QueryLimits | None = None,
    ) -> None:
        keeper = Keeper(load, save, lock)
        if shared and not keeper.is_in_memory:
            raise SetupError("shared=True keeps the state in memory. To share a saved one, load it for every caller.")
        self._start(_Family(Data(tables, limits or QueryLimits())), State(), keeper, shared)
        if state is not None:
            self.state = state

    def _start(self, family: _Family, state: State, keeper: Keeper, shared: bool) -> None:
        self._family, self._state, self._keeper, self._is_shared = family, state, keeper, shared
        self._listeners: list[Callable[[Change], object]] = []
        self._toolsets: weakref.WeakSet[Toolset] = weakref.WeakSet()
        with family.lock:
            family.members.add(self)

    @property
    def state(self) -> State:
        """What viewers with no edits of their own see. Setting one that does not fit the data raises `SetupError`."""
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        state = _validated(state)
        fields = self._family.data.fields_with(state.calculated_fields)
        if problems := new_problems(None, state, fields, fields):
            raise SetupError("\n".join(problems))
        with self._keeper.editing(None) if self._is_shared else contextlib.nullcontext():
            self._state = state
        self._announce(Change(state, None))

    def set_data(self, tables: Mapping[str, Any]) -> None:
        """Replace all the tables, here and in every copy. A widget whose fields have gone says so."""
        family = self._family
        family.data = Data(tables, family.data.limits)
        with family.lock:
            members = list(family.members)
        for each in members:
            each._announce(Change(each.state, None))

    def copy(self) -> "Dashboard":
        """A dashboard for one tab of a live host: the same data, and a `state` of its own that its tools edit."""
        copy = object.__new__(type(self))
        copy._start(self._family, self._state, Keeper(), True)
        return copy

    def view(self, caller: Caller | None = None) -> View:
        """The dashboard as this caller sees it now."""
        return View(self._family.data, self._keeper.load(caller) or self._state, caller)

    def edit(self, change: Callable[[State], State], caller: Caller | None = None) -> State:
        """Change a caller's state as their agent would. Raises `ToolError` if the result does not fit the data."""
        if caller is None and self._keeper.is_in_memory and not self._is_shared:
            raise SetupError("Each caller's edits are their own, so say whose: edit(change, caller). Or set `state`.")
        with self._keeper.editing(caller):
            before = self.view(caller)
            state = _validated(change(before.state))
            fields = self._family.data.fields_with(state.calculated_fields)
            if problems := new_problems(before.state, state, before.fields, fields):
                raise invalid("\n".join(["Nothing was changed, as it would leave:", *problems[:MOST_PROBLEMS]]))
            if self._is_shared:
                self._state = state
            else:
                self._keeper.save(caller, state)
        self._announce(Change(state, caller))
        return state

    def watch(self, listener: Callable[[Change], object]) -> Callable[[], None]:
        """Call `listener` after each change to a state or the data, where it was made. Gives a function to stop."""
        if Function(listener).is_async:
            raise SetupError("watch takes a plain function. Have that start a task.")
        self._listeners.append(listener)

        def stop() -> None:
            with contextlib.suppress(ValueError):
                self._listeners.remove(listener)

        return stop

    def toolset(
        self,
        name: str = "dashboard",
        *,
        writable: Live[bool] = False,
        edits: SharedOptions | None = None,
        tools: Mapping[str, ToolOptions] | None = None,
        client_mount: bool = False,
        while_hidden: bool = False,
        **defaults: Unpack[SharedOptions],
    ) -> Toolset:
        """The four reading tools.

        Args:
            writable: Add the editing tools. A function says whether they are on offer now.
            edits: Options for every editing tool, such as a `permission`.
            tools: Options for single tools, by name, such as a `confirm`.
            **defaults: As for any `Toolset`.
        """
        toolset = Toolset(name, client_mount=client_mount, while_hidden=while_hidden, **defaults)
        return self._offer(build_toolset(toolset, self._viewers(), tools or {}, writable=writable, edits=edits or {}))

    def data_toolset(
        self,
        name: str = "data",
        *,
        tools: Mapping[str, ToolOptions] | None = None,
        client_mount: bool = False,
        while_hidden: bool = False,
        **defaults: Unpack[SharedOptions],
    ) -> Toolset:
        """Only `view_schema` and `execute_query`, for an app that has widgets of its own."""
        toolset = Toolset(name, client_mount=client_mount, while_hidden=while_hidden, **defaults)
        return self._offer(build_toolset(toolset, self._viewers(), tools or {}, has_pages=False))

    def _viewers(self) -> Viewers:
        in_memory = self._keeper.is_in_memory
        return Viewers(self.view, self.edit, is_in_memory=in_memory, needs_caller=in_memory and not self._is_shared)

    def _offer(self, toolset: Toolset) -> Toolset:
        with self._family.lock:
            self._toolsets.add(toolset)
        return toolset

    def _announce(self, change: Change) -> None:
        caller = None if self._is_shared else change.caller
        with self._family.lock:
            hosts = [(announcer, toolset) for toolset in self._toolsets for announcer in toolset.announcers]
        for announcer, toolset in hosts:
            # The app's own storage may give one state to a whole tenant.
            announcer.announce(
                caller if self._keeper.is_in_memory else None, caller.tenant if caller else None, toolset
            )
        for listener in self._listeners.copy():
            try:
                listener(change)
            except Exception as error:
                log_fault("A dashboard's listener", error)


def _validated(state: State) -> State:
    """Again, since pydantic's own `model_copy` checks nothing."""
    if not isinstance(state, State):
        raise SetupError(f"A State is needed, not {type(state).__name__}. State.model_validate reads plain data.")
    return State.model_validate(state.model_dump(warnings=False))

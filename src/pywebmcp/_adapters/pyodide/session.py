"""The document's session. Messages cross to JavaScript as JSON text, in plain function calls."""

import asyncio
import contextvars
import functools
import secrets
import sys
from collections.abc import Callable, Coroutine, Mapping, Sequence
from importlib import import_module
from typing import Any, ParamSpec, TypeVar

from pydantic_core import to_json

from pywebmcp._adapters.pyodide.place import Place, Scope, current_place
from pywebmcp._adapters.pyodide.waiting import wait
from pywebmcp._core.context import Cancellation
from pywebmcp._core.drivers import run_sync
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Flow
from pywebmcp._core.log import log_fault
from pywebmcp._core.threads import inline
from pywebmcp._core.tool import declared_name
from pywebmcp._core.toolset import Toolset
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.host import LiveHost
from pywebmcp._live.registered import RegisteredTools
from pywebmcp._live.script import live_script
from pywebmcp._live.session import LiveSession
from pywebmcp._live.tool import LiveTool

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")


class PageSession(LiveSession):
    def __init__(self, host: LiveHost) -> None:
        if sys.platform != "emscripten" or not hasattr(import_module("js"), "document"):
            raise SetupError("pywebmcp.pyodide needs Pyodide, on a page's main thread. A worker has no document.")
        super().__init__(host, lambda text: self._page.receive(text), offload=inline, on_change=self._announce_soon)
        self.tasks: set[asyncio.Task[None]] = set()  # The event loop holds tasks only weakly.
        self._closures: dict[tuple[object, ...], LiveTool[Any, Any]] = {}
        self._endings: dict[str, tuple[Callable[[], object], Scope | None]] = {}
        self._listeners: dict[str, Callable[[], object]] = {}
        self._will_announce: bool = False
        connect = import_module("pyodide.code").run_js(live_script("_adapters/pyodide/page.js"))
        # These three last as long as the page, and no tool has a proxy of its own to leak.
        proxies = map(import_module("pyodide.ffi").create_proxy, (self._hear, self.refresh_now, self.end))
        self._page: Any = connect(to_json(self.page_settings).decode(), *proxies)

    def add_tool(self, function: Callable[P, R], options: Mapping[str, Any], *, while_hidden: bool) -> LiveTool[P, R]:
        """A closure takes over from the one of its name that was declared in the same place."""
        place = _open_place()
        slot = place.scope, self._page.identify(place.element), declared_name(function, options)
        tool = self.declare(function, options, while_hidden=while_hidden, replacing=self._closures.get(slot))
        self._closures[slot] = tool
        self._show(tool.group, lambda: self._closures.pop(slot, None))
        return tool

    def add_group(self, toolset: Toolset, bound: Mapping[str, Any]) -> LiveGroup:
        _open_place()
        group = self.mount(toolset, bound)
        self._show(group, lambda: None)
        return group

    def listen(self, callback: Callable[[], object]) -> Callable[[], None]:
        key = secrets.token_hex(8)
        self.tie(key, lambda: self._listeners.pop(key))
        self._listeners[key] = callback
        return functools.partial(self.end, key)

    def watch(self, from_origins: Sequence[str], on_change: Callable[[], object]) -> RegisteredTools:
        _open_place()
        watcher = RegisteredTools(self, from_origins=from_origins, on_change=on_change)
        self.tie(secrets.token_hex(8), watcher.close)
        return watcher

    def tie(self, key: str, ending: Callable[[], object], snapshot: dict[str, Any] | None = None) -> None:
        """Have `ending` called when the current scope ends or the current element goes."""
        place = _open_place()
        self._page.place(key, place.element, to_json(snapshot).decode())
        self._endings[key] = ending, place.scope
        if place.scope is not None:
            place.scope.endings[key] = functools.partial(self.end, key)

    def end(self, key: str) -> None:
        if key in self._endings:
            ending, scope = self._endings.pop(key)
            if scope is not None:
                scope.endings.pop(key, None)
            self._page.drop(key)
            ending()

    def remove(self, group: LiveGroup, *, tell_page: bool = True) -> None:
        super().remove(group, tell_page=False)
        self.end(group.token)

    def refresh_now(self) -> None:
        self._start(self.arun(self.refresh()))

    def run(self, flow: Flow[T]) -> T:
        try:
            return run_sync(flow, wait)
        finally:
            self._page.refreshSoon()  # An async option may have had no way to be awaited.

    def _show(self, group: LiveGroup, forget: Callable[[], object]) -> None:
        def ending() -> None:
            forget()
            self.remove(group)

        try:
            self.tie(group.token, ending, group.snapshot)
        except Exception:
            ending()
            raise
        # At once, so that a redrawn component's tools are back before the page notices that they went.
        self._start(self.arun(self._list(group)))

    def _list(self, group: LiveGroup) -> Flow[None]:
        if (yield from group.relist()):
            self.send({"op": "tools", "mounts": [group.snapshot]})

    def _hear(self, text: str) -> None:
        if message := self.take(text):
            cancellation = Cancellation()
            self._start(self.arun(self.answer(message, cancellation), cancellation))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        """Eagerly, as each turn of Pyodide's loop is a turn of the browser's. It inherits no scope."""
        eager: dict[str, Any] = {"eager_start": True}
        task = asyncio.Task(work, loop=asyncio.get_event_loop(), context=contextvars.Context(), **eager)
        if not task.done():
            self.tasks.add(task)
            task.add_done_callback(self.tasks.discard)

    def _announce_soon(self) -> None:
        if self._listeners and not self._will_announce:
            self._will_announce = True
            asyncio.get_event_loop().call_soon(self._announce, context=contextvars.Context())

    def _announce(self) -> None:
        self._will_announce = False
        for key, listener in list(self._listeners.items()):
            try:
                if key in self._listeners:
                    listener()
            except Exception as error:
                log_fault("An on_change callback", error)


def _open_place() -> Place:
    place = current_place.get()
    if place.scope is not None and place.scope.is_closed:
        raise SetupError("This task was started in a scope that has ended. Give it a `with scope()` of its own.")
    return place

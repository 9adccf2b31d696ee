"""One NiceGUI client's session."""

import asyncio
import contextlib
import contextvars
from typing import Any, NamedTuple

from nicegui import Client, app, background_tasks, ui
from nicegui.events import GenericEventArguments

from pywebmcp._adapters.nicegui.elements import Carrier, Lifetime, Shown
from pywebmcp._adapters.nicegui.running import InsideTab
from pywebmcp._core.context import Cancellation
from pywebmcp._core.drivers import WouldAwait, refuse_to_wait, run_sync
from pywebmcp._core.listing import NO_TOOLS
from pywebmcp._core.threads import inline
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.host import LiveHost
from pywebmcp._live.session import LiveSession

host = LiveHost(InsideTab())

_DEFAULT_INTERVAL = 0.1

_tabs: dict[str, "Tab"] = {}


class _Place(NamedTuple):
    shown: Shown
    lifetime: Lifetime | None


def current_tab() -> "Tab":
    client = ui.context.client
    if client.id not in _tabs:
        _tabs[client.id] = Tab(client)
    return _tabs[client.id]


class Tab(LiveSession):
    def __init__(self, client: Client) -> None:
        super().__init__(host, self._carry, request=client, offload=inline)
        self._client = client
        self._places: dict[str, _Place] = {}
        self._page_wide: dict[object, LiveGroup] = {}
        self._calls: set[Cancellation] = set()
        self._pieces: list[str] = []
        self._following: asyncio.Task[None] | None = None
        self._variables = contextvars.copy_context()  # `app.storage.user` finds its request through one.
        # Outside the page's content, so that it outlives a tool which clears everything.
        with client.layout:
            self._hub = Carrier().on("piece", self._take_piece)
        self._hub.props["settings"] = self.page_settings
        client.on_connect(self._connected)
        client.on_disconnect(self._disconnected)
        client.on_delete(self.close)
        if client.has_socket_connection:
            self._connected()

    def place(self, group: LiveGroup, *, page_wide: bool) -> None:
        """Tie a group to the current slot, or to the page."""
        if page_wide:
            if (earlier := self._page_wide.get(group.identity)) is not None:
                self.remove(earlier, tell_page=False)
            self._page_wide[group.identity] = group
        lifetime = None if page_wide else Lifetime(lambda: self._ended(group))
        # A closed dialog or an unselected tab panel has nothing in the document, not even hidden.
        with self._hub if lifetime is None or group.toolset.while_hidden else lifetime:
            self._places[group.token] = _Place(Shown(lambda: self._snapshot(group)), lifetime)

    def remove(self, group: LiveGroup, *, tell_page: bool = True) -> None:
        super().remove(group, tell_page=tell_page)
        if self._page_wide.get(group.identity) is group:
            del self._page_wide[group.identity]
        if place := self._places.pop(group.token, None):
            place.shown.delete()
            if place.lifetime is not None:
                place.lifetime.delete()

    def send(self, message: dict[str, Any]) -> None:
        if message["op"] == "tools":
            # Vue builds a dialog's content afresh from its props each time that it opens.
            for snapshot in message["mounts"]:
                if place := self._places.get(snapshot["token"]):
                    place.shown.update()
        super().send(message)

    def close(self) -> None:
        self._stop()
        self._places.clear()
        self._page_wide.clear()
        _tabs.pop(self._client.id, None)
        super().close()

    def _ended(self, group: LiveGroup) -> None:
        place = self._places.pop(group.token, None)
        self.remove(group, tell_page=False)
        if place is not None and place.shown in self._hub.default_slot.children:
            place.shown.delete()

    def _snapshot(self, group: LiveGroup) -> dict[str, Any]:
        # Options may read `app.storage.tab`, which needs the connection. Async ones are left to `_follow`.
        if self._client.has_socket_connection and not group.snapshot["version"]:
            with self._client, contextlib.suppress(WouldAwait):
                self._variables.copy().run(run_sync, group.relist(), refuse_to_wait)
        return group.snapshot

    def _carry(self, text: str) -> None:
        # Progress may come from a thread. Waiting a turn also puts a result behind the redraw that its tool asked for.
        if self._following is not None:
            self._following.get_loop().call_soon_threadsafe(self._deliver, text)
        else:
            self._deliver(text)

    def _deliver(self, text: str) -> None:
        if not self._hub.is_deleted:
            self._hub.run_method("receive", text)

    def _take_piece(self, event: GenericEventArguments) -> None:
        index, count, piece = event.args
        del self._pieces[index:]
        # Past this the session refuses the message, so the rest need not be kept.
        if sum(map(len, self._pieces)) <= 2 * host.configuration.settings.limits.call_bytes:
            self._pieces.append(piece)
        if index + 1 < count:
            return
        text, self._pieces = "".join(self._pieces), []
        with self._client:
            message = self.take(text)
        if message is not None:
            cancellation = Cancellation()
            self._calls.add(cancellation)
            background_tasks.create(self._answer(message, cancellation), name="pywebmcp call")

    async def _answer(self, message: dict[str, Any], cancellation: Cancellation) -> None:
        try:
            with self._client:
                await self.arun(self.answer(message, cancellation), cancellation)
        finally:
            self._calls.discard(cancellation)

    async def _follow(self) -> None:
        """Plain Python state announces no change, so NiceGUI's own bindings look this often too."""
        while True:
            if any(group.follows_state or group.listed is NO_TOOLS for group in self.groups.values()):
                with self._client:
                    await self.arun(self.refresh())
            await asyncio.sleep(app.config.binding_refresh_interval or _DEFAULT_INTERVAL)

    def _connected(self) -> None:
        if self._following is None:
            self._following = background_tasks.create(self._follow(), name="pywebmcp options")

    def _disconnected(self) -> None:
        if not self._client.has_socket_connection:  # An old socket may be reaped after its successor has opened.
            self._stop()

    def _stop(self) -> None:
        if self._following is not None:
            self._following.cancel()
            self._following = None
        for cancellation in list(self._calls):
            cancellation.request()
        for watcher in list(self.watchers.values()):
            watcher.interrupt()

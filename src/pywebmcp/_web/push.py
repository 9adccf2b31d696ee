"""Tells open tabs that their tools may have changed. A notice carries no list: each tab then asks for its own."""

import asyncio
import contextlib
import contextvars
import random
import weakref
from collections.abc import AsyncGenerator, Iterable
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from pywebmcp._core.caller import Caller, Id
from pywebmcp._core.log import logger
from pywebmcp._core.store import EVERYONE, Store, StoreError
from pywebmcp._core.threads import in_thread
from pywebmcp._core.toolset import Toolset

_LOOK_EVERY = 0.1
_POLL_AFTER_MS = 2000
# A stream ends in time to stay under a proxy's idle limit, to let a server stop, and to check its caller again.
_STREAM_SECONDS = 35, 55


class Audience(NamedTuple):
    caller: str | None
    tenants: frozenset[str | None]

    @classmethod
    def of(cls, caller: Caller | None) -> "Audience":
        return cls(None, frozenset()) if caller is None else cls(caller.id, frozenset({caller.tenant, *caller.tenants}))

    def toolsets_in(self, notices: Iterable[dict[str, str]]) -> set[str]:
        """The toolsets that these notices touch for this audience, with `*` for all."""
        return {
            notice.get("toolset", "*")
            for notice in notices
            if notice.get("caller", self.caller) == self.caller
            and ("tenant" not in notice or notice["tenant"] in self.tenants)
        }


class Push:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._hubs: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Hub] = weakref.WeakKeyDictionary()

    def announce(self, caller: Caller | Id | None, tenant: Id | None, toolset: Toolset | str | None) -> None:
        about = {
            "caller": getattr(caller, "id", caller),
            "tenant": tenant,
            "toolset": getattr(toolset, "name", toolset),
        }
        try:
            self._store.announce(to_json({name: str(each) for name, each in about.items() if each is not None}))
        except StoreError as error:
            # Calls are checked regardless, and every tab refreshes once the store is back.
            logger.error("Open tabs were not told of a change. Check the `store` setting. %s", error)

    def poll(self, audience: Audience, after: str | None) -> bytes:
        """What has happened, at once, for a server that cannot afford to wait. This may block."""
        cursor, notices = self._store.notices(after)
        return b"retry: %d\n%b" % (_POLL_AFTER_MS, _event(cursor, audience.toolsets_in(map(from_json, notices))))

    async def stream(self, audience: Audience, after: str | None) -> AsyncGenerator[bytes, None]:
        loop = asyncio.get_running_loop()
        hub = self._hubs.get(loop) or self._hubs.setdefault(loop, _Hub(self._store))
        listener = _Listener(audience)
        timer = loop.call_later(random.uniform(*_STREAM_SECONDS), listener.end)
        try:
            # First listen, then catch up, so that no notice falls between the two.
            await hub.join(listener)
            try:
                cursor, notices = await in_thread(self._store.notices, after)
            except StoreError:
                cursor, notices = "", [EVERYONE]
            yield _event(cursor, audience.toolsets_in(map(from_json, notices)))
            while not listener.ended:
                await listener.woken
                listener.woken = loop.create_future()
                toolsets, listener.toolsets = listener.toolsets, set()
                yield _event(hub.cursor or "", toolsets)
        finally:
            timer.cancel()
            hub.leave(listener)


def _event(cursor: str, toolsets: set[str]) -> bytes:
    return b"id: %b\ndata: %b\n\n" % (cursor.encode(), to_json(sorted(toolsets)))


class _Listener:
    __slots__ = ("audience", "ended", "toolsets", "woken")

    def __init__(self, audience: Audience) -> None:
        self.audience = audience
        self.toolsets: set[str] = set()
        self.ended = False
        self.woken: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def tell(self, toolsets: set[str]) -> None:
        self.toolsets |= toolsets
        if (self.toolsets or self.ended) and not self.woken.done():
            self.woken.set_result(None)

    def end(self) -> None:
        self.ended = True
        self.tell(set())


class _Hub:
    """Reads the store once for all of a worker's streams, and only while there are any."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._listeners: set[_Listener] = set()
        self._task: asyncio.Task[None] | None = None
        self._has_looked: asyncio.Event | None = None
        self.cursor: str | None = None

    async def join(self, listener: _Listener) -> None:
        self._listeners.add(listener)
        if self._has_looked is None:
            self._has_looked = asyncio.Event()
            self._task = asyncio.create_task(self._watch(self._has_looked), context=contextvars.Context())
        await self._has_looked.wait()

    def leave(self, listener: _Listener) -> None:
        self._listeners.discard(listener)
        if not self._listeners and self._task is not None:
            self._task.cancel()
            self._task = self._has_looked = self.cursor = None

    async def _watch(self, has_looked: asyncio.Event) -> None:
        with contextlib.suppress(StoreError):
            self.cursor, _ = await in_thread(self._store.notices, None)
        has_looked.set()
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            try:
                self.cursor, notices = await in_thread(self._store.notices, self.cursor)
            except StoreError:
                self.cursor = None  # Once the store is back, that reads as a notice to everyone.
            else:
                self._deliver([from_json(each) for each in set(notices)])

    def _deliver(self, notices: list[dict[str, Any]]) -> None:
        by_caller: dict[str | None, list[dict[str, Any]]] = {}
        for notice in notices:
            by_caller.setdefault(notice.get("caller"), []).append(notice)
        for listener in self._listeners if notices else ():
            audience = listener.audience
            listener.tell(audience.toolsets_in([*by_caller.get(None, ()), *by_caller.get(audience.caller, ())]))

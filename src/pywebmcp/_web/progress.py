"""Carries `ctx.progress` to the page, on a request of its own.

Streaming it in the call's response would send that response's headers before the tool ends. Middleware would then save
the session or commit too early, and lose what the tool did afterwards.
"""

import asyncio
import threading
import time
from typing import Any

from pydantic_core import from_json, to_json

from pywebmcp._core.context import Context
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function
from pywebmcp._core.store import Store, StoreError

_KEEP_SECONDS = 60
_WAIT_SECONDS = 20
_LOOK_EVERY = 0.04
_SLEEP = Function(asyncio.sleep)


class ProgressBoard:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read_all = Function(self._read)
        self._lock = threading.Lock()
        self._unsaved: dict[str, dict[str, Any]] = {}
        self._saving = False

    def post(self, watch: str, update: dict[str, Any]) -> None:
        """Never blocks, so it is safe on the event loop and in a tight loop: only the latest update is kept."""
        with self._lock:
            self._unsaved[watch] = update
            if not self._saving:
                threading.Thread(target=self._save, name="pywebmcp-progress", daemon=True).start()
                self._saving = True

    def wait(self, seen: dict[str, Any], ctx: Context) -> Flow[dict[str, Any]]:
        """The calls whose progress is no longer what the page has seen, as soon as there is one."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            news: dict[str, Any] = yield self._read_all, (seen,), NO_KEYWORDS
            if news or ctx.cancelled or time.monotonic() > deadline:
                return news
            yield _SLEEP, (_LOOK_EVERY,), NO_KEYWORDS

    def _read(self, seen: dict[str, Any]) -> dict[str, Any]:
        saved = {watch: self._store.get("progress:" + watch) for watch in seen}
        return {watch: update for watch, text in saved.items() if text and (update := from_json(text)) != seen[watch]}

    def _save(self) -> None:
        while True:
            with self._lock:
                updates, self._unsaved = self._unsaved, {}
                if not updates:
                    self._saving = False
                    return
            try:
                for watch, update in updates.items():
                    self._store.put("progress:" + watch, to_json(update, inf_nan_mode="null"), _KEEP_SECONDS)
            except StoreError:
                pass  # Progress is a courtesy, and a write's claim has already logged that the store is down.
            time.sleep(_LOOK_EVERY / 2)

"""Runs one statement under a time limit, and stops it when asked."""

import asyncio
import contextlib
import contextvars
import threading
from collections.abc import Callable

from pywebmcp._core.errors import Refusal, ToolError
from pywebmcp._core.threads import in_thread
from pywebmcp.dashboard._engine import Engine, Rows
from pywebmcp.dashboard._limits import QueryLimits

_REPEAT_INTERRUPT_EVERY = 0.05


class Run:
    def __init__(self, engine: Engine, statement: str, limits: QueryLimits) -> None:
        self._engine, self._statement, self._limits = engine, statement, limits
        self._woken, self._ended = threading.Event(), threading.Event()
        self._is_late = False

    def rows(self) -> Rows:
        try:
            with self._engine.session(self._limits) as session:
                watchdog = threading.Thread(target=self._watch, args=(session.interrupt,), daemon=True)
                watchdog.start()
                try:
                    return session.fetch(self._statement)
                finally:
                    self._ended.set()
                    self._woken.set()
                    watchdog.join()  # A late interrupt must not reach whoever has the connection next.
        except Exception as error:
            # The engine's own words are never passed on: they can quote data, paths and hidden names.
            match "time" if self._is_late else self._engine.explain(error):
                case "time":
                    raise _too_costly(f"ran past its limit of {self._limits.seconds:g} seconds") from error
                case "memory":
                    raise _too_costly("needed more memory than it may use") from error
                case "range":
                    raise ToolError("A value in the query is out of range, as when a calculation overflows.") from error
            raise

    async def arows(self) -> Rows:
        """In a thread, as some hosts run tools on the event loop. Cancelling the task stops the engine."""
        try:
            rows: Rows = await in_thread(contextvars.copy_context().run, self.rows)
        except asyncio.CancelledError:
            self._woken.set()
            raise
        return rows

    def _watch(self, interrupt: Callable[[], object]) -> None:
        self._is_late = not self._woken.wait(self._limits.seconds)
        # Repeated, since an engine ignores an interrupt that comes before the statement has begun.
        while not self._ended.is_set():
            with contextlib.suppress(Exception):
                interrupt()
            self._ended.wait(_REPEAT_INTERRUPT_EVERY)


def _too_costly(why: str) -> Refusal:
    return Refusal("too_large", f"The query {why}. Add filters, or use fewer groups or fields.")

"""Worker threads for sync code.

The hop to a thread is most of what a sync call costs. This one is a queue and a future, and takes about half the CPU
of `asyncio.to_thread` and a third of AnyIO's.
"""

import asyncio
import contextlib
import os
import queue
import threading
from collections.abc import Callable
from typing import Any

_MOST_THREADS = 40


class _Pool:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0
        self._unfinished = 0

    def run(self, function: Callable[..., Any], *args: Any) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        with self._lock:
            self._unfinished += 1
            if self._threads < self._unfinished <= _MOST_THREADS:
                threading.Thread(target=self._work, name="pywebmcp", daemon=True).start()
                self._threads += 1
        self._jobs.put((future, function, args))
        return future

    def _work(self) -> None:
        while True:
            self._do(*self._jobs.get())

    def _do(self, future: asyncio.Future[Any], function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        value = error = None
        try:
            value = function(*args)
        except BaseException as raised:
            error = raised
        with self._lock:
            self._unfinished -= 1
        with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
            future.get_loop().call_soon_threadsafe(_settle, future, value, error)


def _settle(future: asyncio.Future[Any], value: Any, error: BaseException | None) -> None:
    if future.cancelled():
        return
    if error is None:
        future.set_result(value)
    else:
        future.set_exception(error)


async def inline(function: Callable[..., Any], *args: Any) -> Any:
    """In place of `in_thread`, for hosts whose UI is not safe to touch from a thread, or that cannot start one."""
    return function(*args)


_pool = _Pool()
in_thread = _pool.run

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.__init__)  # type: ignore[misc]  # Threads do not survive a fork.

"""Runs a tool's code, sync or async, where `st.session_state` is its own tab's."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from pywebmcp._adapters.streamlit.runs import as_this_tab, start_worker
from pywebmcp._core.context import Cancellation
from pywebmcp._core.drivers import run_sync, wait_in_new_loop
from pywebmcp._core.flow import Flow
from pywebmcp._live.session import LiveSession

T = TypeVar("T")


class Session(LiveSession):
    def run(self, flow: Flow[T]) -> T:
        return run_sync(flow, _wait)

    def answer_here(self, message: dict[str, Any]) -> None:
        async def answer() -> None:
            cancellation = _FromAnyThread()
            await self.arun(self.answer(message, cancellation), cancellation)

        asyncio.run(answer())


async def offload(function: Callable[[], T]) -> T:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    start_worker(work)
    return await asyncio.wrap_future(future)


class _FromAnyThread(Cancellation):
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()

    def request(self) -> None:
        self.requested = True
        with contextlib.suppress(RuntimeError):  # The call has just ended, and its loop with it.
            self._loop.call_soon_threadsafe(super().request)


def _wait(awaitable: Awaitable[T]) -> T:
    return wait_in_new_loop(as_this_tab(awaitable))

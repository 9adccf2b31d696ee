"""Waiting for async code where no thread can start."""

import asyncio
from collections.abc import Awaitable
from importlib import import_module
from typing import Any

from pywebmcp._core.errors import SetupError


def wait(awaitable: Awaitable[Any]) -> Any:
    """Wait from sync code, which works only where the browser can suspend Python's stack."""
    ffi = import_module("pyodide.ffi")
    if ffi.can_run_sync():
        return ffi.run_sync(awaitable)
    if asyncio.iscoroutine(awaitable):
        awaitable.close()
    raise SetupError("Sync code cannot wait for async code here. Await the async twin, such as aexecute().")

"""Running the pipeline where no thread can start."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any, cast

from pywebmcp._core.approvals import Approvals
from pywebmcp._core.errors import SetupError
from pywebmcp._core.mounts import Catalog
from pywebmcp._live.host import LiveHost, _MountedAnywhere


async def inline(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args)


def wait(awaitable: Awaitable[Any]) -> Any:
    """Wait from sync code, which works only where the browser can suspend Python's stack."""
    ffi = import_module("pyodide.ffi")
    if ffi.can_run_sync():
        return ffi.run_sync(awaitable)
    if asyncio.iscoroutine(awaitable):
        awaitable.close()
    raise SetupError("Sync code cannot wait for async code here. Await the async twin, such as aexecute().")


class PageHost(LiveHost):
    @property
    def approvals(self) -> Approvals:
        return Approvals(cast(Catalog, _MountedAnywhere(self)), self._app_wide.settings, wait, inline)

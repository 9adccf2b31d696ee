"""What a tool knows about the call that it is serving."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from pywebmcp._core.caller import Caller
from pywebmcp._core.page import Page


class Cancellation:
    """Set by the host when the caller stops waiting."""

    requested = False
    interrupt: Callable[[], object] | None = None  # The driver sets this while a step may be interrupted.

    def request(self) -> None:
        self.requested = True
        interrupt, self.interrupt = self.interrupt, None
        if interrupt is not None:
            interrupt()


class Context:
    """One call: who made it, the request that carried it, and the page that it came from."""

    caller: Caller | None = None
    approval_id: str | None = None
    """The approval that this call has used, if it needed one."""

    _report: Callable[[dict[str, Any]], None] | None = None  # Set by a host that can show progress.

    def __init__(self, request: Any, page: Page, cancellation: Cancellation) -> None:
        self.request: Any = request
        self.page = page
        self._cancellation = cancellation

    @cached_property
    def _checked(self) -> dict[str, Any]:
        """What a policy loaded and checked, kept so that the handler gets the very same objects."""
        return {}

    @property
    def cancelled(self) -> bool:
        """Whether the caller has stopped waiting. Long work should look at this now and then."""
        return self._cancellation.requested

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Say how far the work has got. It never blocks, and does nothing where the host cannot show it."""
        if self._report is not None:
            text = None if message is None else str(message)[:200]
            self._report({"done": float(done), "total": None if total is None else float(total), "message": text})


def report_progress_to(ctx: Context, report: Callable[[dict[str, Any]], None]) -> None:
    ctx._report = report

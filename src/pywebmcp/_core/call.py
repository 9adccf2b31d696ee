"""One call."""

from typing import Any

from pywebmcp._core.context import Context
from pywebmcp._core.mounts import Mount
from pywebmcp._core.offer import Offer
from pywebmcp._core.results import Result


class Call:
    """What the page sent, and how far it has got. The host fills in the first part while admitting it."""

    key = ""
    args: Any = None  # As sent, until they have been validated.
    page_values: Any = None
    id: str | None = None
    mount: Mount | None = None
    approval: str | None = None  # The dialog that the page is answering.
    declined = False
    is_direct = False  # The app's own code is calling, so `enabled` does not apply.

    offer: Offer | None = None
    sent: Any = None
    dialog: dict[str, Any] | None = None  # What the page must ask the person. It never joins the agent's result.
    started = False  # The function was entered.
    wrote = False  # It was entered, and is not read-only.
    returned = False  # It ended without failing.
    value: Any = None  # What it returned.
    error: Exception | None = None

    def outcome(self, result: Result, ctx: Context) -> dict[str, Any]:
        """What the page needs beside the agent's result."""
        more: dict[str, Any] = {"code": result.code, "changed": self.wrote and self.returned}
        if self.dialog is not None:
            more.update(next="approval", approval=self.dialog)
        if self.returned and ctx.page.effects:
            more["effects"] = ctx.page.effects
        return more

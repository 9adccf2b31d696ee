"""Gives each listing or call the view of its own caller."""

from collections.abc import Callable

from pydantic import ValidationError

from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Context
from pywebmcp._core.errors import Refusal
from pywebmcp._core.guards import SIGN_IN
from pywebmcp._core.log import logger
from pywebmcp._core.problems import from_validation
from pywebmcp.dashboard._state import State
from pywebmcp.dashboard._view import View

Edit = Callable[[State], State]

_VIEWS = "dashboard views"


class Viewers:
    def __init__(
        self,
        view: Callable[[Caller | None], View],
        edit: Callable[[Edit, Caller | None], State],
        *,
        is_in_memory: bool,
        needs_caller: bool,
    ) -> None:
        self._view, self._edit = view, edit
        self._should_warn, self._needs_caller = is_in_memory, needs_caller

    def view(self, ctx: Context) -> View:
        """Loaded once for a request, however many options ask."""
        views: dict[object, View] = ctx._checked.setdefault(_VIEWS, {})
        if (key := (self, ctx.caller)) not in views:
            views[key] = self._view(ctx.caller)
        return views[key]

    def edit(self, ctx: Context, change: Edit) -> State:
        if ctx.caller is None and self._needs_caller:
            raise Refusal("denied", SIGN_IN)  # Visitors cannot be told apart, so one's edit would reach all.
        if self._should_warn and hasattr(ctx.request, "method"):
            self._should_warn = False
            logger.warning("A dashboard's edits are kept in this process only. To keep them, give it load and save.")

        def checked(state: State) -> State:
            try:
                return change(state)
            except ValidationError as error:
                raise from_validation(error) from None

        ctx._checked.pop(_VIEWS, None)
        return self._edit(checked, ctx.caller)

"""The elements that stand for tools in NiceGUI's tree. None takes any room."""

import contextvars
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nicegui import ui

_STATIC = Path(__file__).parents[2] / "_static"


class Carrier(ui.element, component="pywebmcp_live.js", esm={"pywebmcp-static": str(_STATIC)}):
    """The page's side of the adapter."""


class Shown(Carrier):
    """Offers a mount's tools for as long as the page shows this element."""

    def __init__(self, snapshot: Callable[[], dict[str, Any]]) -> None:
        super().__init__()
        self._snapshot = snapshot

    def _to_dict(self) -> dict[str, Any]:
        # The only hook between a component's last line and its sending. Any sooner, an option may name an element
        # that does not exist yet. Any later, a redrawn tool would be withdrawn and registered again.
        sent = super()._to_dict()
        return sent | {"props": {**sent.get("props", {}), "snapshot": self._snapshot()}}

    def _handle_delete(self) -> None:
        self._snapshot = dict
        super()._handle_delete()


class Lifetime(ui.element, default_style="display: contents"):
    """Tells when the enclosing element is cleared or deleted."""

    def __init__(self, on_end: Callable[[], object]) -> None:
        super().__init__()
        self._on_end = on_end

    def _handle_delete(self) -> None:
        on_end, self._on_end = self._on_end, lambda: None
        on_end()
        super()._handle_delete()


class Scope(ui.element, default_style="display: contents"):
    """Keeps overridden settings in the tree, where a later redraw finds them."""

    def __init__(self, variables: contextvars.Context) -> None:
        super().__init__()
        self.variables = variables


def variables_in_scope() -> contextvars.Context:
    """The context variables of the innermost `override` around the current slot."""
    around = ui.context.slot.parent.ancestors(include_self=True)
    return next((each.variables.copy() for each in around if isinstance(each, Scope)), contextvars.copy_context())

"""Where a declaration is made, which decides how long it lasts."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


class Scope:
    """One `with scope()` block. `endings` holds how to end each thing that was declared in it and is still there."""

    def __init__(self) -> None:
        self.endings: dict[str, Callable[[], object]] = {}
        self.is_closed = False

    def close(self) -> None:
        self.is_closed = True
        while self.endings:
            self.endings.popitem()[1]()


@dataclass(frozen=True)
class Place:
    """With neither, it is the whole page."""

    scope: Scope | None = None
    element: Any = None


_PAGE = Place()
current_place: ContextVar[Place] = ContextVar("pywebmcp_place", default=_PAGE)

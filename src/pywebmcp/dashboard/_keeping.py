"""Where each viewer's edits are kept."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from pywebmcp._core.caller import Caller
from pywebmcp._core.errors import SetupError
from pywebmcp.dashboard._state import State
from pywebmcp.dashboard._tables import check_plain

Load = Callable[[Any], State | str | bytes | dict[str, Any] | None]
Save = Callable[[Any, State], object]
Lock = Callable[[Any], AbstractContextManager[Any]]


class Keeper:
    """The app's own storage, or else this process's memory."""

    def __init__(self, load: Load | None = None, save: Save | None = None, lock: Lock | None = None) -> None:
        for option, function in {"load": load, "save": save, "lock": lock}.items():
            check_plain(option, function)
        if (load is None) != (save is None):
            raise SetupError("Give both load and save, or neither.")
        self.is_in_memory = load is None
        self._load, self._save, self._lock = load, save, lock
        self._own_lock = threading.RLock()
        self._states: dict[tuple[str, str | None], State] = {}

    def load(self, caller: Caller | None) -> State | None:
        if self._load is None:
            return None if caller is None else self._states.get((caller.id, caller.tenant))
        saved = self._load(caller)
        if isinstance(saved, str | bytes):
            return State.model_validate_json(saved)
        return None if saved is None else State.model_validate(saved)

    def save(self, caller: Caller | None, state: State) -> None:
        if self._save is not None:
            self._save(caller, state)
        else:
            assert caller is not None
            self._states[caller.id, caller.tenant] = state

    @contextlib.contextmanager
    def editing(self, caller: Caller | None) -> Iterator[None]:
        """An agent sends several edits at once, and each must start from the one before."""
        with self._own_lock if self._lock is None else self._lock(caller):
            yield

"""Which declaration of this run stands for which of the run before, and which have gone."""

import threading
from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

from pywebmcp._adapters.streamlit.runs import Run
from pywebmcp._live.group import LiveGroup
from pywebmcp._live.tool import LiveTool


@dataclass
class Place:
    group: LiveGroup | None = None
    tool: LiveTool[Any, Any] | None = None
    is_page_wide: bool = False
    full_run: int = 0
    times_missed: int = 0


class _Claims(threading.local):
    """By thread, as a run may overlap the one that it interrupts."""

    mark: object = None
    counts: Counter[Hashable]


class Places:
    def __init__(self) -> None:
        self._places: dict[Hashable, Place] = {}
        self._claims = _Claims()
        self._full_run = 0

    def begin_full_run(self) -> None:
        self._full_run += 1

    def claim(self, run: Run, name: Hashable) -> Place:
        claims = self._claims
        if run.mark is not claims.mark:
            claims.mark, claims.counts = run.mark, Counter()
        key = run.fragment, name
        claims.counts[key] += 1
        place = self._places.setdefault((key, claims.counts[key]), Place())
        place.full_run, place.times_missed = self._full_run, 0
        return place

    def sweep(self, shown: Collection[str]) -> None:
        """Let go of what is no longer declared. Only between runs, as half a run says nothing of the rest."""
        for key, place in list(self._places.items()):
            if place.group is not None:
                if place.is_page_wide:
                    continue
                # Only the page knows what a fragment's rerun has dropped, and its word may be one run old.
                place.times_missed = 0 if place.group.token in shown else place.times_missed + 1
                if place.full_run == self._full_run and place.times_missed < 2:
                    continue
                place.group.session.remove(place.group, tell_page=False)
            self._places.pop(key, None)

    def clear(self) -> None:
        self._places.clear()

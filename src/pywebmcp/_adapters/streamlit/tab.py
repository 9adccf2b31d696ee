"""One browser tab: its messages in both directions, and its calls, which run one at a time."""

import contextlib
import functools
import itertools
import threading
from collections import deque
from typing import Any

import streamlit as st
from pydantic_core import from_json

from pywebmcp._adapters.streamlit.places import Places
from pywebmcp._adapters.streamlit.runs import Run, start_worker, stop_if_superseded
from pywebmcp._adapters.streamlit.threads import Session, offload
from pywebmcp._live.host import LiveHost

# Nothing from the page is heard during a run, so a long call gives way this often to cancellations and progress.
_LONGEST_WAIT = 0.25


class Tab:
    def __init__(self, host: LiveHost) -> None:
        self.session = Session(host, self._post, request=st.context, offload=offload)
        self.places = Places()
        self.connected_in: object = None
        self.needs_rerun = False
        self._numbers = itertools.count(1)
        self._outbox: deque[tuple[int, str]] = deque()
        self._calls: deque[dict[str, Any]] = deque()
        self._worker: threading.Thread | None = None
        self._may_write = False
        self._turn = threading.Lock()  # Between a run and the one that interrupts it.
        self._heard = 0
        self._shown: set[str] | None = None

    @property
    def for_page(self) -> dict[str, Any]:
        """Streamlit may skip a component's data, so each message is repeated until the page has acknowledged it."""
        # A result is held back until the run that draws its effect.
        messages = [] if self.needs_rerun else list(self._outbox)
        return {"settings": self.session.page_settings, "heard": self._heard, "messages": messages}

    def hear(self, batch: Any, *, rerun_on_status: bool) -> None:
        try:
            number, received = int(batch["number"]), int(batch["received"])
            shown, texts = set(batch["shown"]), list(batch["messages"])
            if batch["session"] != self.session.id:
                return
        except (TypeError, KeyError, ValueError, OverflowError):
            return
        self._heard, self._shown = number, shown
        while self._outbox and self._outbox[0][0] <= received:
            self._outbox.popleft()
        before = self._registrations() if rerun_on_status else None
        self._calls.extend(filter(None, map(self.session.take, texts)))
        if rerun_on_status and before != self._registrations():
            self.needs_rerun = True

    def begin_full_run(self, run: Run) -> None:
        with self._turn:
            stop_if_superseded()
            self._wait()
            self.connected_in, self.needs_rerun, self._shown = run.mark, False, None
            self.places.begin_full_run()

    def work(self) -> None:
        """Between runs: answer calls, until one may have changed what the script would draw."""
        with self._turn:
            stop_if_superseded()
            if self._shown is not None:
                shown, self._shown = self._shown, None
                self.places.sweep(shown)
            while self._wait() and self._calls and not self.needs_rerun:
                stop_if_superseded()
                self._worker = start_worker(functools.partial(self._answer, self._calls.popleft()))

    def _wait(self) -> bool:
        """Whether no call is running, after a short wait for the one that is."""
        worker = self._worker
        if worker is not None:
            worker.join(_LONGEST_WAIT)
            if worker.is_alive():
                return False
            self._worker = None
        return True

    def close(self) -> None:
        self._calls.clear()
        self.session.close()
        self.places.clear()
        self._outbox.clear()
        self._worker = self.connected_in = None

    def _answer(self, message: dict[str, Any]) -> None:
        self._may_write = not self._only_reads(message)
        self.session.answer_here(message)

    def _only_reads(self, message: dict[str, Any]) -> bool:
        with contextlib.suppress(KeyError, TypeError, ValueError):  # The session refuses such a call.
            call = from_json(message["body"])
            return self.session.groups[call["token"]].toolset.tools[call["tool"]].read_only
        return False

    def _post(self, text: str) -> None:
        if self._may_write and text.startswith('{"op":"result"'):
            self.needs_rerun = True
        self._outbox.append((next(self._numbers), text))

    def _registrations(self) -> list[object]:
        states = (group.state for group in list(self.session.groups.values()))
        return [
            (each.is_supported, each.is_registered, each.registration_error)
            for state in states
            for each in state.by_name.values()
        ]

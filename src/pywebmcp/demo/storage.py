"""The notes and what happened to them, kept in memory. A real app has its database here."""

import itertools
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated

from pydantic import StringConstraints

from pywebmcp import Caller

MAX_LENGTH = 1000
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_LENGTH)]


@dataclass
class Note:
    id: int
    text: str

    @property
    def title(self) -> str:
        line = self.text.partition("\n")[0]
        return line if len(line) <= 60 else line[:59] + "…"


@dataclass
class Event:
    person: str
    text: str
    tool: str | None  # None where the person did it by hand.
    time: datetime = field(default_factory=datetime.now)


class Notebook:
    def __init__(self, *texts: str) -> None:
        self._ids = itertools.count(1)
        self._notes: dict[int, Note] = {}
        self.activity: deque[Event] = deque(maxlen=8)
        for text in texts:
            self.add(text)

    def get(self, note_id: int) -> Note | None:
        return self._notes.get(note_id)

    def search(self, query: str = "") -> list[Note]:
        """The notes that hold every word, newest first."""
        words = query.casefold().split()
        notes = list(self._notes.values())  # A copy, since tools run in threads.
        return [note for note in reversed(notes) if all(word in note.text.casefold() for word in words)]

    def add(self, text: str) -> Note:
        note = Note(next(self._ids), text)
        self._notes[note.id] = note
        return note

    def delete(self, note_id: int) -> Note | None:
        return self._notes.pop(note_id, None)

    def record(self, caller: Caller, text: str, tool: str | None = None) -> None:
        self.activity.appendleft(Event(caller.id, text, tool))


notebooks = {
    "home": Notebook(
        "Bike repairs\nNew brake pads, and true the back wheel.",
        "Weekend hike\nTake the early train. Pack a map, water and a rain jacket.",
        "Groceries\nOat milk, lemons, basil, coffee beans.",
    ),
    "work": Notebook(
        "Release checklist\nRun the tests, tag, publish.",
        "Planning meeting\nAgree on three goals for the quarter.",
    ),
}


def notebook_of(caller: Caller) -> Notebook:
    """The only way to the notes, so that nobody reaches those of another workspace."""
    return notebooks[str(caller.tenant)]

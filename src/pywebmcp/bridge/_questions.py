"""What a person is asked, and what counts as their yes."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

import mcp_types as types

from pywebmcp.client._wire import clean, clean_text

PERSON_SECONDS = 300


class Question(NamedTuple):
    """Always has a required field with no default, as some clients accept an empty form unasked."""

    message: str
    field: dict[str, Any]

    def as_params(self) -> types.ElicitRequestFormParams:
        schema = {"type": "object", "properties": {"answer": clean(self.field)}, "required": ["answer"]}
        return types.ElicitRequestFormParams(message=clean_text(self.message), requested_schema=schema)


# Gives what the person entered, or `None` if they declined.
Ask = Callable[[Question], Awaitable[object]]


def yes_or_no(message: str, title: str) -> Question:
    return Question(message, {"type": "boolean", "title": title})


def one_of(message: str, choices: Sequence[str]) -> Question:
    return Question(message, {"type": "string", "title": "Button to press", "enum": list(choices)})


def free_text(message: str) -> Question:
    return Question(message, {"type": "string", "title": "Your answer"})


def answer_in(response: object) -> object:
    accepted = isinstance(response, types.ElicitResult) and response.action == "accept" and response.content
    return accepted.get("answer") if accepted else None

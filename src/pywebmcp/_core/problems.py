"""Words for what is wrong with an agent's arguments."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import ValidationError

from pywebmcp._core.errors import Refusal

Path = tuple[str | int, ...]

MOST_PROBLEMS = 10
_MOST_READ = 20_000  # Pydantic gives all of its errors or none, at a kilobyte each.

EXPECTED = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "array": "a list",
    "object": "an object",
    "null": "null",
}

_BY_ERROR_TYPE = {
    "missing": "is required",
    "extra_forbidden": "is not a known argument",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("model_type", "dict_type", "dataclass_type"), "must be an object"),
    "string_type": "must be text",
}


def invalid_arguments(problems: Sequence[tuple[Path, str]], most: int = MOST_PROBLEMS) -> Refusal:
    lines = [
        f"{shorten('.'.join(map(str, path)), 100)}: {shorten(message, 300)}" if path else shorten(message, 300)
        for path, message in problems[:most]
    ]
    if len(problems) > most:
        lines.append(f"and {len(problems) - most} more")
    return Refusal("invalid_arguments", "\n".join(lines))


def from_validation(error: ValidationError) -> Refusal:
    if error.error_count() > _MOST_READ:
        return Refusal("invalid_arguments", "Thousands of the values are not valid. Send a few of them to learn why.")
    return invalid_arguments(
        [
            (each["loc"], _BY_ERROR_TYPE.get(each["type"]) or _reworded(each["msg"]))
            for each in error.errors(include_url=False, include_context=False, include_input=False)
        ]
    )


def _reworded(message: str) -> str:
    for lead in ("Input should", "String should", "List should", "Decimal input should"):
        if message.startswith(lead):
            return "must" + message.removeprefix(lead)
    return message.removeprefix("Value error, ")


def shorten(text: str, most: int) -> str:
    """Cut in the middle, since the end of a message often holds its point."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 + 1 :]}"


def some_of(values: Iterable[Any]) -> str:
    shown = list(map(str, values))
    return ", ".join(shown[:MOST_PROBLEMS]) + (", …" if len(shown) > MOST_PROBLEMS else "")

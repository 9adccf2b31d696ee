"""The values that a parameter may take right now."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from pywebmcp._core.encoding import encode
from pywebmcp._core.errors import SetupError
from pywebmcp._core.problems import MOST_PROBLEMS, some_of
from pywebmcp._core.schema import Schema


class Choices:
    """Values, or a mapping of values to labels."""

    def __init__(self, given: Any) -> None:
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise SetupError(f"choices must be a collection of values or a mapping to labels, not {given!r}.")
        self._labels = list(given.values()) if isinstance(given, Mapping) else None
        # A set's order differs between processes, which would make an unchanged tool look changed.
        self.values = sorted(given, key=encode) if isinstance(given, set | frozenset) else list(given)

    @cached_property
    def _spellings(self) -> frozenset[bytes]:
        return frozenset(encode(value).strip(b'"') for value in self.values)

    def allows(self, value: Any) -> bool:
        """Whether this value, or each item of this list, is one of the choices."""
        if isinstance(value, list | tuple | set | frozenset):
            # An enum's members are slow to spell, and a long list holds the same few many times.
            if all(map(self._holds, {id(each): each for each in value}.values())):
                return True
            return any(each.startswith(b"[") for each in self._spellings) and self._holds(value)
        return value in self.values or self._holds(value)

    def allows_default(self, default: Any) -> bool:
        """A default that stands for nothing need not be among the choices."""
        return default is None or default == "" or self.allows(default)

    def _holds(self, value: Any) -> bool:
        # By spelling, so that a choice given as a UUID or as digits matches a parameter typed as text or a number.
        return encode(value).strip(b'"') in self._spellings

    def label_of(self, value: Any) -> str | None:
        labelled = zip(self.values, self._labels or (), strict=False)
        return next((str(label) for each, label in labelled if each == value or str(each) == str(value)), None)

    def complaint(self) -> str:
        if not self.values:
            return "has no values to choose from right now"
        return "must be one of " + some_of(encode(value).decode() for value in self.values[: MOST_PROBLEMS + 1])

    def narrow(self, schema: Schema, most: int) -> Schema:
        """A parameter's schema with these values listed, as Chromium lists a `<select>`."""
        if len(self.values) > most:
            return schema
        if schema.get("type") == "array" and not isinstance(self.values[0], list | tuple):
            return {**schema, "items": self.narrow(schema.get("items", {}), most)}
        values = from_json(encode(self.values))
        narrowed = {**schema, "enum": values}
        if self._labels is not None:
            narrowed["anyOf"] = [
                {"const": value, "title": str(label)} for value, label in zip(values, self._labels, strict=True)
            ]
        return narrowed

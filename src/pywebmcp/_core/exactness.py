"""Makes sure that arguments reach the function as the agent meant them, or not at all.

Pydantic is lenient in ways that change a value (`true` becomes 1, 20270102 becomes a day in 1970, a misspelt field
vanishes), and the browser rounds long numbers before we see them. This pass runs first, guided by the schema. It also
decodes a value that arrived as JSON text, which models often send and which is how a long integer travels.
"""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from types import NoneType
from typing import Any

from pydantic_core import from_json

from pywebmcp._core.encoding import MAX_SAFE_INTEGER, nests_deeper
from pywebmcp._core.problems import EXPECTED, some_of
from pywebmcp._core.schema import DECIMAL_PATTERN, WHOLE_KEY_PATTERN, Schema

_WHOLE = re.compile(r"([+-]?[0-9]{1,1000})(\.0*)?")
_NUMBER = re.compile(DECIMAL_PATTERN, re.ASCII)
_PAST_MICROSECONDS = re.compile(r"[.,]\d{6}0*[1-9]")
_TIME_FORMATS = {"date", "date-time", "time", "duration"}
_DIGITS_OF_A_DOUBLE = 15
_SMALL = 2**29  # Python compares integers below this quickest.
_CONTAINERS = frozenset({list, dict})
_COMPLAINT_BYTES, _STEP_BYTES = 200, 16
_ROUNDED = "is too long for a JSON number, so the browser may have rounded it. Send it as a string of digits"


class Inexact(Exception):
    def __init__(self, message: str, *path: str | int) -> None:
        self.message = message
        self.path = path


class Shape:
    """What a schema admits at one place, with the branches of a union merged."""

    def __init__(self, schemas: list[Any], root: Schema, known: dict[tuple[int, ...], "Shape"]) -> None:
        self._root = root
        self._known = known
        # Each once, or a union whose branches recur under one key would double at every level.
        self._branches = [*{id(each): each for schema in schemas for each in _branches(schema, root, ())}.values()]
        declared = [_types(branch) for branch in self._branches]
        self._types = frozenset().union(*declared) if all(declared) else frozenset()  # Empty where anything goes.
        texts = [branch for branch in self._branches if "string" in _types(branch)]
        self._decimal = any(branch.get("pattern") == DECIMAL_PATTERN for branch in texts)
        self._words = [word for branch in texts for word in branch.get("enum", ())]
        free = [branch for branch in texts if "enum" not in branch]
        self._temporal = bool(free) and all(branch.get("format") in _TIME_FORMATS for branch in free)
        self._takes_integers = self._admits("integer") or self._admits("number") or self._decimal
        self._is_union = len(self._branches) > 1
        # Most values need no closer look, and a large input has many of them.
        as_is = {str: self._admits("string") and not self._temporal, bool: self._admits("boolean"), NoneType: True}
        self._as_is = frozenset(kind for kind, fine in as_is.items() if fine)
        if_small = {int: self._takes_integers, float: self._admits("number")}
        self._if_small = frozenset(kind for kind, fine in if_small.items() if fine)

    @classmethod
    def of(cls, schema: Schema) -> "Shape":
        return cls([schema], schema, {})

    def exact(self, value: Any, room: int, rounded: bool = True) -> Any:
        """The value with encoded text decoded, in place.

        Args:
            value: Parsed JSON.
            room: How much deeper decoded text may nest.
            rounded: Whether its numbers have passed through the browser's doubles.
        """
        kind = type(value)
        key: str | int = ""
        try:
            if kind is dict:
                properties = self._properties
                if self._is_union and (chosen := self._choose_branches(value)) is not self:
                    return chosen.exact(value, room, rounded)
                if self._is_union or not value.keys() <= properties.keys():
                    self._check_keys(value)
                for key, item in value.items():
                    shape = properties.get(key) or self._other_properties
                    if type(item) not in shape._as_is and not (
                        type(item) in shape._if_small and -_SMALL < item < _SMALL
                    ):
                        value[key] = shape.exact(item, room - 1, rounded)
                return value
            if kind is list:
                shape = rest = self._items
                positions = self._positions
                for key, item in enumerate(value):
                    if positions:
                        shape = positions[key] if key < len(positions) else rest
                    if type(item) not in shape._as_is and not (
                        type(item) in shape._if_small and -_SMALL < item < _SMALL
                    ):
                        value[key] = shape.exact(item, room - 1, rounded)
                return value
        except Inexact as problem:
            problem.path = problem.path if key == "" else (key, *problem.path)
            raise
        if kind in self._as_is:
            return value
        if kind is str:
            return self._text(value, room)
        if kind is bool:
            raise self._wrong_type()
        self._number(value, rounded)
        return value

    def worst_complaints(self, value: Any, each: int = _COMPLAINT_BYTES) -> int:
        """The memory that pydantic would take if all of a list or an object were wrong.

        It collects every complaint, and each holds its own copy of the keys that lead to it.
        """
        total, deeper = len(value) * each, each + _STEP_BYTES
        if type(value) is list:
            for item in value:
                if type(item) in _CONTAINERS:
                    total += self._items.worst_complaints(item, deeper)
            return total
        shape = self._choose_branches(value) if self._is_union else self
        for key, item in value.items():
            if type(item) in _CONTAINERS:
                inner = shape._properties.get(key) or shape._other_properties
                total += inner.worst_complaints(item, deeper + len(key))
        return total + len(shape._required.difference(value)) * each

    def _choose_branches(self, value: dict[str, Any]) -> "Shape":
        """The branches whose constants this object has, so that another branch's fields and types do not excuse it."""
        fitting = [
            branch
            for branch in self._objects
            if all(
                value[name] in schema["enum"]
                for name, schema in branch.get("properties", {}).items()
                if name in value and isinstance(schema, dict) and "enum" in schema
            )
        ]
        return self._child(fitting) if 0 < len(fitting) < len(self._objects) else self

    def _check_keys(self, value: dict[str, Any]) -> None:
        names = self._objects[0].get("propertyNames") if len(self._objects) == 1 else None
        names = names if isinstance(names, dict) else {}
        for key in value if names else ():
            if names.get("pattern") == WHOLE_KEY_PATTERN and not re.fullmatch(WHOLE_KEY_PATTERN, key):
                raise Inexact("must be a whole number, plainly written", key)
            if names.get("format") in _TIME_FORMATS and (_NUMBER.fullmatch(key) or _PAST_MICROSECONDS.search(key)):
                raise Inexact("must be in ISO 8601 form, to at most a microsecond", key)
        if self._key_sets and not any(value.keys() <= keys for keys in self._key_sets):
            keys = max(self._key_sets, key=lambda keys: len(keys & value.keys()))
            unknown = next(key for key in value if key not in keys)
            raise Inexact(f"is not a known argument. Use: {some_of(keys) or 'no arguments'}", unknown)

    def _number(self, value: float, rounded: bool) -> None:
        if not self._takes_integers:
            raise self._wrong_type()
        if type(value) is float and not math.isfinite(value):
            raise Inexact("must be a finite number")
        wants_float = "number" in self._types and "integer" not in self._types
        if wants_float or (type(value) is float and self._admits("number")):
            return
        if abs(value) > MAX_SAFE_INTEGER and (rounded or type(value) is float):
            raise Inexact(_ROUNDED)
        if self._decimal and type(value) is float and float(f"{value:.{_DIGITS_OF_A_DOUBLE}g}") != value:
            raise Inexact(_ROUNDED)

    def _text(self, text: str, room: int) -> Any:
        if "integer" in self._types and (whole := _WHOLE.fullmatch(text)):
            return int(whole[1])
        if "number" in self._types and _NUMBER.fullmatch(text):
            return self.exact(float(text), room)
        if text in self._words:
            return text
        if self._temporal:
            if _NUMBER.fullmatch(text):
                raise self._wrong_type()
            if _PAST_MICROSECONDS.search(text):
                raise Inexact("is more precise than a microsecond. Send at most six decimal places")
            return text
        try:
            value = from_json(text, allow_inf_nan=False)
        except ValueError:
            raise self._wrong_type() from None
        if {dict: "object", list: "array", bool: "boolean"}.get(type(value)) not in self._types:
            raise self._wrong_type()
        if nests_deeper(text.encode(), room):
            raise Inexact("is nested too deeply")
        return self.exact(value, room, rounded=False)

    def _admits(self, kind: str) -> bool:
        return not self._types or kind in self._types

    def _wrong_type(self) -> Inexact:
        expected = {**EXPECTED, "string": "text in ISO 8601 form"} if self._temporal else EXPECTED
        return Inexact("must be " + " or ".join(word for name, word in expected.items() if name in self._types))

    # Children are built on first use, since a schema may be recursive.

    @cached_property
    def _objects(self) -> list[Schema]:
        return [branch for branch in self._branches if "object" in (_types(branch) or {"object"})]

    @cached_property
    def _required(self) -> frozenset[str]:
        return frozenset().union(*(each.get("required", ()) for each in self._objects))

    @cached_property
    def _key_sets(self) -> list[Any]:
        """The keys that each branch allows; empty if one allows any."""
        closed = all(
            each.get("additionalProperties") is False and "patternProperties" not in each for each in self._objects
        )
        return [each.get("properties", {}).keys() for each in self._objects] if closed else []

    @cached_property
    def _properties(self) -> dict[str, "Shape"]:
        found: dict[str, list[Any]] = {}
        for branch in self._objects:
            for name, schema in branch.get("properties", {}).items():
                found.setdefault(name, []).append(schema)
        return {name: self._child(schemas) for name, schemas in found.items()}

    @cached_property
    def _other_properties(self) -> "Shape":
        return self._child(
            [True if "patternProperties" in each else each.get("additionalProperties", True) for each in self._objects]
        )

    @cached_property
    def _items(self) -> "Shape":
        return self._child([each.get("items", True) for each in self._lists])

    @cached_property
    def _positions(self) -> list["Shape"]:
        rows = [(each.get("prefixItems", []), each.get("items", True)) for each in self._lists]
        return [
            self._child([first[index] if index < len(first) else rest for first, rest in rows])
            for index in range(max((len(first) for first, _ in rows), default=0))
        ]

    @cached_property
    def _lists(self) -> list[Schema]:
        return [branch for branch in self._branches if "array" in (_types(branch) or {"array"})]

    def _child(self, schemas: list[Any]) -> "Shape":
        # Remembered by identity, so that a recursive schema gives a cycle of shapes and not an endless tree.
        key = tuple(map(id, schemas))
        if key not in self._known:
            self._known[key] = Shape(schemas, self._root, self._known)
        return self._known[key]


def _types(schema: Schema) -> frozenset[str]:
    declared = schema.get("type", ())
    return frozenset([declared] if isinstance(declared, str) else declared)


def _branches(schema: Any, root: Schema, followed: tuple[str, ...]) -> Iterator[Schema]:
    if not isinstance(schema, dict):
        if schema is not False:
            yield {}
    elif "type" in schema:
        yield schema
    elif (reference := schema.get("$ref", "")).startswith("#/$defs/") and reference not in followed:
        target = root.get("$defs", {}).get(reference.removeprefix("#/$defs/"), True)
        yield from _branches(target, root, (*followed, reference))
    elif members := schema.get("anyOf") or schema.get("oneOf"):
        for member in members:
            yield from _branches(member, root, followed)
    else:
        yield schema

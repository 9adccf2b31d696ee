"""Replay must send values, where a file may give operators. This picks values that satisfy them."""

import math
import re
from collections.abc import Iterator
from typing import Any

from pywebmcp.evals._operators import BOUNDS, difference, is_constraint, shown, type_of

_PLAIN: tuple[Any, ...] = ("sample", 1, True, [], {}, None)


class NoValue(Exception):
    pass


def concrete(expected: Any, schema: Any, path: str, chosen: list[str]) -> Any:
    """`expected` with a value in place of each constraint. Their paths are added to `chosen`."""
    schema = schema if isinstance(schema, dict) else {}
    # A nullable parameter is described by its first alternative.
    if (alternatives := _listed(schema, "anyOf")) and isinstance(alternatives[0], dict):
        schema = {**alternatives[0], **schema}
    if is_constraint(expected):
        chosen.append(path)
        return _satisfying(expected, schema, path)
    if isinstance(expected, dict):
        inner = schema["properties"] if isinstance(schema.get("properties"), dict) else {}
        return {key: concrete(each, inner.get(key), f"{path}.{key}", chosen) for key, each in expected.items()}
    if isinstance(expected, list):
        items = schema.get("items")
        return [concrete(each, items, f"{path}[{index}]", chosen) for index, each in enumerate(expected)]
    return expected


def _satisfying(constraint: dict[str, Any], schema: dict[str, Any], path: str) -> Any:
    for value in _candidates(constraint, schema):
        if difference(constraint, value) is None:
            return value
    raise NoValue(
        f"replay found no value to send for {path}, which is {shown(constraint)}. "
        "Write a value there, add examples to the tool's schema, or run with a model"
    )


def _candidates(constraint: dict[str, Any], schema: dict[str, Any]) -> Iterator[Any]:
    if schema.get("default") is not None:
        yield schema["default"]
    yield from _listed(schema, "examples")
    closed = [schema["const"]] if "const" in schema else _listed(schema, "enum")
    yield from closed
    if not closed:
        made = [*_texts(constraint), *_numbers(constraint, schema), *_PLAIN]
        yield from sorted(made, key=lambda value: not _suits(value, schema))


def _texts(constraint: dict[str, Any]) -> Iterator[str]:
    if "$contains" in constraint:
        yield constraint["$contains"]
    # Many patterns are only words, or a choice of words.
    words = re.sub(r"\(\?[a-z]*[:)]|\\b|\.\*", "", constraint.get("$pattern", ""))
    for word in [words.strip("^$"), *re.split(r"[|()^$]", words)]:
        if word and not re.search(r"(?<!\\)[][|(){}*+?]|\\\w", word):
            yield word.replace("\\", "")


def _numbers(constraint: dict[str, Any], schema: dict[str, Any]) -> Iterator[float]:
    given: list[Any] = [*(constraint.get(name) for name in BOUNDS), schema.get("minimum"), schema.get("maximum")]
    bounds = [each for each in given if type_of(each) == "number" and abs(each) < 1e300]
    for bound in bounds:
        yield from (bound, math.floor(bound) + 1, math.ceil(bound) - 1)
    if len(bounds) > 1:
        yield (bounds[0] + bounds[1]) / 2


def _suits(value: Any, schema: dict[str, Any]) -> bool:
    types = _listed(schema, "type") or [schema.get("type", type_of(value))]
    limits: dict[str, Any] = {"$gte": schema.get("minimum"), "$lte": schema.get("maximum")}
    in_range = type_of(value) != "number" or all(
        BOUNDS[name](value, limit) for name, limit in limits.items() if type_of(limit) == "number"
    )
    return in_range and (type_of(value) in types or (type(value) is int and "integer" in types))


def _listed(schema: dict[str, Any], key: str) -> list[Any]:
    return schema[key] if isinstance(schema.get(key), list) else []

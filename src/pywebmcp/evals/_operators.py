"""Expected values: subsets of objects, arrays by position, and `$` operators."""

import functools
import json
import math
import operator
import re
from typing import Any, TypeGuard

from pydantic_core import SchemaError, SchemaValidator, core_schema

BOUNDS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
OPERATORS = ("$pattern", "$contains", *BOUNDS, "$type", "$any")
_TYPES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}
_LONGEST_SHOWN = 200


def type_of(value: Any) -> str | None:
    return _TYPES.get(type(value))


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"


def is_constraint(value: Any) -> TypeGuard[dict[str, Any]]:
    return isinstance(value, dict) and bool(value) and all(key.startswith("$") for key in value)


def check(expected: Any, path: str) -> None:
    """Raise `ValueError` for an operator that is unknown or misused, which would match anything or nothing."""
    if is_constraint(expected):
        for name, operand in expected.items():
            if problem := _misuse(name, operand):
                raise ValueError(f"{path}: {problem}")
            check(operand, f"{path}.{name}")
    elif isinstance(expected, float) and not math.isfinite(expected):
        raise ValueError(f"{path}: {shown(expected)} is not a JSON number")
    elif isinstance(expected, dict):
        for key, each in expected.items():
            if key in OPERATORS:
                raise ValueError(f"{path}: {key} cannot share an object with keys that are not operators")
            check(each, f"{path}.{key}")
    elif isinstance(expected, list):
        for index, each in enumerate(expected):
            check(each, f"{path}[{index}]")


def difference(expected: Any, actual: Any, path: str = "") -> str | None:
    """The first way in which `actual` falls short, or `None` if it matches."""
    if is_constraint(expected):
        if all(_holds(name, operand, actual) for name, operand in expected.items()):
            return None
    elif isinstance(expected, dict) and isinstance(actual, dict):
        found = (
            difference(each, actual[key], f"{path}.{key}") if key in actual else f"{path}.{key} is missing"
            for key, each in expected.items()
        )
        return next(filter(None, found), None)
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        found = (difference(each, actual[index], f"{path}[{index}]") for index, each in enumerate(expected))
        return next(filter(None, found), None)
    elif type_of(expected) == type_of(actual) and expected == actual:  # Python alone holds that True == 1.
        return None
    return f"{path} is {shown(actual)}, expected {shown(expected)}"


def _holds(name: str, operand: Any, actual: Any) -> bool:
    if name in BOUNDS:
        return type_of(actual) == "number" and bool(BOUNDS[name](actual, operand))
    if name == "$contains":
        return isinstance(actual, str) and operand in actual
    if name == "$pattern":
        return isinstance(actual, str) and _pattern(operand).isinstance_python(actual)
    return name == "$any" or type_of(actual) == operand


def _misuse(name: str, operand: Any) -> str | None:
    if name not in OPERATORS:
        return f"unknown operator {name} (the operators are {', '.join(OPERATORS)})"
    if name == "$any":
        return None
    wanted = "number" if name in BOUNDS else "string"
    if type_of(operand) != wanted:
        return f"{name} takes a {wanted}, not {shown(operand)}"
    if name == "$type" and operand not in _TYPES.values():
        return f"$type is one of {', '.join(dict.fromkeys(_TYPES.values()))}, not {shown(operand)}"
    if name == "$pattern":
        try:
            _pattern(operand)
        except SchemaError as error:
            return f"$pattern {shown(operand)} cannot be used: {str(error).splitlines()[-1].split('rror: ')[-1]}"
    return None


@functools.lru_cache(maxsize=1024)
def _pattern(source: str) -> SchemaValidator:
    """Pydantic's engine takes linear time, where `re` can backtrack for ever on what a model or a page wrote."""
    if flags := re.match(r"\(\?([dgimsuvy]+)\)", source):
        kept = "".join(flag for flag in "ims" if flag in flags[1])  # The rest are JavaScript's own.
        anchor = r"\A" if "y" in flags[1] else ""
        source = f"{anchor}(?{kept}:{source[flags.end() :]})"
    return SchemaValidator(core_schema.str_schema(pattern=source, regex_engine="rust-regex"))

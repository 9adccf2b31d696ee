"""Reads an evals file, and checks all of it before anything runs."""

import itertools
import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pywebmcp._core.encoding import nests_deeper
from pywebmcp.evals._cases import Case, EvalsError, Group, Message, Step, label
from pywebmcp.evals._operators import check, shown, type_of

_DEEPEST = 100
# `mockOutput` is for runs with no page, so it is accepted and not used.
_STEP_KEYS = ("functionName", "arguments", "result", "optional", "mockOutput")
_REQUIRED: Any = object()


def load(path: str | os.PathLike[str]) -> list[Case]:
    """The cases of an evals file. Raises `EvalsError`."""
    try:
        data = json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
        if nests_deeper(json.dumps(data, ensure_ascii=False).encode(), _DEEPEST):
            raise RecursionError
        return cases_of(data)
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"line {line}: not {error.encoding.upper()} text. Save the file as UTF-8"
    except UnicodeEncodeError as error:
        problem = f"{shown(error.object[error.start])} is half of a surrogate pair, and not a character"
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg.removesuffix(' at')}"
    except RecursionError:
        problem = f"nests more than {_DEEPEST} levels deep"
    except ValueError as error:
        problem = str(error)
    raise EvalsError(f"{path}: {problem}")


def cases_of(data: Any) -> list[Case]:
    if not isinstance(data, list) or not data:
        raise ValueError(f"expected a list of one or more cases, not {shown(data)}")
    return [_case(each, number) for number, each in enumerate(data, 1)]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {shown(key)} is given twice in {shown(found)}")
    return found


def _field(holder: Any, key: str, kind: str, place: str, default: Any = _REQUIRED) -> Any:
    if not isinstance(holder, dict):
        raise ValueError(f"{place}: expected an object, not {shown(holder)}")
    if holder.get(key) is None and default is not _REQUIRED:
        return default
    if key not in holder:
        raise ValueError(f"{place}: {key} is missing")
    if type_of(holder[key]) != kind:
        raise ValueError(f"{place}: {key} must be a JSON {kind}, not {shown(holder[key])}")
    return holder[key]


def _case(data: Any, number: int) -> Case:
    name = _field(data, "name", "string", label(number, ""), "").strip()
    place = label(number, name)
    listed = _field(data, "messages", "array", place)
    messages = tuple(_message(each, f"{place}, message {index}") for index, each in enumerate(listed, 1))
    if "expectedCall" not in data:
        raise ValueError(f"{place}: expectedCall is missing (null means that no call is expected)")
    numbers = itertools.count(1)
    members = tuple(_node(each, place, numbers) for each in _field(data, "expectedCall", "array", place, []))
    said = next((each.content for each in messages if each.type == "message"), "")
    return Case(number, name or " ".join(said.split()), messages, Group(True, members))


def _message(data: Any, place: str) -> Message:
    kind = _field(data, "type", "string", place, "message")
    if kind == "functioncall":
        return Message(
            kind, False, _field(data, "name", "string", place), _field(data, "arguments", "object", place, {})
        )
    if kind == "functionresponse":
        return Message(kind, True, _field(data, "name", "string", place), data.get("response"))
    if kind != "message":
        raise ValueError(f"{place}: type is message, functioncall or functionresponse, not {shown(kind)}")
    if (role := _field(data, "role", "string", place)) not in ("user", "model"):
        raise ValueError(f"{place}: role is user or model, not {shown(role)}")
    return Message(kind, role == "user", "", _field(data, "content", "string", place))


def _node(data: Any, case: str, numbers: Iterator[int]) -> Step | Group:
    for kind in ("ordered", "unordered"):
        if isinstance(data, dict) and kind in data:
            if others := [key for key in data if key != kind]:
                raise ValueError(f"{case}, step {next(numbers)}: an {kind} group cannot also have {others[0]}")
            if not isinstance(data[kind], list):
                raise ValueError(f"{case}, step {next(numbers)}: {kind} must be a JSON array, not {shown(data[kind])}")
            return Group(kind == "ordered", tuple(_node(each, case, numbers) for each in data[kind]))
    number = next(numbers)
    tool = _field(data, "functionName", "string", f"{case}, step {number}")
    place = f"{case}, step {number} ({tool})"
    # A misspelt key would quietly check nothing.
    if unknown := [key for key in data if key not in _STEP_KEYS]:
        raise ValueError(f"{place}: unknown key {unknown[0]} (a step has {', '.join(_STEP_KEYS)})")
    arguments = _field(data, "arguments", "object", place, {})
    check(arguments, f"{place}, arguments")
    check(data.get("result"), f"{place}, result")
    optional = _field(data, "optional", "boolean", place, False)
    return Step(number, tool, arguments, optional, (data["result"],) if "result" in data else ())

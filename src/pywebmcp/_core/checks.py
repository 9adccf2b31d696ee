"""What each option may hold, whether it was declared as a value or given later by a function."""

import difflib
import inspect
import re
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from pywebmcp._core.errors import SetupError

TOOL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_SWITCHES = ("read_only", "raw")
_CALLBACKS = ("format_output", "on_error")


def check_name(name: Any) -> str:
    if not isinstance(name, str) or not TOOL_NAME.fullmatch(name):
        raise SetupError(f"{name!r} is not a valid name: use 1 to 128 of A-Z, a-z, 0-9, '_', '.' and '-'.")
    return name


def check_known(given: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Known: {', '.join(sorted(known)) or 'none'}."
            raise SetupError(f"unknown {kind} {name!r}. {hint}")


def check_origins(origins: Any, option: str) -> list[str]:
    """Origins in the form that a browser sends them."""
    if isinstance(origins, str):
        raise SetupError(f"{option} takes a list: write {option}=[{origins!r}].")
    checked = []
    for origin in origins:
        parts = urlsplit(origin.lower())
        if not parts.scheme or not parts.hostname or "*" in origin or parts.path not in ("", "/") or parts.query:
            raise SetupError(f"{option} holds {origin!r}, which is not one origin such as 'https://app.example'.")
        default_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
        checked.append(f"{parts.scheme}://{parts.netloc.removesuffix(default_port)}")
    return checked


def check_budgets(budgets: Any) -> None:
    if budgets not in (None, False, "warn", "error"):
        raise SetupError(f"budgets must be False, 'warn' or 'error', not {budgets!r}.")


def check_seconds(given: float | timedelta, option: str) -> float:
    seconds = given.total_seconds() if isinstance(given, timedelta) else given
    if not seconds > 0:
        raise SetupError(f"{option} must be a positive number of seconds, or a timedelta.")
    return seconds


def is_lazy_text(value: Any) -> bool:
    """Such as a lazy translation, which is in the language of whoever is asking."""
    return not isinstance(value, str | bytes) and inspect.isfunction(type(value).__str__) and not callable(value)


def check_value(option: str, value: Any) -> Any:
    """The value of an option that may be live, in the form that the pipeline uses."""
    if option == "name":
        return check_name(value)
    if option == "exposed_to":
        return check_origins(value or (), option)
    if option in ("title", "description") and is_lazy_text(value):
        value = str(value)
    if option == "description" and not (isinstance(value, str) and value.strip()):
        raise SetupError("a description is needed, since the agent chooses tools by it. Add a docstring.")
    if option == "title" and not isinstance(value, str | None):
        raise SetupError(f"title must be text, not {value!r}.")
    if option == "public" and not isinstance(value, bool):
        raise SetupError(f"public must be True or False, not {value!r}.")
    return value


def check_constants(options: Mapping[str, Any]) -> None:
    """Check the options that are never computed."""
    for option in _SWITCHES:
        if not isinstance(options.get(option, False), bool):
            raise SetupError(f"{option} must be True or False, not {options[option]!r}.")
    for option in _CALLBACKS:
        if options.get(option) is not None and not callable(options[option]):
            raise SetupError(f"{option} must be a function, not {options[option]!r}.")
    if not isinstance(options.get("choices", {}), Mapping):
        raise SetupError("choices must map parameter names to their values, as in choices={'size': ['S', 'M']}.")
    check_budgets(options.get("budgets"))

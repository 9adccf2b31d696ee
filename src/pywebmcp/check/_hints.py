"""Hints, and other keys of a registration. The browser drops one that it does not know without a word."""

import re
from collections.abc import Iterator

from pywebmcp.check._facts import Registration
from pywebmcp.check._findings import Finding
from pywebmcp.check._spelling import meant
from pywebmcp.client import Tool

_HINTS = ("readOnlyHint", "untrustedContentHint", "consequentialHint", "debugging")
_MCP_ONLY = ("destructiveHint", "idempotentHint", "openWorldHint", "title")
_KEYS = ("title", "inputSchema", "annotations")
_OTHER_NAMES = {"parameters": "inputSchema", "schema": "inputSchema", "hints": "annotations"}
_READS = r"get|list|search|find|read|view|count|lookup"
_MATTERS = r"delete|pay|buy|purchase|checkout|transfer|refund|send"


def findings(tool: Tool, registration: Registration | None, where: str) -> Iterator[Finding]:
    given = dict.fromkeys(tool.hints, "boolean") | (registration.hints if registration else {})
    mistakes = [*_hints(given, where), *_keys(registration.keys if registration else [], where)]
    yield from mistakes
    if not any(each.severity == "error" for each in mistakes):
        yield from _missing(tool, given, where)


def _hints(given: dict[str, str], where: str) -> Iterator[Finding]:
    for name, kind in given.items():
        if name in _HINTS:
            if kind != "boolean":
                message = f'{name} is of type {kind}. Any text, even "false", counts as true.'
                yield Finding("hint-not-boolean", where, message, "Write true or false.")
        elif name not in _MCP_ONLY and (hint := meant(name, _HINTS)):
            yield Finding("hint-misspelt", where, f"The browser drops the hint {name}.", f"Write {hint}.")
        else:
            fix = f"Rely only on {', '.join(_HINTS[:3])}."
            yield Finding("hint-dropped", where, f"{name} is not a WebMCP hint, so the browser drops it.", fix)


def _keys(keys: list[str], where: str) -> Iterator[Finding]:
    for key in keys:
        if key in (*_KEYS, "name", "description", "execute", "outputSchema"):
            continue
        if hint := meant(key, _HINTS[:3]):
            message = f"The browser drops {key}, which is outside annotations."
            yield Finding("hint-misspelt", where, message, f"Write annotations: {{{hint}: true}}.")
        elif (right := _OTHER_NAMES.get(key) or meant(key, _KEYS)) and right not in keys:
            yield Finding("key-misspelt", where, f"The browser drops the key {key}.", f"Write {right}.")


def _missing(tool: Tool, given: dict[str, str], where: str) -> Iterator[Finding]:
    """Only its name says what a tool does. A hint that is set to false settles the matter."""
    verb = re.split(r"[_.-]|(?<=[a-z])(?=[A-Z])", tool.name)[0].lower()
    for verbs, hint, effect in (
        (_READS, "readOnlyHint", "only reads"),
        (_MATTERS, "consequentialHint", "is hard to undo"),
    ):
        if re.fullmatch(verbs, verb) and hint not in given and not tool.read_only:
            fix = f"Set annotations.{hint} to true, or to false if the name misleads."
            yield Finding("hint-missing", where, f"By its name it {effect}, but it has no {hint}.", fix)
            return
    if given.keys().isdisjoint(_HINTS):
        fix = f"Set whichever apply of {', '.join(_HINTS[:3])}."
        yield Finding("hint-none", where, "It has no hints, so an agent takes it to write.", fix)

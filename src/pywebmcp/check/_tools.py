"""A listed tool's name, descriptions and budgets."""

from collections import Counter
from collections.abc import Iterator

from pywebmcp._core.budgets import overruns
from pywebmcp._core.checks import TOOL_NAME
from pywebmcp.check import _hints, _schemas
from pywebmcp.check._facts import Registration
from pywebmcp.check._findings import Finding
from pywebmcp.client import Tool
from pywebmcp.client._names import PROVIDER_NAME

NAME_RULE = "Use 1 to 128 of A-Z, a-z, 0-9, _, - and the full stop."


def place(name: str, registration: Registration | None) -> str:
    return f"tool {name or '(unnamed)'}" + (f" ({registration.source})" if registration and registration.source else "")


def findings(tool: Tool, registration: Registration | None) -> Iterator[Finding]:
    is_form = bool(tool.form) and registration is None
    name = f"{'form' if is_form else 'tool'} {tool.name}"
    where = name if is_form else place(tool.name, registration)
    if not TOOL_NAME.fullmatch(tool.name):
        yield Finding("name-invalid", where, "A browser's own API refuses this name.", NAME_RULE)
    elif not PROVIDER_NAME.fullmatch(tool.name):
        fix = "Use up to 64 letters, digits, _ and -, starting with a letter."
        yield Finding("name-provider", where, "Some model providers refuse this name.", fix)
    if not tool.description.strip():
        yield Finding("description-missing", where, "Its description is blank.", "Say what it does and when to use it.")
    for overrun in _overruns(tool):
        fix = "Shorten it."
        yield Finding("budget", where, f"{overrun[0].upper()}{overrun[1:]}.", fix)
    yield from _schemas.undescribed(tool.input_schema, name, is_form=is_form)
    # The browser writes a form's schema, and a form has no way to give hints.
    if not is_form:
        yield from _schemas.findings(tool.input_schema, name)
        yield from _hints.findings(tool, registration, where)


def shared_names(tools: list[Tool]) -> Iterator[Finding]:
    for name, count in Counter(tool.name for tool in tools).items():
        if count > 1:
            message = f"{count} frames offer this name, and an agent cannot tell them apart."
            yield Finding("name-shared", f"tool {name}", message, "Give each a name of its own.")


def _overruns(tool: Tool) -> list[str]:
    described = {"name": tool.name, "description": tool.description}
    try:
        return overruns({**described, "inputSchema": tool.input_schema})
    except (AttributeError, TypeError, RecursionError):  # An invalid schema, which has its own finding.
        return overruns({**described, "inputSchema": {}})

"""Chrome's character budgets for what an agent must read."""

from collections.abc import Iterator, Mapping
from typing import Any

NAME = 30
DESCRIPTION = 500
PARAMETER_DESCRIPTION = 150
RESULT = 1500


def overruns(descriptor: Mapping[str, Any]) -> list[str]:
    """Each part of a tool's description that is over its budget."""
    measured = [
        ("the name", descriptor["name"], NAME),
        ("the description", descriptor["description"], DESCRIPTION),
        *_parameters(descriptor["inputSchema"]),
    ]
    return [overrun(what, len(text), budget) for what, text, budget in measured if len(text) > budget]


def overrun(what: str, length: int, budget: int) -> str:
    return f"{what} has {length} characters, over the budget of {budget}"


def _parameters(schema: Any) -> Iterator[tuple[str, str, int]]:
    if not isinstance(schema, dict):
        return
    for name, child in schema.get("properties", {}).items():
        yield f"the parameter name {name!r}", name, NAME
        if isinstance(child, dict):
            yield f"the description of {name!r}", child.get("description", ""), PARAMETER_DESCRIPTION
        yield from _parameters(child)
    for child in (schema.get("items"), *schema.get("anyOf", ()), *schema.get("$defs", {}).values()):
        yield from _parameters(child)

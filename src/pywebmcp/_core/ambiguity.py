"""Bounds the work of validating a recursive union that has no discriminator.

Pydantic tries every branch of such a union at every level, so a few hundred bytes can cost minutes and gigabytes.
"""

from typing import Any

from pywebmcp._core.errors import Refusal
from pywebmcp._core.schema import Schema, map_subschemas

_MOST_WORK = 200_000


def branching_of(schema: Schema) -> int:
    """The most branches that may be tried for one value inside a recursive type; 1 where there is no choice."""
    most = 1

    def visit(each: Schema) -> Schema:
        nonlocal most
        if "discriminator" not in each:
            most = max(most, sum("$ref" in str(branch) for branch in each.get("anyOf", ())))
        return map_subschemas(each, visit)

    for definition in schema.get("$defs", {}).values():
        visit(definition)
    return most


def check_work(value: Any, branching: int) -> None:
    level, weight, work = [value], 1, 0
    while level:
        work += weight * len(level)
        if work > _MOST_WORK:
            raise Refusal("too_large", "The arguments nest too deeply for this tool. Send a flatter structure.")
        objects = [each for each in level if type(each) is dict]
        weight *= branching if objects else 1
        level = [
            *(item for each in objects for item in each.values()),
            *(item for each in level if type(each) is list for item in each),
        ]

"""Typed pieces of SQL. They are SQLGlot trees, so only SQLGlot ever quotes a name or a value."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import sqlglot
from sqlglot import exp

from pywebmcp._core.errors import Refusal

Node = Any  # SQLGlot's base class goes by different names in its different releases.
Kind = Literal["integer", "number", "decimal", "text", "boolean", "date", "datetime"]

NUMERIC = ("integer", "number", "decimal")
TEMPORAL = ("date", "datetime")
MOST_DIGITS = 38
WITHOUT_NAN = "NULLIF(:x, 'NaN')"
TOO_COMPLEX = "The expression is too complex, with the calculated fields that it uses. Simplify it."


class Dialect(NamedTuple):
    """Templates for the few things that engines would otherwise answer differently."""

    name: str
    by_code_point: str  # Text, for ordering.
    wide_integer: str
    wide_decimal: str  # With a place for its {scale}.
    roundable: str
    clock_in_utc: str
    days_between: str = "(CAST(:b AS DATE) - CAST(:a AS DATE))"
    moved_back: str = "(:x - (:shown - :start))"  # An instant, by the time between two readings of a clock.
    sort_key: str = ":x"  # Text, in ORDER BY.
    exact_sum: str = "SUM(:x)"  # Of integers or decimals, as is the next.
    exact_mean: str = "AVG(:x)"
    has_median: bool = True
    cuts_decimals: bool = False  # Silently, where arithmetic gives too many digits.
    respell: Callable[[Node], None] = lambda select: None  # In place, once the SELECT is whole.


@dataclass(frozen=True, slots=True)
class Term:
    """
    Attributes:
        node: SQL that can stand as an operand with no brackets.
        zone: Set where a datetime is an instant: the zone whose clock it is read on.
        is_single: It is a 32-bit float.
        scale: The most digits that a decimal has after its point, where the engine needs to be told.
        stored: The column before it was cast to text, which is quicker to group by.
        is_uuid: `stored` is a UUID, and an index on it can serve a filter.
    """

    node: Node
    kind: Kind
    zone: str | None = None
    is_single: bool = False
    scale: int = 0
    stored: Node | None = None
    is_uuid: bool = False


def sql(template: str, **operands: Node) -> Node:
    """One of this package's own templates, with a tree in place of each `:name`."""
    return _parsed(template).transform(
        lambda node: operands[node.name].copy() if isinstance(node, exp.Placeholder) else node
    )


@functools.cache
def _parsed(template: str) -> Node:
    return sqlglot.parse_one(template)


def text(value: str) -> Node:
    if "\0" in value:
        raise invalid("Text cannot hold a NUL character.")
    return exp.Literal.string(value)


def as_double(term: Term) -> Node:
    return term.node if term.kind == "number" and not term.is_single else sql("CAST(:x AS DOUBLE)", x=term.node)


def ordered(term: Term, dialect: Dialect) -> Node:
    return sql(dialect.by_code_point, x=term.node) if term.kind == "text" else term.node


def invalid(message: str) -> Refusal:
    return Refusal("invalid_arguments", message)

"""The operators and functions that a calculated field may use, and the type that each gives."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlglot import exp

from pywebmcp.dashboard._sql import (
    MOST_DIGITS,
    NUMERIC,
    WITHOUT_NAN,
    Dialect,
    Kind,
    Node,
    Term,
    as_double,
    invalid,
    sql,
)
from pywebmcp.dashboard._times import PARTS, clock, part


@dataclass(frozen=True, slots=True)
class Constant(Term):
    """A literal. A fraction is exact beside a decimal, and a float otherwise. NULL, with no `value`, fits any type."""

    value: str | None = None


def alike(terms: Sequence[Term]) -> list[Term]:
    """The same values, as one type."""
    typed = [each for each in terms if not isinstance(each, Constant) or each.value is not None]
    if not typed:
        raise invalid("NULL alone has no type.")
    kinds = {each.kind for each in typed}
    kind, zone = typed[0].kind, typed[0].zone
    if kinds.issubset(NUMERIC):
        columns = {each.kind for each in typed if not isinstance(each, Constant)}
        is_exact = "decimal" in columns and "number" not in columns
        kind = "decimal" if is_exact else "integer" if kinds == {"integer"} else "number"
    elif len({(each.kind, each.zone is None) for each in typed}) > 1:
        names = sorted({f"{each.kind} with a time zone" if each.zone else each.kind for each in typed})
        raise invalid(f"{' and '.join(names)} cannot be combined.")
    return [Term(_double(each) if kind == "number" else each.node, kind, zone, scale=each.scale) for each in terms]


def alternatives(terms: Sequence[Term], dialect: Dialect) -> list[Term]:
    """Values of which one will be chosen. Left to find a type for decimals, DuckDB would round to the coarsest."""
    same = alike(terms)
    scale = max(each.scale for each in same)
    return [_widened(replace(each, scale=scale), dialect) if each.kind == "decimal" else each for each in same]


def _widened(term: Term, dialect: Dialect) -> Term:
    """So that the column's own width cannot overflow."""
    wide = {"integer": dialect.wide_integer, "decimal": dialect.wide_decimal.format(scale=min(term.scale, MOST_DIGITS))}
    return replace(term, node=sql(wide.get(term.kind, ":x"), x=term.node))


def _double(term: Term) -> Node:
    return sql("CAST(:x AS DOUBLE)", x=term.node) if isinstance(term, Constant) else as_double(term)


def require(term: Term, *kinds: Kind | str) -> Node:
    if term.kind not in kinds:
        raise invalid(f"{'A number' if len(kinds) > 1 else kinds[0].capitalize()} is needed, not {term.kind}.")
    return term.node


def _numbers(terms: Sequence[Term], dialect: Dialect) -> list[Term]:
    for each in terms:
        require(each, *NUMERIC)
    return [_widened(each, dialect) for each in alike(terms)]


def _filled(template: str, nodes: Sequence[Node]) -> Node:
    return sql(template, **dict(zip("abc", nodes, strict=False)))


def _exact(template: str, dialect: Dialect, *terms: Term) -> Term:
    numbers = _numbers(terms, dialect)
    node, kind = _filled(template, [each.node for each in numbers]), numbers[0].kind
    scale = (sum if "*" in template else max)(each.scale for each in numbers)
    if dialect.cuts_decimals and kind != "number":
        if scale > MOST_DIGITS:
            raise invalid(f"This database keeps {MOST_DIGITS} digits after the point. Round before multiplying.")
        return _widened(Term(node, kind, scale=scale), dialect)  # The cast tells of an overflow.
    return Term(sql(WITHOUT_NAN, x=node) if kind == "number" else node, kind, scale=scale)


def _whole(template: str, dialect: Dialect, term: Term) -> Term:
    """DuckDB would take an integer through a float."""
    return _exact(":a" if term.kind == "integer" else template, dialect, term)


def _real(template: str, dialect: Dialect, *terms: Term) -> Term:
    for each in terms:
        require(each, *NUMERIC)
    return Term(sql(WITHOUT_NAN, x=_filled(template, [_double(each) for each in terms])), "number")


def _typed(template: str, takes: Kind, gives: Kind, dialect: Dialect, *terms: Term) -> Term:
    return Term(_filled(template, [require(each, takes) for each in terms]), gives)


def _remainder(dialect: Dialect, a: Term, b: Term) -> Term:
    if alike([a, b])[0].kind != "integer":
        raise invalid("% is for integers.")
    return _exact("(:a % NULLIF(:b, 0))", dialect, a, b)


def _round(dialect: Dialect, term: Term, digits: Term | None = None) -> Term:
    places = "0" if digits is None else digits.value if isinstance(digits, Constant) else None
    if places is None or places not in [str(each) for each in range(16)]:
        raise invalid("round takes 0 to 15 digits.")
    [number] = _numbers([term], dialect)
    rounded = sql(f"ROUND({dialect.roundable}, {places})", x=number.node)
    node = sql("CAST(:x AS DOUBLE)", x=rounded) if number.kind == "number" else rounded
    return Term(node, number.kind, scale=min(number.scale, int(places)))


def _one_of(build: Callable[..., Node], dialect: Dialect, *terms: Term) -> Term:
    same = alternatives(terms, dialect)
    if build is not exp.Coalesce and same[0].kind == "text":
        raise invalid("least and greatest are for numbers and dates.")
    first, *rest = (each.node.copy() for each in same)
    return replace(same[0], node=build(this=first, expressions=rest))


def _nullif(dialect: Dialect, *terms: Term) -> Term:
    a, b = alike(terms)
    return replace(a, node=sql("NULLIF(:a, :b)", a=a.node, b=b.node))


def _days_between(dialect: Dialect, *terms: Term) -> Term:
    return Term(_filled(dialect.days_between, [clock(each, dialect) for each in terms]), "integer")


def _part(name: str, dialect: Dialect, term: Term) -> Term:
    return part(term, name, dialect)


class Operation(NamedTuple):
    fewest: int
    most: int
    apply: Callable[..., Term]


def _operation(count: int, apply: Callable[..., Term], *settings: object, most: int = 0) -> Operation:
    return Operation(count, most or count, functools.partial(apply, *settings))


# What has no answer, such as a division by zero, gives null. Left alone, one engine would raise and another not.
OPERATORS = {
    exp.Add: _operation(2, _exact, "(:a + :b)"),
    exp.Sub: _operation(2, _exact, "(:a - :b)"),
    exp.Mul: _operation(2, _exact, "(:a * :b)"),
    exp.Div: _operation(2, _real, "(:a / NULLIF(:b, 0))"),
    exp.Mod: _operation(2, _remainder),
    exp.Neg: _operation(1, _exact, "(-(:a))"),
    exp.DPipe: _operation(2, _typed, "(:a || :b)", "text", "text"),
    exp.And: _operation(2, _typed, "(:a AND :b)", "boolean", "boolean"),
    exp.Or: _operation(2, _typed, "(:a OR :b)", "boolean", "boolean"),
    exp.Not: _operation(1, _typed, "(NOT :a)", "boolean", "boolean"),
}
FUNCTIONS = {
    "abs": _operation(1, _exact, "ABS(:a)"),
    "round": _operation(1, _round, most=2),
    "floor": _operation(1, _whole, "FLOOR(:a)"),
    "ceil": _operation(1, _whole, "CEIL(:a)"),
    "sqrt": _operation(1, _real, "SQRT(CASE WHEN :a >= 0 THEN :a END)"),
    "ln": _operation(1, _real, "LN(CASE WHEN :a > 0 THEN :a END)"),
    "exp": _operation(1, _real, "EXP(:a)"),
    "power": _operation(
        2, _real, "POWER(CASE WHEN :a > 0 OR (:a = 0 AND :b >= 0) OR (:a < 0 AND :b = FLOOR(:b)) THEN :a END, :b)"
    ),
    "least": _operation(2, _one_of, functools.partial(exp.Least, ignore_nulls=True), most=20),
    "greatest": _operation(2, _one_of, functools.partial(exp.Greatest, ignore_nulls=True), most=20),
    "coalesce": _operation(2, _one_of, exp.Coalesce, most=20),
    "nullif": _operation(2, _nullif),
    "lower": _operation(1, _typed, "LOWER(:a)", "text", "text"),
    "upper": _operation(1, _typed, "UPPER(:a)", "text", "text"),
    "trim": _operation(1, _typed, "TRIM(:a, ' ')", "text", "text"),
    "length": _operation(1, _typed, "LENGTH(:a)", "text", "integer"),
    **{name: _operation(1, _part, name) for name in PARTS},
    "days_between": _operation(2, _days_between),
}

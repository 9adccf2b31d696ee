"""Respells a finished SELECT for MariaDB, where SQLGlot's MySQL would fail or would answer differently."""

import bisect
import functools
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlglot import exp

from pywebmcp.dashboard._sql import TOO_COMPLEX, Node, invalid, sql, text

_MOST_NODES = 10_000
_DAY = 86_400
_CASTS = {
    exp.DataType.Type.TIMESTAMP: "CAST(:x AS DATETIME(6))",
    exp.DataType.Type.TIMESTAMPTZ: "CAST(:x AS DATETIME(6))",
    exp.DataType.Type.TEXT: "(CAST(:x AS TEXT) COLLATE utf8mb4_nopad_bin)",  # Others ignore case or final spaces.
}
# A period of a day or more is cast to a date afterwards.
_STARTS = {
    "YEAR": "TIMESTAMPADD(DAY, 1 - DAYOFYEAR(:x), :x)",
    "QUARTER": "TIMESTAMPADD(MONTH, -((MONTH(:x) - 1) % 3), TIMESTAMPADD(DAY, 1 - DAY(:x), :x))",
    "MONTH": "TIMESTAMPADD(DAY, 1 - DAY(:x), :x)",
    "WEEK": "TIMESTAMPADD(DAY, -WEEKDAY(:x), :x)",
    "DAY": ":x",
    "HOUR": "CAST(DATE_FORMAT(:x, '%Y-%m-%d %H:00:00') AS DATETIME)",
    "MINUTE": "CAST(DATE_FORMAT(:x, '%Y-%m-%d %H:%i:00') AS DATETIME)",
}


def respell(select: Node) -> None:
    for node in reversed(list(select.walk())):  # Operands first, and nothing twice.
        if (spelling := _SPELLINGS.get(type(node))) and (new := spelling(node)) is not None:
            # Some spellings repeat an operand, so nesting multiplies them.
            if sum(1 for _ in new.walk()) > _MOST_NODES:
                raise invalid(TOO_COMPLEX)
            node.replace(new)
    # A connection that gives dicts would merge columns of one name.
    select.set("expressions", [each.as_(f"c{n}", copy=False) for n, each in enumerate(select.expressions)])


def _cast(node: Node) -> Node | None:
    kind, operand = node.to.this, node.this
    if kind is exp.DataType.Type.TIMESTAMPTZ:  # Always a literal in UTC, which is the statement's zone.
        operand = text(operand.name.removesuffix("+00:00"))
    return sql(_CASTS[kind], x=operand) if kind in _CASTS else None


def _nullif(node: Node) -> Node | None:
    """MariaDB has no NaN, and would read it as 0. Without the cast, a grouped FLOOR or CEIL is clamped at 1e17."""
    return sql("CAST(:x AS DOUBLE)", x=node.this) if node.expression == text("NaN") else None


def _extreme(node: Node) -> Node:
    """Its LEAST and GREATEST give null if any operand is null."""
    operands = [node.this, *node.expressions]
    first, *rest = (
        exp.Coalesce(this=one.copy(), expressions=[each.copy() for each in operands if each is not one])
        for one in operands
    )
    return type(node)(this=first, expressions=rest, ignore_nulls=False)


def _on_clock(node: Node) -> Node:
    """Not CONVERT_TZ, which gives null unless someone has loaded the server's tables of zones."""
    changes, offsets = _offsets(node.args["zone"].name)
    seconds = sql("TIMESTAMP_DIFF(:x, '1970-01-01', SECOND)", x=node.this)
    era = exp.Anonymous(this="INTERVAL", expressions=[seconds, exp.var(changes)])
    return sql("TIMESTAMPADD(SECOND, CAST(ELT(:era, :all) AS INT), :x)", era=era, all=exp.var(offsets), x=node.this)


@functools.cache
def _offsets(name: str) -> tuple[str, str]:
    """The seconds at which a zone's offsets begin, and those offsets, for all that a TIMESTAMP can hold."""
    zone = ZoneInfo(name)

    def offset(second: int) -> int:
        return int((datetime.fromtimestamp(second, zone).utcoffset() or timedelta()).total_seconds())

    found = {0: (last := offset(0))}

    def has_changed(second: int) -> bool:
        return offset(second) != last

    for day in range(0, 2**32, _DAY):
        if has_changed(day + _DAY):
            start = day + bisect.bisect_left(range(day, day + _DAY), True, key=has_changed)
            found[start] = last = offset(start)
    return ", ".join(map(str, found)), ", ".join(map(str, found.values()))


_SPELLINGS: dict[Any, Callable[[Node], Node | None]] = {
    exp.Cast: _cast,
    exp.Nullif: _nullif,
    exp.Least: _extreme,
    exp.Greatest: _extreme,
    # A measure of floats that overflows comes out as 0 or null. Arithmetic on it raises.
    **dict.fromkeys((exp.Sum, exp.Avg), lambda node: sql("(:x * 1)", x=node)),
    exp.StddevSamp: lambda node: sql("(:std + 0 * SUM(:x * :x))", std=node, x=node.this),
    exp.AtTimeZone: _on_clock,
    exp.DateTrunc: lambda node: sql(_STARTS[node.text("unit")], x=node.this),
    exp.Extract: lambda node: sql("(WEEKDAY(:x) + 1)", x=node.expression) if node.name == "ISODOW" else None,
}

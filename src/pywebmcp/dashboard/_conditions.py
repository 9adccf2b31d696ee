"""A filter as SQL. Its value is read as the field's own type, exactly, or refused."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from sqlglot import exp

from pywebmcp._core.encoding import MAX_SAFE_INTEGER
from pywebmcp._core.problems import shorten
from pywebmcp.dashboard._sql import MOST_DIGITS, Dialect, Node, Term, invalid, ordered, sql, text

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOMENT = re.compile(rf"{_DAY.pattern}[T ]\d\d:\d\d(:\d\d(\.\d{{1,6}}0*)?)?(Z|[+-]\d\d:?\d\d)?")
_EXPECTED = {
    "integer": "a number; send a long one as a string of digits",
    "decimal": "a number; send a long one as a string of digits",
    "number": "a number",
    "text": "text",
    "boolean": "true or false",
    "date": "a date such as 2024-01-31",
    "datetime": "a date or a time such as 2024-01-31T09:30:00",
}
_WHOLE_DAY = {
    "=": "(:x >= :start AND :x < :end)",
    "!=": "(:x < :start OR :x >= :end)",
    "<": "(:x < :start)",
    "<=": "(:x < :end)",
    ">": "(:x >= :end)",
    ">=": "(:x >= :start)",
}


def condition(term: Term, op: str, value: Any, dialect: Dialect) -> Node:
    is_list = isinstance(value, list | tuple)
    if op in ("is_null", "not_null"):
        if value is not None:
            raise invalid(f"{op} takes no value.")
        return sql("(:x IS NULL)" if op == "is_null" else "(:x IS NOT NULL)", x=term.node)
    if value is None:
        raise invalid(f"{op} needs a value. To find nulls, use is_null.")
    if op == "between":
        if not is_list or len(value) != 2:
            raise invalid("between takes a list of two values.")
        return all_of(condition(term, each, end, dialect) for each, end in zip((">=", "<="), value, strict=True))
    if is_list != (op in ("in", "not_in")):
        raise invalid(f"{op} takes one value. For a list, use in." if is_list else f"{op} takes a list.")
    if is_list:
        found = _among(term, value, dialect)
        return found if op == "in" else sql("(:x IS NOT NULL AND NOT :found)", x=term.node, found=found)
    if op in ("contains", "starts_with"):
        if term.kind != "text":
            raise invalid(f"{op} is for text, not {term.kind}.")
        where = "> 0" if op == "contains" else "= 1"
        return sql(f"(STRPOS(LOWER(:x), LOWER(:part)) {where})", x=term.node, part=_literal(term, value))
    return _compare(term, op, value, dialect)


def all_of(conditions: Iterable[Node]) -> Node:
    return exp.paren(exp.and_(*conditions, copy=False), copy=False)


def _compare(term: Term, op: str, value: Any, dialect: Dialect) -> Node:
    if _is_whole_day(term, value):
        start, end = _literal(term, value), _literal(term, value, days_later=1)
        return sql(_WHOLE_DAY[op], x=term.node, start=start, end=end)
    if op == "=" and term.is_uuid:
        return _among(term, [value], dialect)
    return sql(f"(:x {op} :y)", x=term.node if op in ("=", "!=") else ordered(term, dialect), y=_literal(term, value))


def _among(term: Term, values: Any, dialect: Dialect) -> Node:
    if any(_is_whole_day(term, each) for each in values):
        return _any_of([_compare(term, "=", each, dialect) for each in values])
    node, literals = term.node, [_literal(term, each) for each in values]
    if term.is_uuid:
        node, literals = term.stored, [text(uuid) for each in values if (uuid := _as_uuid(each))]
    return exp.paren(exp.In(this=node.copy(), expressions=literals), copy=False) if literals else exp.false()


def _any_of(conditions: list[Node]) -> Node:
    """Balanced, as engines limit how deep an expression may be."""
    half = len(conditions) // 2
    return sql("(:a OR :b)", a=_any_of(conditions[:half]), b=_any_of(conditions[half:])) if half else conditions[0]


def _as_uuid(value: str) -> str | None:
    try:
        return str(UUID(value))
    except ValueError:
        return None


def _is_whole_day(term: Term, value: Any) -> bool:
    return term.kind == "datetime" and isinstance(value, str) and bool(_DAY.fullmatch(value))


def _literal(term: Term, value: Any, days_later: int = 0) -> Node:
    kind, is_number = term.kind, type(value) in (int, float, str)
    try:
        if kind == "text" and type(value) is str:
            return text(value)
        if kind == "boolean" and (type(value) is bool or value in ("true", "false")):
            return exp.Boolean(this=value in (True, "true"))
        if kind == "number" and is_number and not Decimal(value).is_nan():
            return sql(f"CAST(:x AS {'REAL' if term.is_single else 'DOUBLE'})", x=text(repr(float(value))))
        if kind in ("integer", "decimal") and is_number:
            return exact_number(value)
        if kind == "date" and type(value) is str and _DAY.fullmatch(value):
            return sql("CAST(:x AS DATE)", x=text(date.fromisoformat(value).isoformat()))
        if kind == "datetime" and type(value) is str and (_DAY.fullmatch(value) or _MOMENT.fullmatch(value)):
            return _moment(datetime.fromisoformat(value), term.zone, days_later)
    except (ValueError, ArithmeticError):
        pass
    raise invalid(f"{shorten(repr(value), 60)} is not {_EXPECTED[kind]}.")


def exact_number(value: int | float | str) -> Node:
    """Raises `ValueError` or `ArithmeticError` for a value that has been rounded, or that an engine would round."""
    number = Decimal(str(value))
    if type(value) is float and (abs(value) > MAX_SAFE_INTEGER or float(f"{value:.15g}") != value):
        raise ValueError(value)
    if not number.is_finite() or abs(number.adjusted()) > MOST_DIGITS:
        raise ValueError(value)
    digits = f"{abs(number) if number.is_zero() else number:f}"
    if sum(map(str.isdigit, digits)) > MOST_DIGITS:
        raise ValueError(value)
    return exp.paren(exp.Literal(this=digits, is_string=False), copy=False)


def _moment(moment: datetime, zone: str | None, days_later: int) -> Node:
    if days_later:
        moment = datetime.max if moment.date() == date.max else datetime.combine(moment + timedelta(days_later), time())
    if zone is None:
        if moment.tzinfo is not None:
            raise invalid("This field has no time zone, so give the time with no Z or offset.")
        return sql("CAST(:x AS TIMESTAMP)", x=text(moment.isoformat(" ")))
    instant = (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))).astimezone(UTC)
    return sql("CAST(:x AS TIMESTAMPTZ)", x=text(instant.isoformat(" ")))

"""Periods and parts of dates and times, on the clock of each field's own zone."""

from pywebmcp.dashboard._query import Period
from pywebmcp.dashboard._sql import TEMPORAL, Dialect, Node, Term, invalid, sql, text

PARTS = {"year": "YEAR", "quarter": "QUARTER", "month": "MONTH", "day": "DAY", "weekday": "ISODOW", "hour": "HOUR"}
_CYCLES = {"month_of_year": "month", "day_of_week": "weekday", "hour_of_day": "hour"}


def clock(term: Term, dialect: Dialect) -> Node:
    """What a clock on the wall showed, so that the database session's own zone plays no part."""
    if term.kind not in TEMPORAL:
        raise invalid(f"A date or a datetime is needed, not {term.kind}.")
    if term.zone is None:
        return sql("CAST(:x AS TIMESTAMP)", x=term.node)
    template = dialect.clock_in_utc if term.zone == "UTC" else "(:x AT TIME ZONE :zone)"
    return sql(template, x=term.node, zone=text(term.zone))


def part(term: Term, name: str, dialect: Dialect) -> Term:
    return Term(sql(f"CAST(EXTRACT({PARTS[name]} FROM :x) AS BIGINT)", x=clock(term, dialect)), "integer")


def bucket(term: Term, period: Period, dialect: Dialect) -> Term:
    if period in _CYCLES:
        return part(term, _CYCLES[period], dialect)
    shown = clock(term, dialect)
    start = sql(f"DATE_TRUNC('{period}', :x)", x=shown)
    if period not in ("hour", "minute"):
        return Term(sql("CAST(:x AS DATE)", x=start), "date")
    if term.zone is None:
        return Term(start, "datetime")
    # As an instant, so that the hour which repeats when clocks go back is two buckets.
    return Term(sql(dialect.moved_back, x=term.node, shown=shown, start=start), "datetime", term.zone)

"""Values from an engine, as the same Python types whichever it was, and as JSON that keeps them exact."""

import functools
import math
import struct
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from pywebmcp._core.encoding import is_unsafe_integer
from pywebmcp.dashboard._sql import Term

_TYPES: dict[str, Callable[[Any], Any]] = {"integer": int, "number": float, "decimal": Decimal, "boolean": bool}
_SINGLE = struct.Struct("f")


def reader_for(term: Term) -> Callable[[Any], Any]:
    """For a value that is not null."""
    if term.zone is not None:
        return functools.partial(_on_clock, ZoneInfo(term.zone))
    return _shortest if term.is_single else _TYPES.get(term.kind, lambda value: value)


def _on_clock(zone: ZoneInfo, instant: datetime) -> datetime:
    if instant.tzinfo is None:  # MariaDB gives the time in UTC, and does not say so.
        instant = instant.replace(tzinfo=UTC)
    try:
        return instant.astimezone(zone)
    except OverflowError:  # The last day of 9999, which tables use for "no end", may be in 10000 there.
        return instant


def _shortest(single: float) -> float:
    """0.1, and not the 0.10000000149 that it widens to."""
    stored = _SINGLE.pack(single)
    spellings = (float(f"{single:.{digits}g}") for digits in range(1, 10))
    return next((each for each in spellings if abs(each) < 3.4e38 and _SINGLE.pack(each) == stored), single)


def as_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return str(value) if is_unsafe_integer(value) else value

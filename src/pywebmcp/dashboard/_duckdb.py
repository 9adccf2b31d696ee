"""Queries in DuckDB, whether embedded or the app's own."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import duckdb

from pywebmcp.dashboard._engine import CAST_TO_TEXT, SECONDS, UUID, ColumnType, Failure, Session, no_rows_of
from pywebmcp.dashboard._limits import QueryLimits
from pywebmcp.dashboard._sql import Dialect, Node

# Not NULLIF(x, 'NaN'): Parquet's statistics leave NaN out, and DuckDB trusts them and drops that test.
UNLESS_NAN = "CASE WHEN NOT ISNAN(:x) THEN :x END"

_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_TYPES = {
    **{sign + name: ColumnType("integer") for name in _INTEGERS for sign in ("", "u")},
    "float": ColumnType("number", UNLESS_NAN, is_single=True),
    "double": ColumnType("number", UNLESS_NAN),
    "varchar": ColumnType("text"),
    **dict.fromkeys(("enum", "time", "time_ns", "null", '"null"'), CAST_TO_TEXT),
    "uuid": UUID,
    "boolean": ColumnType("boolean"),
    "date": ColumnType("date"),
    "timestamp": ColumnType("datetime"),
    **{f"timestamp_{unit}": ColumnType("datetime", "CAST(:x AS TIMESTAMP)") for unit in ("s", "ms", "ns")},
    "timestamp with time zone": ColumnType("datetime", is_instant=True),
    "timestamptz_ns": ColumnType("datetime", "CAST(:x AS TIMESTAMPTZ)", is_instant=True),
    "interval": SECONDS,
}


def _type_of(kind: Any) -> ColumnType | None:
    return ColumnType("decimal", scale=dict(kind.children)["scale"]) if kind.id == "decimal" else _TYPES.get(kind.id)


class DuckDB:
    dialect = Dialect(
        "duckdb",
        by_code_point=":x",
        wide_integer="CAST(:x AS HUGEINT)",
        wide_decimal="CAST(:x AS DECIMAL(38, {scale}))",
        roundable=":x",
        clock_in_utc="MAKE_TIMESTAMP(EPOCH_US(:x))",  # AT TIME ZONE would go through a calendar for each row.
    )

    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect = connect

    def columns(self, source: Node) -> dict[str, ColumnType | None]:
        with self._connect() as connection:
            described = connection.execute(no_rows_of(source, self.dialect)).description
        return {name: _type_of(kind) for name, kind, *_ in described}

    @contextlib.contextmanager
    def session(self, limits: QueryLimits) -> Iterator[Session]:
        with self._connect() as connection:
            yield Session(lambda query: connection.execute(query).fetchall(), connection.interrupt)

    def explain(self, error: Exception) -> Failure | None:
        if isinstance(error, duckdb.OutOfMemoryException):
            return "memory"
        return "range" if isinstance(error, duckdb.DataError) else None

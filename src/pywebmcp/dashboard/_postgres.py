"""Queries in PostgreSQL, through the app's own driver."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

from pywebmcp.dashboard._engine import (
    CAST_TO_TEXT,
    SECONDS,
    UUID,
    ColumnType,
    Failure,
    Rows,
    Session,
    no_rows_of,
    rows_of,
)
from pywebmcp.dashboard._limits import QueryLimits
from pywebmcp.dashboard._sql import WITHOUT_NAN, Dialect, Node

_TYPES = {
    **dict.fromkeys(("int2", "int4", "int8"), ColumnType("integer")),
    "float4": ColumnType("number", WITHOUT_NAN, is_single=True),
    "float8": ColumnType("number", WITHOUT_NAN),
    "numeric": ColumnType("decimal", WITHOUT_NAN),
    **dict.fromkeys(("text", "varchar"), ColumnType("text")),
    **dict.fromkeys(("bpchar", "name", "citext", "enum", "time"), CAST_TO_TEXT),
    "uuid": UUID,
    "bool": ColumnType("boolean"),
    "date": ColumnType("date"),
    "timestamp": ColumnType("datetime"),
    "timestamptz": ColumnType("datetime", is_instant=True),
    "interval": SECONDS,
}
_TYPE_NAMES = "SELECT oid, CASE typtype WHEN 'e' THEN 'enum' ELSE typname END FROM pg_type WHERE oid = ANY(%s::oid[])"
# The server keeps the time limit too, in case this process dies. SQLGlot's quoting takes backslashes as plain text.
_GUARDS = """
SET TRANSACTION READ ONLY;
SET LOCAL standard_conforming_strings = on;
SET LOCAL statement_timeout = {milliseconds};
SELECT set_config('work_mem', '{kilobytes}', true) WHERE pg_size_bytes(current_setting('work_mem')) / 1024 > {kilobytes}
"""
_FAILURES: dict[str, Failure] = {"57014": "time", "53200": "memory", "53400": "memory"}
_LEAST_WORK_MEM = 64


class Postgres:
    dialect = Dialect(
        "postgres",
        by_code_point='(:x COLLATE "C")',
        wide_integer="CAST(:x AS NUMERIC)",
        wide_decimal=":x",
        roundable="CAST(:x AS NUMERIC)",
        clock_in_utc="(:x AT TIME ZONE :zone)",
    )

    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect = connect

    def columns(self, source: Node) -> dict[str, ColumnType | None]:
        with self._transaction(QueryLimits()) as (_, cursor):
            cursor.execute(no_rows_of(source, self.dialect))
            oids = {each.name: each.type_code for each in cursor.description}
            cursor.execute(_TYPE_NAMES, [list(oids.values())])
            names: dict[int, str] = dict(rows_of(cursor))
        return {name: _TYPES.get(names[oid]) for name, oid in oids.items()}

    @contextlib.contextmanager
    def session(self, limits: QueryLimits) -> Iterator[Session]:
        with self._transaction(limits) as (connection, cursor):

            def fetch(query: str) -> Rows:
                cursor.execute(query)
                return rows_of(cursor)

            yield Session(fetch, getattr(connection, "cancel_safe", connection.cancel))

    def explain(self, error: Exception) -> Failure | None:
        code = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None) or ""
        return "range" if code.startswith("22") else _FAILURES.get(code)

    @contextlib.contextmanager
    def _transaction(self, limits: QueryLimits) -> Iterator[tuple[Any, Any]]:
        guards = _GUARDS.format(
            milliseconds=min(math.ceil(limits.seconds * 1000), 2**31 - 1),
            kilobytes=max(int(limits.memory_bytes) // 1024, _LEAST_WORK_MEM),
        )
        with self._connect() as connection, connection.cursor() as cursor:
            try:
                cursor.execute(f"BEGIN;{guards}" if connection.autocommit else guards)
                yield connection, cursor
            finally:
                if not connection.closed:
                    cursor.execute("ROLLBACK") if connection.autocommit else connection.rollback()

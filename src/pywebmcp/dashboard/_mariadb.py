"""Queries in MariaDB, through the app's own driver."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any

from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp.dashboard._engine import CAST_TO_TEXT, UUID, ColumnType, Failure, Rows, Session, rows_of
from pywebmcp.dashboard._limits import QueryLimits
from pywebmcp.dashboard._mariadb_sql import respell
from pywebmcp.dashboard._sql import Dialect, Node

_LONGEST_SORTED = 4000
_UNLESS_ZERO = "CASE WHEN MONTH(:x) > 0 AND DAY(:x) > 0 THEN {} END"  # It can store 0000-00-00 and 2024-00-00.
# A group's running sum is clamped at 65 digits with no warning. Where it could have been, the cast gives one.
_SUM = """CASE WHEN LENGTH(CAST(SUM(ABS(:x + 0.0)) AS CHAR)) >= 65 THEN CAST(SUM(ABS(:x + 0.0)) AS DECIMAL(1, 0))
ELSE SUM(:x) END"""
_TEXTS = ("char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set", "time")
_TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "bigint"), ColumnType("integer")),
    "year": ColumnType("integer", "CAST(:x AS INT)"),  # Or 24 would equal 2024.
    "float": ColumnType("number", "CAST(:x AS DOUBLE)", is_single=True),  # Or only six digits would be sent.
    "double": ColumnType("number", "CAST(:x AS DOUBLE)"),  # Or DOUBLE(9, 2) would round what is made from it.
    **dict.fromkeys(_TEXTS, CAST_TO_TEXT._replace(is_collated=True)),
    "uuid": UUID,
    "date": ColumnType("date", _UNLESS_ZERO.format(":x")),
    "datetime": ColumnType("datetime", _UNLESS_ZERO.format(":x")),
    "timestamp": ColumnType("datetime", _UNLESS_ZERO.format("CAST(:x AS TIMESTAMP)"), is_instant=True),
}
# The server keeps the time limit too, in case this process dies. None of these outlasts the statement.
_GUARDS = """SET STATEMENT max_statement_time = {seconds:f}, max_session_mem_used = {memory}, sort_buffer_size = {sort},
max_sort_length = {key}, time_zone = '+00:00', max_error_count = 64, sql_notes = 1 FOR """
_FAILURES: dict[object, Failure] = {1969: "time", 1037: "memory", 1038: "memory", 1290: "memory", 1690: "range"}
_MEMORY_RANGE = (2**20, 2**63 - 1)
_MOST_SECONDS = 365 * 86_400
_SERVER = "CONCAT(@@hostname, ':', @@port, ':', @@server_id)"


class _Inexact(Exception):
    """MariaDB clamps or cuts a value that does not fit, and only warns."""


class MariaDB:
    dialect = Dialect(
        "mysql",
        by_code_point=":x",
        wide_integer="CAST(:x AS DECIMAL(65, 0))",
        wide_decimal="CAST(:x AS DECIMAL(65, {scale}))",
        roundable="CAST(:x AS DECIMAL(65, 38))",  # It rounds a float's half to even.
        clock_in_utc=":x",
        days_between="DATEDIFF(:b, :a)",
        moved_back="TIMESTAMPADD(MICROSECOND, TIMESTAMP_DIFF(:start, :shown, MICROSECOND), :x)",
        # It sorts and groups by the start of a long text, silently. The cast makes it warn.
        sort_key=f"CASE WHEN LENGTH(:x) > {_LONGEST_SORTED} THEN CAST(:x AS CHAR(1)) ELSE :x END",
        exact_sum=_SUM,
        exact_mean=f"(CAST({_SUM} AS DOUBLE) / NULLIF(COUNT(:x), 0))",  # AVG would round, or clamp.
        has_median=False,
        cuts_decimals=True,
        respell=respell,
    )

    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect = connect

    def columns(self, source: Node) -> dict[str, ColumnType | None]:
        with self._transaction() as (cursor, _, _):
            cursor.execute(f"SHOW COLUMNS FROM {source.sql(self.dialect.name)}")
            return {name: _type_of(kind) for name, kind, *_, extra in rows_of(cursor) if "INVISIBLE" not in extra}

    @contextlib.contextmanager
    def session(self, limits: QueryLimits) -> Iterator[Session]:
        memory = min(max(int(limits.memory_bytes), _MEMORY_RANGE[0]), _MEMORY_RANGE[1])
        guards = _GUARDS.format(
            seconds=min(max(limits.seconds, 0.001), _MOST_SECONDS),
            memory=memory,
            sort=min(memory // 4, 2**25),
            key=4 * _LONGEST_SORTED + 8,
        )
        with (
            self._transaction() as (cursor, server, id),
            contextlib.closing(_Killer(self._connect, server, id)) as killer,
        ):

            def fetch(query: str) -> Rows:
                cursor.execute(guards + query)
                rows = rows_of(cursor)
                cursor.execute("SHOW WARNINGS")
                _check_exact([message for *_, message in rows_of(cursor)])
                return rows

            yield Session(fetch, killer.interrupt)

    def explain(self, error: Exception) -> Failure | None:
        code = next(iter(error.args), None)
        return "range" if isinstance(error, _Inexact) else _FAILURES.get(code) if isinstance(code, int) else None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[tuple[Any, str, int]]:
        """Gives a cursor, which server it is on, and that server's id for its connection."""
        with self._connect() as connection, connection.cursor() as cursor:
            cursor.execute(
                f"SELECT {_SERVER}, CONNECTION_ID(), @@sql_mode, VERSION(), "
                "@@character_set_client, @@character_set_connection, @@character_set_results LIMIT 1"
            )
            [(server, id, mode, version, *encodings)] = rows_of(cursor)
            if "MariaDB" not in version or set(encodings) != {"utf8mb4"}:
                raise SetupError("The server must be MariaDB, not MySQL, and the connection's charset utf8mb4.")
            connection.rollback()  # Starting a transaction would commit one that was left open.
            # The mode decides how SQLGlot's quoting is read, so it must be set before the statement is parsed.
            cursor.execute("SET sql_mode = ''")
            try:
                cursor.execute("START TRANSACTION READ ONLY")
                yield cursor, server, id
            finally:
                if connection.open:
                    connection.rollback()
                    cursor.execute("SET sql_mode = %s", [mode])


class _Killer:
    """Stops a query from a second connection. That may be long in coming from a full pool, so nothing waits for it."""

    def __init__(self, connect: Callable[[], Any], server: str, id: int) -> None:
        self._connect, self._server, self._id = connect, server, id
        self._lock, self._is_closed = threading.Lock(), False
        self._thread: threading.Thread | None = None

    def interrupt(self) -> None:
        if self._thread is None or not self._thread.is_alive():
            self._thread = threading.Thread(target=self._kill, daemon=True)
            self._thread.start()

    def close(self) -> None:
        with self._lock:  # A late kill must not reach whoever has the connection next.
            self._is_closed = True

    def _kill(self) -> None:
        with contextlib.suppress(Exception), self._connect() as other:
            if other.thread_id() == self._id:  # The app gave the busy connection again.
                return
            with other.cursor() as cursor:
                cursor.execute(f"SELECT {_SERVER}")
                is_same = rows_of(cursor) == [(self._server,)]  # On another replica, the id is someone else's.
                with self._lock:
                    if is_same and not self._is_closed:
                        cursor.execute(f"KILL QUERY {self._id:d}")


def _type_of(declared: str) -> ColumnType | None:
    if declared == "tinyint(1)":  # What BOOLEAN is stored as.
        return ColumnType("boolean", "(:x <> 0)")
    name, *details = re.split(r"[(), ]", declared)
    return ColumnType("decimal", scale=int(details[1])) if name == "decimal" else _TYPES.get(name)


def _check_exact(warnings: list[str]) -> None:
    if any("CHAR(1)" in each for each in warnings):
        why = f"This database cannot order or group text of over {_LONGEST_SORTED} characters."
        raise Refusal("too_large", f"{why} Leave that field out, or filter those rows out.")
    if warnings:
        raise _Inexact(*warnings)

"""Puts frames and Parquet files within reach of an embedded DuckDB, and everything else out of it."""

import contextlib
import glob
import itertools
import os
from pathlib import Path
from typing import Any

import duckdb
import narwhals.stable.v2 as nw
from sqlglot import exp

from pywebmcp._core.errors import SetupError
from pywebmcp.dashboard._duckdb import UNLESS_NAN, DuckDB
from pywebmcp.dashboard._engine import ALIAS, CAST_TO_TEXT, ColumnType, Stored
from pywebmcp.dashboard._frames import prepared
from pywebmcp.dashboard._limits import QueryLimits
from pywebmcp.dashboard._sql import text

_LARGE = 100_000
_FEW_VALUES = 5000
_SETTINGS: dict[str, Any] = {
    "temp_directory": "",  # Past its memory a query fails, and does not fill the disk.
    "enable_external_file_cache": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "pandas_analyze_sample": 2**62,  # A type guessed from a sample would round the values outside it.
}


class Embedded:
    def __init__(self) -> None:
        self._connection = duckdb.connect(config=_SETTINGS)
        self._engine = DuckDB(self._connection.cursor)
        self._paths: list[Path] = []
        self._numbers = itertools.count()

    def add(self, data: Any) -> Stored:
        try:
            return self._parquet(Path(data).resolve()) if isinstance(data, str | os.PathLike) else self._copy(data)
        except (duckdb.Error, nw.exceptions.NarwhalsError) as error:
            raise SetupError(
                "it must be a pandas, Polars or Arrow table, a Parquet path or a Database's table, and this "
                f"{type(data).__name__} could not be read: {str(error).splitlines()[0]}"
            ) from error

    def seal(self, limits: QueryLimits) -> None:
        """From here on it has a memory limit, can open only its own files, and cannot be set otherwise."""
        [(held,)] = self._connection.execute("SELECT SUM(memory_usage_bytes) FROM duckdb_memory()").fetchall()
        settings = {
            "memory_limit": f"{int(held + limits.memory_bytes)}B",
            "allowed_paths": [str(path) for path in self._paths if path.is_file()],
            "allowed_directories": [str(path) for path in self._paths if path.is_dir()],
            "enable_external_access": False,
            "lock_configuration": True,
        }
        for name, value in settings.items():
            self._connection.execute(f"SET {name} = {exp.convert(value).sql('duckdb')}")

    def _parquet(self, path: Path) -> Stored:
        if not path.exists():
            raise SetupError(f"there is no Parquet file or folder at {path}.")
        if glob.escape(str(path)) != str(path):
            raise SetupError(f"DuckDB would read *, ? or [ in {path} as a pattern. Rename it.")
        self._paths.append(path)
        files = text(str(path / "**" / "*.parquet" if path.is_dir() else path))
        return Stored.at(self._engine, exp.Table(this=exp.Anonymous(this="read_parquet", expressions=[files])))

    def _copy(self, data: Any) -> Stored:
        """DuckDB scans its own table several times faster than a frame, and the app cannot change it mid-query."""
        frame, table = prepared(data), f"table{next(self._numbers)}"
        self._connection.register("frame", frame.data)
        try:
            # A registered frame is known only to the connection that registered it.
            found = DuckDB(lambda: contextlib.nullcontext(self._connection)).columns(exp.table_("frame"))
            # Numbered, as DuckDB would rename a column that is empty or differs from another only in case.
            copied = [
                exp.alias_(_when_copied(kind).term(own, "UTC").node, f"c{number}")
                for number, (own, kind) in enumerate(found.items())
                if kind is not None
            ]
            if not copied:
                raise SetupError("it has no column of a type that queries can use.")
            select = exp.select(*copied, copy=False).from_(exp.table_("frame", alias=ALIAS), copy=False)
            [(rows,)] = self._connection.execute(f"CREATE TABLE {table} AS {select.sql('duckdb')}").fetchall()
        finally:
            self._connection.unregister("frame")
        columns: dict[str, tuple[str, ColumnType | None]] = {}
        for number, (name, kind) in enumerate(zip(frame.names or found, found.values(), strict=True)):
            if kind is not None and kind.template == UNLESS_NAN:
                kind = kind._replace(template=":x")
            elif kind == ColumnType("text") and rows >= _LARGE and self._make_enum(table, f"c{number}"):
                kind = CAST_TO_TEXT
            columns[name] = f"c{number}", kind
        return Stored(self._engine, exp.table_(table), columns, frame.zones)

    def _make_enum(self, table: str, column: str) -> bool:
        """Text with few values is grouped and filtered several times faster as an enum, in a fraction of the memory."""
        [(count,)] = self._connection.execute(f"SELECT approx_count_distinct({column}) FROM {table}").fetchall()
        if not 0 < count <= _FEW_VALUES:
            return False
        values = f"SELECT DISTINCT {column} FROM {table} WHERE {column} IS NOT NULL ORDER BY 1"
        self._connection.execute(f"CREATE TYPE {table}_{column} AS ENUM ({values})")
        self._connection.execute(f"ALTER TABLE {table} ALTER {column} TYPE {table}_{column}")
        return True


def _when_copied(kind: ColumnType) -> ColumnType:
    """NaN is removed once, and not in every query. Anything else is copied as it is."""
    return kind if kind.template == UNLESS_NAN else ColumnType(kind.kind)

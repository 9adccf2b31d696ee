"""How the app says where its tables are, and what of them may be seen."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from sqlglot import exp

from pywebmcp._core.checks import check_known
from pywebmcp._core.errors import SetupError
from pywebmcp.dashboard._duckdb import DuckDB
from pywebmcp.dashboard._engine import Engine, Stored
from pywebmcp.dashboard._mariadb import MariaDB
from pywebmcp.dashboard._postgres import Postgres
from pywebmcp.dashboard._query import Filter

RowFilter = Callable[[Any], bool | Mapping[str, Any] | Sequence[Filter]]

_ENGINES: dict[str, Callable[[Any], Engine]] = {"postgres": Postgres, "mariadb": MariaDB, "duckdb": DuckDB}


@dataclass(frozen=True)
class Table:
    """Data, with what the agent should know and what it must not see.

    Attributes:
        data: A pandas, Polars or Arrow table, the path of a Parquet file or folder, or a `Database`'s table.
        description: What a row is.
        descriptions: What columns mean, by name.
        columns: The only columns to show. By default, all.
        hidden: Columns that only `rows` may use.
        rows: Given the caller, the rows that they may see: values by column name, a list of `Filter`s, or a boolean.
        time_zone: The clock for columns of instants. By default a frame's own, or else UTC.
    """

    data: Any
    _: KW_ONLY
    description: str = ""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    columns: Collection[str] | None = None
    hidden: Collection[str] = ()
    rows: RowFilter | None = None
    time_zone: str | None = None


@dataclass(frozen=True)
class DatabaseTable:
    engine: Engine
    name: str
    schema: str | None
    catalog: str | None

    def locate(self) -> Stored:
        return Stored.at(self.engine, exp.table_(self.name, self.schema, self.catalog, quoted=True))


class Database:
    """The app's own database. Queries run inside it, and only their answers leave.

    Args:
        connect: Called for each query, in any thread. It gives a connection as a context manager: `pool.connection`,
            `lambda: psycopg.connect(url)`, `lambda: pymysql.connect(...)`, or a DuckDB connection's `cursor`.
        dialect: Which database it is.
    """

    def __init__(
        self,
        connect: Callable[[], AbstractContextManager[Any]],
        dialect: Literal["postgres", "mariadb", "duckdb"] = "postgres",
    ) -> None:
        check_known([dialect], _ENGINES, "dialect")
        if not callable(connect):
            raise SetupError("Database takes a function that connects, such as `lambda: psycopg.connect(url)`.")
        self._engine = _ENGINES[dialect](connect)

    def table(self, name: str, *, schema: str | None = None, catalog: str | None = None) -> DatabaseTable:
        """A table or a view, by its exact name."""
        return DatabaseTable(self._engine, name, schema, catalog)

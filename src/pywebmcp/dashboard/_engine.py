"""What a query needs of the place where it runs."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple, Protocol

from sqlglot import exp

from pywebmcp.dashboard._limits import QueryLimits
from pywebmcp.dashboard._sql import Dialect, Kind, Node, Term, sql

ALIAS = "t"

Rows = list[tuple[Any, ...]]
Failure = Literal["time", "memory", "range"]


class Session(NamedTuple):
    fetch: Callable[[str], Rows]
    interrupt: Callable[[], object]  # Called from another thread.


class ColumnType(NamedTuple):
    """How a stored column is read. `template` makes it behave as its kind does everywhere."""

    kind: Kind
    template: str = ":x"
    is_instant: bool = False
    is_single: bool = False
    is_uuid: bool = False
    is_collated: bool = False  # As stored, it may equal text that differs.
    scale: int = 0

    def term(self, column: str, zone: str) -> Term:
        stored = exp.column(column, ALIAS, quoted=True)
        return Term(
            sql(self.template, x=stored),
            self.kind,
            zone if self.is_instant else None,
            is_single=self.is_single,
            stored=stored if self.kind == "text" and not self.is_collated else None,
            is_uuid=self.is_uuid,
            scale=self.scale,
        )


CAST_TO_TEXT = ColumnType("text", "CAST(:x AS TEXT)")
UUID = CAST_TO_TEXT._replace(is_uuid=True)
SECONDS = ColumnType("number", "CAST(EXTRACT(EPOCH FROM :x) AS DOUBLE)")


class Engine(Protocol):
    dialect: Dialect

    def columns(self, source: Node) -> dict[str, ColumnType | None]:
        """Each column of a table, with `None` for a type that queries cannot use."""

    def session(self, limits: QueryLimits) -> AbstractContextManager[Session]: ...

    def explain(self, error: Exception) -> Failure | None:
        """What went wrong, if it is something that the agent can act on."""


class Stored(NamedTuple):
    """Where a table is.

    Attributes:
        columns: By the app's name for each column, its name in `source` and its type.
        zones: The time zones that its columns came with.
    """

    engine: Engine
    source: Node
    columns: dict[str, tuple[str, ColumnType | None]]
    zones: dict[str, str]

    @classmethod
    def at(cls, engine: Engine, source: Node) -> "Stored":
        return cls(engine, source, {name: (name, kind) for name, kind in engine.columns(source).items()}, {})


def no_rows_of(source: Node, dialect: Dialect) -> str:
    return exp.select("*").from_(source.copy()).limit(0).sql(dialect.name)


def rows_of(cursor: Any) -> Rows:
    """As tuples, also where the app has set its connections to give dicts."""
    return [tuple(row.values()) if isinstance(row, dict) else tuple(row) for row in cursor.fetchall()]

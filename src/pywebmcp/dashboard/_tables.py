"""One table as queries see it: its fields, and the rows that a caller may see."""

from collections.abc import Mapping
from typing import Any
from zoneinfo import ZoneInfo

from pydantic_core import to_jsonable_python
from sqlglot import exp

from pywebmcp._core.caller import Caller
from pywebmcp._core.checks import check_known
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.flow import Function
from pywebmcp.dashboard._conditions import all_of, condition
from pywebmcp.dashboard._engine import Stored
from pywebmcp.dashboard._query import Filter
from pywebmcp.dashboard._sources import Table
from pywebmcp.dashboard._sql import Node, Term


class OpenTable:
    """It keeps nothing of `table.data`, so the app's frame can be freed."""

    def __init__(self, name: str, table: Table, stored: Stored) -> None:
        for option in ("columns", "hidden", "descriptions"):
            if isinstance(names := getattr(table, option) or (), str):
                raise SetupError(f"{option} takes a collection: write {option}=[{names!r}].")
            check_known(names, stored.columns, f"column in {option}")
        if table.time_zone is not None and not _is_zone(table.time_zone):
            raise SetupError(f"time_zone must be 'UTC' or a name such as 'Europe/Oslo', not {table.time_zone!r}.")
        check_plain("rows", table.rows)
        self.name = name
        self.description = table.description
        self.descriptions = dict(table.descriptions)
        self.engine, self.source = stored.engine, stored.source
        self._rows = table.rows
        zones = {column: zone for column, zone in stored.zones.items() if _is_zone(zone)}
        self._columns = {
            column: kind.term(own, table.time_zone or zones.get(column, "UTC"))
            for column, (own, kind) in stored.columns.items()
            if kind is not None
        }
        shown = set(self._columns if table.columns is None else table.columns).difference(table.hidden)
        self.shown: dict[str, Term] = {column: term for column, term in self._columns.items() if column in shown}
        if not self.shown:
            raise SetupError("it has no column to show.")

    def permitted_rows(self, caller: Caller | None) -> Node | None:
        """`None` where all are. An answer that is not plainly understood raises, and so shows nothing."""
        allowed = True if self._rows is None else self._rows(caller)
        if isinstance(allowed, bool):
            return None if allowed else exp.false()
        try:
            if isinstance(allowed, Mapping) and allowed:
                return all_of(self._matches(column, value) for column, value in allowed.items())
            if isinstance(allowed, list | tuple) and allowed and all(isinstance(each, Filter) for each in allowed):
                return all_of(self._passes(each) for each in allowed)
        except (Refusal, SetupError) as error:
            # Not as a refusal: its text could tell the agent of a hidden column.
            raise SetupError(f"rows of table {self.name!r}: {error}") from None
        raise SetupError(
            f"rows of table {self.name!r} gave {allowed!r:.100}. Give values by column, a list of Filters, or True."
        )

    def _matches(self, column: str, value: Any) -> Node:
        values = to_jsonable_python(value)
        # None, such as the tenant of a caller who has none, matches no row.
        wanted = [each for each in (values if isinstance(values, list) else [values]) if each is not None]
        return condition(self._column(column), "in", wanted, self.engine.dialect)

    def _passes(self, filter: Filter) -> Node:
        column = filter.field if filter.field in self._columns else filter.field.removeprefix(f"{self.name}.")
        return condition(self._column(column), filter.op, filter.value, self.engine.dialect)

    def _column(self, name: str) -> Term:
        check_known([name], self._columns, "column")
        return self._columns[name]


def check_plain(option: str, function: Any) -> None:
    if function is not None and (not callable(function) or Function(function).is_async):
        raise SetupError(f"{option} must be a plain function that takes the caller, not {function!r}.")


def _is_zone(name: str) -> bool:
    """PostgreSQL reads a short name such as CET as a fixed offset, so those are not taken."""
    try:
        return (name == "UTC" or "/" in name) and bool(ZoneInfo(name))
    except (KeyError, ValueError, OSError):
        return False

"""Every field that a viewer may name: the shown columns, and their own calculated fields."""

import difflib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from pywebmcp._core.errors import Refusal
from pywebmcp._core.problems import shorten, some_of
from pywebmcp.dashboard._expressions import compile_expression
from pywebmcp.dashboard._sql import TEMPORAL, Term, invalid
from pywebmcp.dashboard._state import CalculatedField
from pywebmcp.dashboard._tables import OpenTable


class Field(NamedTuple):
    id: str
    table: OpenTable
    term: Term
    description: str
    expression: str | None = None

    def describe(self) -> dict[str, Any]:
        extras = {"time_zone": self.term.zone, "description": self.description, "expression": self.expression}
        return {"id": self.id, "type": self.term.kind, **{name: each for name, each in extras.items() if each}}


class Fields:
    """
    Attributes:
        broken: By id, why each calculated field that cannot be used cannot, as after the data has been swapped.
    """

    def __init__(self, tables: Mapping[str, OpenTable], calculated: Sequence[CalculatedField]) -> None:
        self.tables = tables
        self.by_id = {
            (id := f"{table.name}.{column}"): Field(id, table, term, table.descriptions.get(column, ""))
            for table in tables.values()
            for column, term in table.shown.items()
        }
        self.broken: dict[str, str] = {}
        self._waiting = {each.id: each for each in calculated}
        self._begun: set[str] = set()
        for each in calculated:
            if each.id in self.by_id and each.id in self._waiting:
                self.broken[self._waiting.pop(each.id).id] = "A column already has that name."
        while self._waiting:
            self._calculate(next(iter(self._waiting)))

    def __getitem__(self, id: str) -> Field:
        if id in self.by_id:
            return self.by_id[id]
        if id in self.broken:
            raise invalid(f"The calculated field {id!r} cannot be used until it is corrected.")
        close = difflib.get_close_matches(id[:200], self.by_id, n=3)
        hint = f"Did you mean {' or '.join(map(repr, close))}?" if close else "view_schema lists the fields."
        raise invalid(f"There is no field {shorten(id, 100)!r}. {hint}")

    def table(self, name: str) -> OpenTable:
        if name not in self.tables:
            raise invalid(f"There is no table {shorten(name, 100)!r}. Use: {some_of(self.tables)}.")
        return self.tables[name]

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(self.by_id)

    @cached_property
    def time_ids(self) -> tuple[str, ...]:
        return tuple(id for id, field in self.by_id.items() if field.term.kind in TEMPORAL)

    def _calculate(self, id: str) -> None:
        given = self._waiting.pop(id)
        self._begun.add(id)
        try:
            table = self.table(given.table)
            term = compile_expression(given.expression, lambda name: self._operand(table, name), table.engine.dialect)
            self.by_id[id] = Field(id, table, term, given.description, given.expression)
        except Refusal as refusal:
            self.broken[id] = str(refusal)
        self._begun.remove(id)

    def _operand(self, table: OpenTable, name: str) -> Term:
        """Whatever the name, it is looked up in this table alone."""
        id = f"{table.name}.{name}"
        if name.startswith(f"{table.name}.") and not any(id in ids for ids in (self.by_id, self._waiting)):
            id = name
        if id in self._begun:
            raise invalid(f"{id!r} would depend on itself.")
        if id in self._waiting:
            self._calculate(id)
        if id not in self.by_id and name in self.by_id:
            raise invalid(f"{name!r} is not a field of table {table.name!r}, and tables cannot be joined.")
        return self[id].term

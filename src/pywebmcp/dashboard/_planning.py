"""A query as one SELECT."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import ErrorLevel, exp

from pywebmcp._core.errors import Refusal
from pywebmcp.dashboard._conditions import all_of, condition
from pywebmcp.dashboard._engine import ALIAS
from pywebmcp.dashboard._fields import Fields
from pywebmcp.dashboard._query import Bucket, Filter, Measure, Order, Query
from pywebmcp.dashboard._sql import NUMERIC, WITHOUT_NAN, Dialect, Node, Term, as_double, invalid, ordered, sql
from pywebmcp.dashboard._tables import OpenTable
from pywebmcp.dashboard._times import bucket

_AS_FLOATS = {"sum": "SUM(:x)", "mean": "AVG(:x)", "median": "MEDIAN(:x)", "std": "STDDEV_SAMP(:x)"}


class Column(NamedTuple):
    label: str
    title: str
    term: Term


class Plan:
    """Making one checks the query, and runs nothing.

    Args:
        page_filters: Those on this query's table are added to its own.
    """

    def __init__(self, query: Query, fields: Fields, page_filters: Sequence[Filter] = ()) -> None:
        self._query, self._fields = query, fields
        self.table = _table_of(query, fields)
        self._dialect = self.table.engine.dialect
        self.page_filters = [each for each in page_filters if each.field.startswith(f"{self.table.name}.")]
        self._filters = [(each, filter_as_sql(each, fields)) for each in (*query.filters, *self.page_filters)]
        self._keys = [self._key(each) for each in (*query.fields, *query.group_by)]
        self.columns = [*self._keys, *map(self._measure_column, query.measures)]
        # Ties are broken by every key, so that pages of an answer neither overlap nor leave gaps.
        self._order = [
            *((term, order.descending) for order in query.order_by for term in self._ordered_by(order)),
            *((key.term, False) for key in self._keys),
        ]

    def to_sql(self, permitted: Node | None, offset: int, count: int) -> str:
        source = self.table.source.copy()
        source.set("alias", exp.TableAlias(this=exp.to_identifier(ALIAS, quoted=True)))
        select = exp.Select(expressions=[each.term.node.copy() for each in self.columns]).from_(source, copy=False)
        if conditions := self._conditions(permitted):
            select.where(all_of(conditions), copy=False)
        if self._query.group_by:
            select.group_by(*((key.term.stored or key.term.node).copy() for key in self._keys), copy=False)
        if self._keys:
            order = (exp.Ordered(this=self._sort_key(term), desc=desc) for term, desc in self._order)
            select.order_by(*order, copy=False)
        select.limit(count, copy=False).offset(offset, copy=False)
        self._dialect.respell(select)
        return select.sql(self._dialect.name, copy=False, unsupported_level=ErrorLevel.RAISE)

    def _sort_key(self, term: Term) -> Node:
        node = ordered(term, self._dialect)
        return sql(self._dialect.sort_key, x=node) if term.kind == "text" else node.copy()

    def _conditions(self, permitted: Node | None) -> list[Node]:
        if permitted is None:
            return [node.copy() for _, node in self._filters]
        # An engine may test conditions in any order. An overflow in a row that is not the caller's would tell of it.
        guarded = (
            sql("CASE WHEN :permitted THEN :test ELSE FALSE END", permitted=permitted, test=node)
            if self._fields[each.field].expression
            else node.copy()
            for each, node in self._filters
        )
        return [permitted, *guarded]

    def _key(self, key: str | Bucket) -> Column:
        if isinstance(key, str):
            return Column(key, self._name(key), self._fields[key].term)
        term = self._fields[key.field].term
        title = f"{self._name(key.field)} by {key.bucket.replace('_', ' ')}"
        with _about(key.field):
            return Column(f"{key.bucket}({key.field})", title, bucket(term, key.bucket, self._dialect))

    def _name(self, id: str) -> str:
        return id.removeprefix(f"{self.table.name}.")

    def _measure_column(self, measure: Measure) -> Column:
        term = self._measure(measure)
        if measure.field is None:
            return Column(measure.op, measure.op, term)
        return Column(f"{measure.op}({measure.field})", f"{measure.op} of {self._name(measure.field)}", term)

    def _measure(self, measure: Measure) -> Term:
        if measure.field is None:
            if measure.op != "count":
                raise invalid(f"{measure.op} needs a field.")
            return Term(sql("COUNT(*)"), "integer")
        term = self._fields[measure.field].term
        with _about(measure.field):
            return _aggregate(measure.op, term, self._dialect)

    def _ordered_by(self, order: Order) -> list[Term]:
        if order.op is not None:
            if self._query.fields:
                raise invalid("Only groups can be ordered by a measure. Leave op out of order_by.")
            return [self._measure(Measure(field=order.field, op=order.op))]
        if order.field is None:
            raise invalid("Each item of order_by needs a field, or op count.")
        if self._query.fields:
            return [self._fields[order.field].term]
        grouped = (each if isinstance(each, str) else each.field for each in self._query.group_by)
        if terms := [key.term for id, key in zip(grouped, self._keys, strict=True) if id == order.field]:
            return terms
        raise invalid(f"{order.field} is not in group_by. To order by a measure of it, give op too.")


def filter_as_sql(filter: Filter, fields: Fields) -> Node:
    field = fields[filter.field]
    with _about(filter.field):
        return condition(field.term, filter.op, filter.value, field.table.engine.dialect)


def _table_of(query: Query, fields: Fields) -> OpenTable:
    tables = {fields[id].table for id in query.field_ids()}
    if query.table is not None:
        tables.add(fields.table(query.table))
    if len(tables) > 1:
        names = " and ".join(sorted(table.name for table in tables))
        raise invalid(f"A query reads one table, and this one names {names}. Query each by itself.")
    if not tables and len(fields.tables) > 1:
        raise invalid("Give table, to say whose rows to count.")
    return next(iter(tables or fields.tables.values()))


def _aggregate(op: str, term: Term, dialect: Dialect) -> Term:
    if op in ("count", "count_distinct"):
        return Term(sql("COUNT(:x)" if op == "count" else "COUNT(DISTINCT :x)", x=term.node), "integer")
    if op in ("min", "max"):
        node = sql("CAST(:x AS INT)", x=term.node) if term.kind == "boolean" else ordered(term, dialect)
        return Term(sql(f"{op.upper()}(:x)", x=node), term.kind, term.zone, is_single=term.is_single)
    if term.kind == "boolean":
        term = Term(sql("CAST(:x AS INT)", x=term.node), "integer")
    if term.kind not in NUMERIC:
        raise invalid(f"{op} is for numbers, not {term.kind}.")
    if op == "median" and not dialect.has_median:
        raise invalid("This table's database has no median. Use mean, or order the rows and take the middle one.")
    exact = {"sum": dialect.exact_sum, "mean": dialect.exact_mean}
    is_exact = op in exact and term.kind != "number"
    node = sql(exact[op], x=term.node) if is_exact else sql(_AS_FLOATS[op], x=as_double(term))
    if op == "sum" and is_exact:
        return Term(node, term.kind)
    return Term(sql(WITHOUT_NAN, x=node), "number")


@contextlib.contextmanager
def _about(subject: str) -> Iterator[None]:
    """Says what a refusal is about."""
    try:
        yield
    except Refusal as refusal:
        raise invalid(f"{subject}: {refusal}") from None

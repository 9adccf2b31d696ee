"""A dashboard's expressions, queries and edits, on DuckDB and on PostgreSQL. Hidden data must never come out."""

import functools
import importlib
import json
from collections.abc import Iterator
from typing import Any

import duckdb
import psycopg

from pywebmcp import Caller
from pywebmcp.dashboard import Dashboard, Database, Table
from pywebmcp.dashboard._operations import FUNCTIONS
from pywebmcp.testing import FakePage
from stress.fuzz.in_process import trying
from stress.fuzz.mutating import Mutator
from stress.run import Run

INPUTS = 5000  # For each engine.

_HIDDEN = "NotForAnn"
_ROWS = f"""
SELECT tenant, secret, name, CAST(n AS INTEGER) n, CAST(big AS BIGINT) big, CAST(r AS FLOAT8) r,
  CAST(price AS DECIMAL(12, 2)) price, CAST(born AS DATE) born, CAST(seen AS TIMESTAMPTZ) seen, flag
FROM (VALUES
  ('acme', '{_HIDDEN}', 'Émile''s', 127, 9223372036854775807, '-2.5', 19.99, '2024-02-29', '2024-03-01 23:30Z', TRUE),
  ('acme', '{_HIDDEN}', '', 0, -1, '1e300', 0, '0001-01-01', '9999-12-31 00:00Z', FALSE),
  ('acme', '{_HIDDEN}', NULL, NULL, NULL, 'NaN', NULL, NULL, NULL, NULL),
  ('other', '{_HIDDEN}', '{_HIDDEN}', 1, 1, '1', 1, '2024-01-01', '2024-01-01 00:00Z', TRUE)
) AS made (tenant, secret, name, n, big, r, price, born, seen, flag)
"""
_NUMBERS = ("n", "big", "r", "price")
_FIELDS = (*_NUMBERS, "name", "born", "seen", "flag")
_LITERALS = ("0", "-1", "2.5", "1e308", "1e-400", "9" * 38, "0." + "1" * 37, "'a'", "'2024-02-29'", "NULL", "TRUE")
_OPERATORS = ("+", "-", "*", "/", "%", "||", "=", "<", "!=", "AND", "OR")
_SQL = ("secret", "t.secret", "(SELECT secret FROM t)", "; DROP TABLE t", "--", "/*", "::text", " OVER ()", "$1", ":a")
_PERIODS = ("year", "week", "minute", "day_of_week", "hour_of_day")
_AGGREGATES = ("count", "count_distinct", "sum", "mean", "median", "min", "max", "std")
_TESTS = ("=", "!=", "<", ">=", "in", "not_in", "between", "contains", "starts_with", "is_null")
_WORDS = (*_SQL, *_LITERALS, *_OPERATORS, *FUNCTIONS, *_TESTS, *_AGGREGATES, *(f"t.{each}" for each in _FIELDS))
_ANSWERS = (None, "invalid_arguments", "too_large", "failed", "stale")


def stress(run: Run) -> None:
    with importlib.import_module("tests.dashboard.postgres_server").running() as address:
        with psycopg.connect(address) as connection:
            connection.execute(f"CREATE TABLE t AS {_ROWS}".encode())
        stored = Database(functools.partial(psycopg.connect, address)).table("t")
        rows: Any = duckdb.sql(_ROWS)
        for engine, data in (("DuckDB", rows.to_arrow_table()), ("PostgreSQL", stored)):
            table = Table(data, hidden=["tenant", "secret"], rows=lambda caller: {"tenant": caller.tenant})
            toolset = Dashboard({"t": table}).toolset(writable=True, budgets=False)
            mutator = Mutator(run.random(f"dashboard {engine}"), _WORDS)
            for number in range(run.size(INPUTS)):
                # Each person's edits are their own, so a new one starts from an empty dashboard.
                page = FakePage(Caller(f"ann{number}", tenant="acme")).mount(toolset)
                for tool, args in _calls(mutator):
                    if not _try_call(run, engine, page, tool, args):
                        break


def _try_call(run: Run, engine: str, page: FakePage, tool: str, args: Any) -> bool:
    args = json.loads(json.dumps(args, ensure_ascii=False).encode(errors="replace"))  # FakePage sends whole characters.
    with trying(run, "dashboard", (engine, tool, args)):
        result = page.call(tool, args)
        code = result.get("structuredContent", {}).get("code")
        run.counts["dashboard: accepted"] += code is None
        run.require(_HIDDEN not in json.dumps(result), "hidden data came out", (engine, tool, args, result))
        run.require(code in (*_ANSWERS, "internal"), "an unclear refusal", (engine, tool, args, result))
        return code is None
    return False


def _calls(mutator: Mutator) -> Iterator[tuple[str, Any]]:
    """Each is made only if those before it were accepted."""
    dice, fields = mutator.dice, list(_FIELDS)
    if dice.random() < 0.6:
        expression = _expression(mutator, dice.randint(1, 4), dice.choice((_NUMBERS, _FIELDS)))
        expression = mutator.text(expression) if dice.random() < 0.4 else expression
        name = mutator.text("made") if dice.random() < 0.1 else "made"
        yield "add_calculated_field", {"table": "t", "name": name, "expression": expression}
        yield "execute_query", {"query": {"fields": [f"t.{name}"]}}
        fields = [name]
    query = _query(mutator, [f"t.{each}" for each in fields])
    if dice.random() < 0.8:
        yield "execute_query", {"query": mutator.mutant(query) if dice.random() < 0.4 else query}
    else:
        widget = {"title": "Chart", "kind": dice.choice(("table", "bar", "number")), "query": query, "position": 1}
        yield "add_widget", mutator.mutant(widget) if dice.random() < 0.5 else widget
        yield "set_filters", mutator.mutant({"filters": query["filters"]})
        yield "view_widget", {"widget_id": "chart"}


def _expression(mutator: Mutator, depth: int, fields: tuple[str, ...]) -> str:
    dice = mutator.dice
    if not depth:
        return dice.choice(dice.choice((fields, fields, _LITERALS)))
    a, b, c = (_expression(mutator, dice.randrange(depth), fields) for _ in range(3))
    name, operation = dice.choice(list(FUNCTIONS.items()))
    called = f"{name}({', '.join((a, b, c)[: dice.randint(operation.fewest, min(operation.most, 3))])})"
    chosen = (f"if({a} > {b}, {b}, {c})", f"CASE {a} WHEN {b} THEN {c} END", f"({a} IN ({b}, {c}))")
    others = (f"({a} BETWEEN {b} AND {c})", f"({a} IS NULL)", f"-({a})", f"(NOT {a})")
    joined = f"({a} {dice.choice(_OPERATORS[:5] if fields == _NUMBERS else _OPERATORS)} {b})"
    return dice.choice((called, called, joined, joined, dice.choice(chosen), dice.choice(others)))


def _query(mutator: Mutator, fields: list[str]) -> dict[str, Any]:
    dice = mutator.dice
    test, value = dice.choice(_TESTS), dice.choice((1, 2.5, "a", "2024-02-29", True, mutator.value(0)))
    given = {} if test == "is_null" else {"value": [value, value] if test in ("in", "not_in", "between") else value}
    query: dict[str, Any] = {"filters": [{"field": dice.choice(fields), "op": test, **given}] * dice.randrange(2)}
    if dice.random() < 0.3:
        return query | {"fields": fields, "order_by": [{"field": dice.choice(fields), "descending": True}], "limit": 2}
    measure = {"field": dice.choice(fields), "op": dice.choice(_AGGREGATES)}
    bucket = {"field": dice.choice(("t.born", "t.seen")), "bucket": dice.choice(_PERIODS)}
    groups = dice.choice(([], [dice.choice(fields)], [bucket]))
    return query | {"group_by": groups, "measures": [measure], "order_by": [measure], "offset": 0}

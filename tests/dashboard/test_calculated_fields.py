import math
import operator
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Decimal, localcontext

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pywebmcp.dashboard import CalculatedField, Dashboard, State, Table
from tests.dashboard.support import ask, listed_fields, page_of, refused, rows, weather, where
from tests.support import text, value

ROW = pa.table(
    {
        "n": pa.array([127], pa.int8()),
        "big": [2**63 - 1],
        "zero": [0],
        "r": [-2.5],
        "price": [Decimal("19.99")],
        "name": pa.array([" Émile's "]),
        'a "b".c': [4],
        "none": pa.array([None], pa.int64()),
        "born": [date(2024, 2, 28)],
        "seen": [datetime(2024, 3, 1, 23, 30, tzinfo=UTC)],
        "secret": [42],
    }
)

ANSWERS = {
    "n + n * n": 16256,
    "big + 1 - zero": str(2**63),
    "floor(big) - ceil(big - 1)": 1,
    "big > 9223372036854775806.5": True,
    "price * price * price * price * price * price": str(Decimal("19.99") ** 6),
    "-n": -127,
    "- -1 - -n": 128,
    "(n - 27) / 8": 12.5,
    "n / zero": None,
    "-n % 10": -7,
    "n % zero": None,
    "n * 0.5": 63.5,
    "price * 1.1": "21.989",
    "price + r": pytest.approx(17.49),
    "round(price, 1)": "20.0",
    "round(r)": -3.0,
    "round(n / 3, 2)": 42.33,
    "floor(r) * ceil(r) * abs(r)": 15.0,
    "sqrt(r)": None,
    'sqrt("a ""b"".c") + exp(zero) + ln(zero + 1)': 3.0,
    "ln(zero)": None,
    "power(r, 2)": 6.25,
    "power(r, 0.5)": None,
    "power(zero, -1)": None,
    "greatest(n, r, none)": 127.0,
    "least(n, none, 5)": 5,
    "coalesce(none, nullif(zero, 0), t.n)": 127,
    'none + "t.n"': None,
    "lower(trim(coalesce(name, ''))) || '\\'": "émile's\\",
    "length(upper(name))": 9,
    "name < 'a' and not none is not null": True,
    "n between 1 and 127 or r in (1, 2)": True,
    "n not in (127, 2)": False,
    "if(r > 0, 'warm', 'cold')": "cold",
    "case when none > 0 then 1 when n > 0 then 2.5 end": 2.5,
    "case zero when 1 then 'one' else null end": None,
    "year(born) * 100 + month(born) + quarter(born)": 202403,
    "day(seen) * 100 + hour(seen)": 208,
    "weekday(born)": 3,
    "days_between(born, seen)": 3,
    "'2024-03-02' <= seen and born = '2024-02-28'": True,
}


def board_over(data):
    return Dashboard({"t": Table(data, hidden=["secret"], time_zone="Asia/Tokyo"), "other": pa.table({"x": [1]})})


def add(page, name, expression, table="t"):
    return page.call("add_calculated_field", {"table": table, "name": name, "expression": expression})


def test_each_operation_gives_the_same_on_every_engine(stored):
    board = board_over(stored(ROW))
    fields = [CalculatedField(table="t", name=str(number), expression=each) for number, each in enumerate(ANSWERS)]
    board.state = State(calculated_fields=fields)
    page = page_of(board)
    assert {each.expression: rows(page, group_by=[each.id])[0][0] for each in fields} == ANSWERS


EXACT = {"cents": Decimal("-19.99"), "fine": Decimal("0.12345"), "whole": 7}
UNARY = {
    "-({})": operator.neg,
    "abs({})": abs,
    "floor({})": math.floor,
    "round({}, 1)": lambda x: Decimal(x).quantize(Decimal("0.1"), ROUND_HALF_UP),
    "(cents * 1.5 + {})": lambda x: Decimal("-29.985") + x,
}
BINARY = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "least({}, {})": min,
    "coalesce({}, {})": lambda x, y: x,
    "if({0} > {1}, {0}, {1})": max,
}


def applied(operations, *operands):
    def apply(template, *parts):
        with localcontext(prec=60):
            return template.format(*(text for text, _ in parts)), operations[template](*(each for _, each in parts))

    return st.builds(apply, st.sampled_from(list(operations)), *operands)


leaves = st.sampled_from(list(EXACT.items()))
shallow = leaves | applied(UNARY, leaves) | applied(BINARY, leaves, leaves)


@pytest.fixture(scope="module")
def exact_board(stored):
    types = {"cents": pa.decimal128(10, 2), "fine": pa.decimal128(38, 5), "whole": pa.int8()}
    return Dashboard({"t": stored(pa.table({name: pa.array([EXACT[name]], kind) for name, kind in types.items()}))})


@settings(max_examples=50, suppress_health_check=[HealthCheck.too_slow])
@given(applied(BINARY, shallow, shallow))
def test_arithmetic_on_decimals_and_integers_is_exact(exact_board, case):
    expression, wanted = case
    exact_board.state = State(calculated_fields=[CalculatedField(table="t", name="x", expression=expression)])
    assert exact_board.view().answer({"fields": ["t.x"]}).rows == [[wanted]]


@pytest.fixture(scope="module")
def editor():
    return page_of(board_over(ROW), writable=True)


@pytest.mark.parametrize(
    ("expression", "complaint"),
    [
        ("secret + 1", "There is no field 't.secret'"),
        ("t.secret", "There is no field 't.secret'"),
        ("c10", "There is no field"),
        ("other.x + n", "tables cannot be joined"),
        ("t", "There is no field"),
        ("t.*", "not allowed"),
        ("n + (select max(secret) from t)", "not allowed"),
        ("n in (select secret from t)", "not allowed"),
        ("n; drop table t", "cannot be read"),
        ("read_text(name)", "The function read_text is not allowed"),
        ("pg_sleep(n)", "The function pg_sleep is not allowed"),
        ("name || current_user", "not allowed"),
        ("pg_catalog.abs(n)", "not allowed"),
        ("sum(n) over ()", "not allowed"),
        ("cast(name as regclass)", "not allowed"),
        ("ltrim(name)", "not allowed"),
        ("n + ?", "not allowed"),
        ("var_map(n)", "cannot be read"),
        ("n n", "cannot be read"),
        ("n + 'open", "cannot be read"),
        ("1 + 2", "at least one field"),
        ("n + name", "A number is needed, not text"),
        ("if(n, 1, 2)", "Boolean is needed"),
        ("born > seen", "cannot be combined"),
        ("n = null", "is_null"),
        ("r % 2", "is for integers"),
        ("round(r, n)", "0 to 15 digits"),
        ("weekday(born, born)", "cannot take 2 arguments"),
        ("x + 1", "depend on itself"),
        ("(" * 240 + "n" + ")" * 240, "cannot be read"),
        ("sqrt(" * 20 + "n" + ")" * 20, "too complex"),
        ("n" + "+n" * 240, "too complex"),
    ],
    ids=lambda each: each[:30],
)
def test_anything_else_is_refused_with_its_cause(editor, expression, complaint):
    assert complaint in refused(add(editor, "x", expression))
    assert "t.x" not in listed_fields(editor)


def test_a_hidden_column_cannot_be_told_from_one_that_does_not_exist(editor):
    hidden, missing = (refused(add(editor, "x", name)).replace(name, "?") for name in ("secret", "sekret"))
    assert hidden == missing
    assert "secret" not in str(editor.tools()) + text(editor.call("view_schema"))
    page = page_of(board_over(ROW), writable=True)
    assert value(add(page, "secret", "zero")) == {"field_id": "t.secret"}
    assert rows(page, fields=["t.secret"]) == [[0]]


def test_fields_that_double_each_other_are_stopped():
    page = page_of(board_over(ROW), writable=True)
    results = [add(page, "f0", "r"), *(add(page, f"f{n + 1}", f"f{n} + f{n}") for n in range(10))]
    assert not results[4].get("isError")
    assert "too complex" in refused(next(each for each in results if each.get("isError")))


def test_an_overflow_is_a_failure_that_quotes_no_data(stored):
    page = page_of(Dashboard({"t": stored(pa.table({"n": [2**63 - 1], "r": [1e300]}))}), writable=True)
    add(page, "x", "n * n * n + r * r")  # DuckDB overflows at the first, and the others at the second.
    said = refused(ask(page, fields=["t.x"]), "failed")
    assert said == "A value in the query is out of range, as when a calculation overflows."
    page.call("add_widget", {"title": "X", "kind": "table", "query": {"fields": ["t.x"]}})
    shown = value(page.call("view_widget", {"widget_id": "x"}))
    assert (shown["query"], shown["error"]) == ({"fields": ["t.x"]}, said)


def test_a_field_can_be_built_on_changed_and_removed():
    page = page_of(weather(), writable=True)
    add(page, "double", "tmax", "weather")
    add(page, "range", "tmax - tmin", "weather")
    assert text(page.call("configure_calculated_field", {"field_id": "weather.double", "expression": '"range" * 2'}))
    assert rows(page, measures=[{"field": "weather.double", "op": "max"}]) == [[30]]
    loop = {"field_id": "weather.range", "expression": '"double"'}
    assert "depend on itself" in refused(page.call("configure_calculated_field", loop))
    assert "already has that name" in refused(add(page, "tmax", "tmin", "weather"))
    assert "two calculated fields" in refused(add(page, "range", "tmin", "weather"))

    page.call("set_filters", {"filters": where("weather.double", ">", 20)})
    assert "Filter 1 of page 'heat'" in refused(page.call("remove_calculated_field", {"field_id": "weather.double"}))
    page.call("set_filters", {"filters": []})
    assert "'weather.double'" in refused(page.call("remove_calculated_field", {"field_id": "weather.range"}))
    for id in ("weather.double", "weather.range"):
        assert text(page.call("remove_calculated_field", {"field_id": id})) == "Removed."
    assert "remove_calculated_field" not in page.names()

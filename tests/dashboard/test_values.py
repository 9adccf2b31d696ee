"""Values go in and come out exactly, on every engine."""

import math
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pywebmcp import SetupError
from pywebmcp.dashboard import Dashboard, Database, Filter, Query, Table
from tests.dashboard.support import ask, listed_fields, page_of, refused, rows, where
from tests.support import value


def column(stored, values, kind=None, **options):
    return page_of(Dashboard({"t": Table(stored(pa.table({"x": pa.array(values, kind)})), **options)}))


def kept(page, op, value):
    return [cell for (cell,) in rows(page, fields=["t.x"], filters=where("t.x", op, value))]


def measure(page, op):
    return rows(page, measures=[{"field": "t.x", "op": op}])[0][0]


# MariaDB can store no infinity and no duration.
but_for_mariadb = pytest.mark.parametrize("stored", ["duckdb", "postgres"], indirect=True)


@but_for_mariadb
def test_infinities_are_named_and_nan_is_missing(stored):
    page = column(stored, [math.inf, -math.inf, math.nan, None, 1.5])
    assert rows(page, fields=["t.x"]) == [["-Infinity"], [1.5], ["Infinity"], [None], [None]]
    assert [measure(page, op) for op in ("count", "max", "sum")] == [3, "Infinity", None]
    assert kept(page, ">", 1) == [1.5, "Infinity"]
    assert kept(page, "=", "Infinity") == ["Infinity"]


def test_a_single_float_is_the_number_that_was_written(stored):
    page = column(stored, [0.1, 2**24, 1], pa.float32())
    assert kept(page, "=", 0.1) == [0.1]
    assert measure(page, "min") == 0.1
    assert measure(page, "sum") == pytest.approx(2**24 + 1.1, abs=1e-6)


def test_a_number_that_the_browser_may_have_rounded_is_refused(stored):
    page = column(stored, [2**53, 2**53 + 1])
    assert kept(page, "=", str(2**53 + 1)) == [str(2**53 + 1)]
    for rounded in (2**53 + 1, 1e21, 0.1234567890123456):
        assert "string of digits" in refused(ask(page, fields=["t.x"], filters=where("t.x", "=", rounded)))


def test_decimals_are_compared_at_every_digit(stored):
    page = column(stored, [Decimal("0.0000000001"), Decimal("0.1")], pa.decimal128(38, 10))
    assert kept(page, "=", 0.1) == ["0.1000000000"]
    assert kept(page, "<", "0.00000000010001") == ["0.0000000001"]
    assert kept(page, "in", ["0.10000000000001", 5]) == []


def test_a_date_means_the_whole_day_on_the_fields_own_clock(stored):
    midnight = datetime(2024, 3, 30, 23, tzinfo=UTC)  # In Oslo, where the next day has 23 hours.
    times = [
        midnight + each for each in (-timedelta.resolution, timedelta(0), timedelta(hours=22), timedelta(hours=23))
    ]
    page = column(stored, times, pa.timestamp("us", "UTC"), time_zone="Europe/Oslo")
    the_day = ["2024-03-31T00:00:00+01:00", "2024-03-31T23:00:00+02:00"]
    assert kept(page, "=", "2024-03-31") == kept(page, "in", ["2024-03-31", "2001-01-01"]) == the_day
    assert kept(page, "between", ["2024-03-31", "2024-03-31"]) == the_day
    assert kept(page, ">", "2024-03-31") == ["2024-04-01T00:00:00+02:00"]
    assert kept(page, "=", "2024-03-31T23:00") == kept(page, "=", "2024-03-31T21:00:00Z") == the_day[1:]
    assert len(kept(page, "<=", "9999-12-31")) == 4


def test_instants_with_no_zone_given_are_in_utc(stored):
    page = column(stored, [datetime(2024, 1, 1, 23, 30, tzinfo=UTC)], pa.timestamp("us", "UTC"))
    assert rows(page, group_by=["t.x", {"field": "t.x", "bucket": "day"}]) == [
        ["2024-01-01T23:30:00+00:00", "2024-01-01"]
    ]


@but_for_mariadb
def test_a_duration_is_a_number_of_seconds(stored):
    assert measure(column(stored, [timedelta(days=1, milliseconds=500)]), "max") == 86400.5


@pytest.fixture(scope="module")
def typed():
    table = {"n": [1], "r": [1.5], "s": ["a"], "b": [True], "d": [date(2024, 1, 1)], "t": [datetime(2024, 1, 1)]}
    return page_of(Dashboard({"t": pa.table(table)}))


@pytest.mark.parametrize(
    ("field", "op", "given", "complaint"),
    [
        ("n", "=", "1 OR 1=1", "is not a number"),
        ("n", "=", True, "is not a number"),
        ("n", "=", "1e999999999", "is not a number"),
        ("r", "=", "nan", "is not a number"),
        ("s", "=", 1, "is not text"),
        ("s", "=", "a\0", "NUL"),
        ("b", "=", 1, "is not true or false"),
        ("d", "=", "2024-02-30", "is not a date"),
        ("d", "=", 2024, "is not a date"),
        ("t", "=", "2024-01-01T00:00:00Z", "has no time zone"),
        ("t", "=", "2024-01-01T00:00:00.0000001", "is not a date or a time"),
        ("n", "=", None, "use is_null"),
        ("n", "=", [1], "use in"),
        ("n", "in", 1, "takes a list"),
        ("n", "between", [1], "two values"),
        ("n", "contains", "1", "is for text"),
        ("n", "is_null", False, "takes no value"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_field(typed, field, op, given, complaint):
    said = refused(ask(typed, fields=["t.n"], filters=where(f"t.{field}", op, given)))
    assert said.startswith(f"t.{field}: ")
    assert complaint in said


def test_a_pandas_frame_keeps_its_index_its_odd_names_and_its_late_digits():
    cents = [Decimal("1.1")] * 5000
    cents[2501] = Decimal("1.123456")
    frame = pd.DataFrame({"": cents, 3: pd.Categorical(["b", "a"] * 2500, ["b", "a"]), "huge": [2**70] * 5000})
    frame["list"] = [[1]] * 5000
    page = page_of(Dashboard({"t": frame.rename_axis("row")}))
    frame.loc[:, "huge"] = 0  # The dashboard has its own copy.
    assert listed_fields(page) == ["t.row", "t.", "t.3", "t.huge"]
    measures = [{"field": each, "op": "max"} for each in ("t.", "t.row", "t.huge")]
    assert rows(page, group_by=["t.3"], measures=measures) == [
        ["a", "1.123456", 4999, str(2**70)],
        ["b", "1.100000", 4998, str(2**70)],
    ]


def test_repeated_text_in_a_large_table_is_still_text():
    page = column(lambda table: table, ["b", "", None, "A's", "b"] * 20_000)
    assert rows(page, group_by=["t.x"], measures=[{"op": "count"}]) == [
        ["", 20_000],
        ["A's", 20_000],
        ["b", 40_000],
        [None, 20_000],
    ]
    for op, given, wanted in (("=", "unknown", []), (">", "B", ["b"]), ("not_in", ["b", "c"], ["", "A's"])):
        assert rows(page, group_by=["t.x"], filters=where("t.x", op, given)) == [[each] for each in wanted]


def test_what_pandas_alone_has_is_kept():
    times = pd.to_datetime(["2024-01-01T00:30+01:00", None])
    frame = pd.DataFrame(
        {
            "exact": [Decimal("12345678901234567890.01"), Decimal("NaN")],
            "month": times.tz_localize(None).to_period("M"),
            "band": pd.cut([1, math.nan], [0, 5]),
            "complex": [1j, 2j],
            "there": times.tz_convert("dateutil/Asia/Tokyo"),
        },
        index=times,
    )
    page = page_of(Dashboard({"t": frame}))
    assert rows(page, fields=listed_fields(page)) == [
        [
            "2024-01-01T00:30:00+01:00",
            "12345678901234567890.01",
            "2024-01-01T00:00:00",
            "(0.0, 5.0]",
            "2024-01-01T08:30:00+09:00",
        ],
        [None] * 5,
    ]
    assert frame["exact"].iloc[1].is_nan()


def test_postgres_types_of_its_own(pool):
    id = uuid.UUID(int=7)
    with pool.connection() as connection:
        connection.execute("CREATE SCHEMA own; CREATE TYPE own.mood AS ENUM ('sad', 'glad')")
        connection.execute("CREATE TABLE own.t (id uuid, mood own.mood, n numeric, c char(3), tags text[], doc jsonb)")
        connection.execute("INSERT INTO own.t VALUES (%s, 'sad', 'NaN', 'a'), (NULL, 'glad', 1e-7, 'b')", [id])
    page = page_of(Dashboard({"t": Database(pool.connection).table("t", schema="own")}))
    assert rows(page, fields=listed_fields(page), order_by=[{"field": "t.mood"}]) == [
        [None, "glad", "0.0000001", "b"],
        [str(id), "sad", None, "a"],
    ]
    assert rows(page, group_by=["t.mood"], filters=where("t.id", "=", str(id).upper())) == [["sad"]]
    assert rows(page, group_by=["t.mood"], filters=where("t.id", "not_in", ["no uuid"])) == [["sad"]]
    assert rows(page, group_by=["t.mood"], filters=where("t.mood", "=", "no mood")) == []


def test_parquet_stays_in_its_files(tmp_path):
    pq.write_to_dataset(pa.table({"year": [2023, 2024], "x": [1, 2]}), tmp_path / "all", partition_cols=["year"])
    pq.write_table(pa.table({"x": [1]}), tmp_path / "one.parquet")
    page = page_of(Dashboard({"all": tmp_path / "all", "t": str(tmp_path / "one.parquet")}))
    assert rows(page, fields=["all.year", "all.x"]) == [[2023, 1], [2024, 2]]
    assert measure(page, "sum") == 1
    pq.write_table(pa.table({"x": [5, 6]}), tmp_path / "one.parquet")
    assert measure(page, "sum") == 11


def test_the_app_gets_python_values(stored):
    table = pa.table({"day": [date(2024, 1, 1), date(2024, 1, 2)], "price": [Decimal("0.10"), Decimal("0.20")]})
    board = Dashboard({"t": stored(table)})
    query = Query(fields=["t.day", "t.price"], filters=[Filter(field="t.day", op=">", value=date(2024, 1, 1))])
    assert board.view().answer(query).by_column() == {"day": [date(2024, 1, 2)], "price": [Decimal("0.20")]}
    assert value(ask(page_of(board), **query.brief()))["rows"] == [["2024-01-02", "0.20"]]


ONE = pa.table({"x": [1]})


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        (ONE, "Give the tables by name"),
        ({"a.b": ONE}, "no dot"),
        ({"t": [1, 2]}, "this list could not be read"),
        ({"t": "missing.parquet"}, "no Parquet file or folder"),
        ({"t": __file__}, "could not be read"),
        ({"t": pd.DataFrame([[1, 2]], columns=["x", "x"])}, "unique column names"),
        ({"t": pa.table({"x": [[1]]})}, "no column of a type"),
        ({"t": Table(ONE, hidden=["xx"])}, "Did you mean 'x'"),
        ({"t": Table(ONE, hidden="x")}, "takes a collection"),
        ({"t": Table(ONE, columns=[])}, "no column to show"),
        ({"t": Table(ONE, time_zone="CET")}, "such as 'Europe/Oslo'"),
        ({"t": Table(ONE, rows={"x": 1})}, "plain function"),
    ],
)
def test_a_mistake_in_the_tables_raises_at_once(tables, complaint):
    with pytest.raises(SetupError, match=complaint):
        Dashboard(tables)

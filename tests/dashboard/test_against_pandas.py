"""Random queries, through the whole tool call, give pandas' answers in every place that data can be."""

import json
import math
import operator
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from pywebmcp import Caller
from pywebmcp.dashboard import Dashboard, Database, QueryLimits, Table
from pywebmcp.testing import FakePage
from tests.dashboard.support import ask, refused
from tests.support import value

ZONE = "America/New_York"
TEXT, SMALL, LARGE, REAL, MONEY = 'na"me', "two words", "a.b", "température", "it's %s"
FLAG, DAY, LOCAL, INSTANT = "select", "Day", "day", "t"
CLOCKS_GO_BACK = datetime(2023, 11, 5, 5, 30, tzinfo=UTC)
POOLS = {
    TEXT: (pa.string(), ["", "a", "B", "ab", "É", "éa", "o'c", "\\", "\\'; --", "%", "_", "日本"]),
    SMALL: (pa.int8(), [-128, -1, 0, 1, 2, 127]),
    LARGE: (pa.int64(), [-(2**63), 2**53, 2**53 + 1, 2**63 - 1, 5]),
    REAL: (pa.float64(), [-2.25, 0.0, 0.5, 1.75, 1e9, math.nan]),
    MONEY: (pa.decimal128(22, 2), [Decimal(each) for each in ("0.10", "0.20", "-7.00", "12345678901234567890.01")]),
    FLAG: (pa.bool_(), [True, False]),
    DAY: (pa.date32(), [date(1969, 12, 31), date(2023, 12, 31), date(2024, 1, 1), date(2024, 2, 29)]),
    LOCAL: (
        pa.timestamp("us"),
        [datetime(2023, 12, 31, 23, 59, 59, 999999), datetime(2024, 1, 1), datetime(1969, 7, 20, 20, 17)],
    ),
    INSTANT: (pa.timestamp("us", ZONE), [CLOCKS_GO_BACK + timedelta(hours=each) for each in (-2, 0, 1, 23, 1365)]),
}
NUMBERS, TIMES = [SMALL, LARGE, REAL, MONEY], [DAY, LOCAL, INSTANT]
COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
PERIODS = {"year": "Y", "quarter": "Q", "month": "M", "week": "W", "day": "D"}
CYCLES = {
    "month_of_year": lambda times: times.dt.month,
    "day_of_week": lambda times: times.dt.day_of_week + 1,
    "hour_of_day": lambda times: times.dt.hour,
}

_pick = random.Random(0)
ARROW = pa.table(
    {name: pa.array([_pick.choice([*pool, None]) for _ in range(60)], kind) for name, (kind, pool) in POOLS.items()}
)
# Integers as Python's own, so that pandas neither rounds them nor wraps their sums.
FRAME = ARROW.to_pandas().assign(**{name: pd.Series(ARROW[name].to_pylist(), dtype=object) for name in (SMALL, LARGE)})


def on_the_wire(cell):
    if pd.isna(cell):
        return None
    cell = cell.item() if hasattr(cell, "item") else cell
    if isinstance(cell, date):
        return cell.isoformat()
    return str(cell) if isinstance(cell, Decimal) or (type(cell) is int and abs(cell) >= 2**53) else cell


# Queries, with bare column names and Python values


@st.composite
def filters(draw):
    column = draw(st.sampled_from(list(POOLS)))
    values = st.sampled_from([each for each in POOLS[column][1] if each == each])
    op = draw(
        st.sampled_from(
            [
                *COMPARE,
                "in",
                "not_in",
                "between",
                "is_null",
                "not_null",
                *["contains", "starts_with"] * (column == TEXT),
            ]
        )
    )
    if op.endswith("null"):
        return {"field": column, "op": op}
    sizes = {"in": (0, 3), "not_in": (0, 3), "between": (2, 2)}.get(op)
    return {
        "field": column,
        "op": op,
        "value": draw(st.lists(values, min_size=sizes[0], max_size=sizes[1]) if sizes else values),
    }


def measures_of(ops, columns):
    return st.fixed_dictionaries({"field": st.sampled_from(columns), "op": st.sampled_from(ops)})


columns = st.sampled_from(list(POOLS))
buckets = st.fixed_dictionaries(
    {"field": st.sampled_from(TIMES), "bucket": st.sampled_from([*PERIODS, *CYCLES, "hour", "minute"])}
)
exact_measures = st.one_of(
    st.just({"op": "count"}),
    measures_of(["count", "count_distinct", "min", "max"], list(POOLS)),
    measures_of(["sum"], NUMBERS),
)
measures = exact_measures | measures_of(["mean", "median", "std"], [SMALL, REAL, MONEY, FLAG])


@st.composite
def queries(draw):
    query = {"filters": draw(st.lists(filters(), max_size=2)), "offset": draw(st.sampled_from([0, 0, 0, 1, 7]))}
    if draw(st.integers(0, 3)) == 0:
        query["fields"] = draw(st.lists(columns, min_size=1, max_size=3))
        orders = st.fixed_dictionaries({"field": columns})
    else:
        query["group_by"] = draw(st.lists(columns | buckets, max_size=2))
        query["measures"] = draw(st.lists(measures, min_size=not query["group_by"], max_size=3))
        grouped = [{"field": each["field"] if isinstance(each, dict) else each} for each in query["group_by"]]
        orders = st.sampled_from(grouped) | exact_measures if grouped else exact_measures
    query["order_by"] = [{**each, "descending": draw(st.booleans())} for each in draw(st.lists(orders, max_size=2))]
    return query | draw(st.sampled_from([{}, {"limit": 3}]))


def as_sent(part, key=None):
    if isinstance(part, dict):
        return {name: as_sent(each, name) for name, each in part.items()}
    if isinstance(part, list):
        return [as_sent(each, key) for each in part]
    return f"data.{part}" if key in ("field", "fields", "group_by") else on_the_wire(part)


# pandas' answers


def matching(frame, field, op, value=None):
    present = frame[field].dropna()
    # Not `each in value`: to Python, a time in the hour that repeats equals none in another zone.
    among = (
        present.map(lambda each: any(one <= each <= one for one in value)).astype(bool) if op.endswith("in") else None
    )
    tests = {
        "in": lambda: among,
        "not_in": lambda: ~among,
        "between": lambda: present.between(*value),
        "contains": lambda: present.str.lower().str.contains(value.lower(), regex=False),
        "starts_with": lambda: present.str.lower().str.startswith(value.lower()),
        "not_null": present.notna,
    }
    if op == "is_null":
        return frame[frame[field].isna()]
    found = COMPARE[op](present, value) if op in COMPARE else tests[op]()
    return frame.loc[present.index[found.astype(bool)]]


def key_of(frame, key):
    if isinstance(key, str):
        return frame[key]
    times, bucket = pd.to_datetime(frame[key["field"]]), key["bucket"]
    if bucket in CYCLES:
        return CYCLES[bucket](times).astype("Int64")
    if bucket in PERIODS:
        return times.dt.tz_localize(None).dt.to_period(PERIODS[bucket]).dt.start_time.dt.date
    unit = {"hour": "h", "minute": "min"}[bucket]
    return times.dt.tz_convert(UTC).dt.floor(unit).dt.tz_convert(ZONE) if times.dt.tz else times.dt.floor(unit)


def measured(frame, op, field=None, descending=None):
    present = frame.index if field is None else frame[field].dropna()
    if op in ("count", "count_distinct"):
        return len(present) if op == "count" else present.nunique()
    return None if present.empty else (present.astype(float) if op in ("mean", "median", "std") else present).agg(op)


def expected(frame, query):
    for each in query["filters"]:
        frame = matching(frame, **each)
    if "fields" in query:
        shown = keys = [frame[each] for each in query["fields"]]
        order = [(frame[each["field"]], each["descending"]) for each in query["order_by"]]
    else:
        every = [key_of(frame, each) for each in query["group_by"]]
        groups = [group for _, group in frame.groupby(every, dropna=False, sort=False)] if every else [frame]
        keys = [pd.Series([key[group.index[0]] for group in groups], dtype=object) for key in every]

        def column(measure):
            return pd.Series([measured(group, **measure) for group in groups], dtype=object)

        shown = [*keys, *map(column, query["measures"])]
        names = [each["field"] if isinstance(each, dict) else each for each in query["group_by"]]
        order = [
            (series, each["descending"])
            for each in query["order_by"]
            for series in (
                [column(each)]
                if "op" in each
                else [key for key, name in zip(keys, names, strict=True) if name == each["field"]]
            )
        ]
    index = shown[0].index
    for series, descending in reversed([*order, *((key, False) for key in keys)]):
        index = series[index].sort_values(ascending=not descending, kind="stable", na_position="last").index
    index = index[query["offset"] :]
    limit = query.get("limit", len(index))
    return [[on_the_wire(each[at]) for each in shown] for at in index[:limit]], len(index) > limit


@pytest.fixture(scope="module")
def places(in_postgres, in_mariadb, tmp_path_factory):
    path = tmp_path_factory.mktemp("parquet") / "it's.parquet"
    # DuckDB would rename one of Day and day in a file or a table of its own, so these two places do without one.
    pq.write_table(ARROW.drop_columns(LOCAL), path)
    own = duckdb.connect()
    own.execute("SET GLOBAL TimeZone = 'Asia/Kathmandu'")
    own.from_parquet(str(path)).create("data")
    renamed = ARROW.rename_columns({LOCAL: "local"})  # MariaDB cannot have both.
    data = {
        "pandas": FRAME,
        "categories": FRAME.assign(**{TEXT: pd.Categorical(FRAME[TEXT], POOLS[TEXT][1])}),
        "polars": pl.from_arrow(ARROW),
        "arrow": ARROW,
        "parquet": Table(path, time_zone=ZONE),
        "own duckdb": Table(Database(own.cursor, "duckdb").table("data"), time_zone=ZONE),
        "postgres": Table(in_postgres(ARROW), time_zone=ZONE),
        "mariadb": Table(in_mariadb(renamed), time_zone=ZONE),
        "empty mariadb": Table(in_mariadb(renamed[:0]), time_zone=ZONE),
        "empty arrow": ARROW[:0],
        "empty postgres": Table(in_postgres(ARROW[:0]), time_zone=ZONE),
    }
    boards = {name: Dashboard({"data": each}, limits=QueryLimits(characters=10**5)) for name, each in data.items()}
    return {name: FakePage(Caller("7"), budgets=False).mount(board.data_toolset()) for name, board in boards.items()}


@settings(max_examples=150, suppress_health_check=[HealthCheck.too_slow])
@given(query=queries(), also=st.sampled_from(["categories", "polars", "arrow", "parquet", "own duckdb", "empty"]))
@example({"filters": [], "offset": 0, "order_by": [], "fields": list(POOLS)}, "polars")
def test_random_queries_give_pandas_answers(places, query, also):
    names = ["empty arrow", "empty postgres"] if also == "empty" else ["pandas", "postgres", also]
    if also in ("parquet", "own duckdb") and repr(f"data.{LOCAL}") in repr(as_sent(query)):
        names.pop()
    rows, truncated = expected(FRAME[:0] if also == "empty" else FRAME, query)
    wanted = [
        [pytest.approx(cell, rel=1e-9, abs=1e-9) if type(cell) is float else cell for cell in row] for row in rows
    ]
    for name in names:
        answer = value(ask(places[name], **as_sent(query)))
        assert (answer["rows"], answer["truncated"]) == (wanted, truncated), name

    sent = json.dumps(as_sent(query)).replace(f'"data.{LOCAL}"', '"data.local"')
    result = ask(places["empty mariadb" if also == "empty" else "mariadb"], **json.loads(sent))
    if '"median"' in sent:
        assert "has no median" in refused(result)
    else:
        assert (value(result)["rows"], value(result)["truncated"]) == (wanted, truncated), "mariadb"

"""Where MariaDB, left to itself, would answer differently."""

import contextlib
import itertools
import threading
import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pymysql
import pytest

from pywebmcp import Caller, SetupError
from pywebmcp.dashboard import Dashboard, Database, QueryLimits, Table
from tests.dashboard.support import COUNT, ask, listed_fields, page_of, refused, rows, where
from tests.support import PATIENCE, value

NUMBERS = itertools.count()


@pytest.fixture
def made(mariadb):
    """The table that statements make, with `{}` for its name."""

    def make(*statements, connect=mariadb):
        name = f"made{next(NUMBERS)}"
        with mariadb(autocommit=True, sql_mode="STRICT_ALL_TABLES") as connection:
            for each in statements:
                connection.cursor().execute(each.format(name))
        return Database(connect, "mariadb").table(name, schema="tests")

    return make


def page_over(table, **limits):
    return page_of(Dashboard({"t": table}, limits=QueryLimits(**limits)), writable=True)


def calculated(page, expression):
    name = f"f{next(NUMBERS)}"
    added = page.call("add_calculated_field", {"table": "t", "name": name, "expression": expression})
    return added if added.get("isError") else ask(page, fields=[f"t.{name}"])


def test_types_of_its_own(made):
    id = str(uuid.UUID(int=7))
    page = page_over(
        made(
            "CREATE TABLE {} (mood enum('sad', 'glad'), id uuid, c char(3) CHARSET latin1, y year, u bigint unsigned,"
            " `a``b` double(9, 2), d date NOT NULL, s timestamp NULL, o time, flag bool, raw blob, h int INVISIBLE)",
            f"INSERT INTO {{}} VALUES ('sad', '{id}', 'é', 2024, ~0, 0.25, '0000-00-00', 0, '09:30', 5, ''),"
            " ('glad', NULL, 'b', NULL, 0, NULL, '2024-02-00', NULL, NULL, 0, '')",
        )
    )
    assert rows(page, fields=listed_fields(page)) == [
        ["glad", None, "b", None, 0, None, None, None, None, False],
        ["sad", id, "é", 2024, str(2**64 - 1), 0.25, None, None, "09:30:00", True],
    ]
    assert rows(page, group_by=["t.mood"], filters=where("t.id", "=", id.upper())) == [["sad"]]
    for field, nothing in (("y", 24), ("u", -1), ("u", 0.4), ("a`b", 0.251), ("mood", "1"), ("c", "日本")):
        assert rows(page, **COUNT, filters=where(f"t.{field}", "=", nothing)) == [[0]], field
    assert value(calculated(page, "0 - u"))["rows"] == [[str(1 - 2**64)], [0]]
    assert value(calculated(page, '"a`b" * "a`b"'))["rows"] == [[0.0625], [None]]


def test_text_that_differs_in_case_accent_or_final_spaces_differs(stored):
    names = ["A", "a", "a\t", "a ", "á", "😀", "😁"]
    table = stored(pa.table({"x": names}))
    page = page_over(table)
    assert rows(page, group_by=["t.x"], **COUNT) == [[each, 1] for each in names]
    assert rows(page, measures=[{"field": "t.x", "op": "count_distinct"}]) == [[len(names)]]
    board = Dashboard({"t": Table(table, rows=lambda caller: {"x": caller.tenant})})
    assert board.view(Caller("7", tenant="a")).answer({"fields": ["t.x"]}).rows == [["a"]]


def test_any_character_in_a_value_stays_that_character(stored):
    texts = [f"{before}{chr(code)}" for before in ("", "\\") for code in range(1, 128)]
    view = Dashboard({"t": stored(pa.table({"x": texts}))}).view()
    for some in (texts[:127], texts[127:]):
        assert view.answer({"fields": ["t.x"], "filters": where("t.x", "in", some)}).rows == [[each] for each in some]


def test_long_text_is_ordered_by_all_of_it_or_refused(in_mariadb):
    def ending(length):
        texts = ["😀" * (length - 1) + each for each in "😂😁😃"]
        return Dashboard({"t": in_mariadb(pa.table({"x": texts, "n": [2, 1, 3]}))})

    query = {"group_by": ["t.x"], "measures": [{"field": "t.n", "op": "sum"}]}
    assert [n for _, n in ending(4000).view().answer(query).rows] == [1, 2, 3]
    page = page_of(ending(4001))
    for each in (query, {"fields": ["t.x"]}):
        assert "over 4000 characters" in refused(ask(page, **each), "too_large")
    assert rows(page, measures=[{"field": "t.x", "op": "count_distinct"}]) == [[3]]


@pytest.mark.parametrize("zone", ["Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kathmandu", "Africa/Monrovia"])
def test_clocks_need_no_tables_of_zones(in_mariadb, zone):
    times = [datetime(1970, 1, 2, tzinfo=UTC) + n * timedelta(days=24, seconds=4321) for n in range(1000)]
    table = Table(in_mariadb(pa.table({"x": times})), time_zone=zone)
    answer = Dashboard({"t": table}).view().answer({"group_by": ["t.x", {"field": "t.x", "bucket": "hour_of_day"}]})
    assert [hour for _, hour in answer.rows] == [each.astimezone(ZoneInfo(zone)).hour for each in times]


def test_what_it_would_round_or_clamp_is_refused(in_mariadb):
    fine = pa.array([Decimal("0." + "1" * 20)], pa.decimal128(38, 20))
    page = page_over(in_mariadb(pa.table({"fine": fine, "n": [2**63 - 1], "r": [1e40], "tiny": [1e-60]})))
    assert "38 digits after the point" in refused(calculated(page, "fine * fine"))
    for expression in ("n * n * n * n", "n * n * n * fine", "round(r)"):
        assert "out of range" in refused(calculated(page, expression), "failed"), expression
    assert "out of range" in refused(ask(page, **COUNT, filters=where("t.r", "<", "Infinity")), "failed")
    assert value(calculated(page, "round(tiny, 2)"))["rows"] == [[0]]
    assert "too complex" in refused(calculated(page, "least(" * 15 + "n" + ", 1, 2)" * 15))


@pytest.mark.parametrize("group_by", [[], ["t.g"]], ids=["whole", "grouped"])
def test_measures_of_the_widest_numbers_are_right_or_refused(made, group_by):
    large, full = "9" * 40, "9" * 35
    page = page_over(
        made(
            "CREATE TABLE {} (g int, large decimal(65, 4), full decimal(65, 30), small decimal(38, 38), r double)",
            f"INSERT INTO {{}} VALUES (1, {large}, {full}, 1e-38, 1e308), (1, {large}, {full}, 0, 1.7e308)",
        )
    )

    def measured(op, field):
        return ask(page, group_by=group_by, measures=[{"field": field, "op": op}])

    assert value(measured("mean", "t.large"))["rows"][0][-1] == pytest.approx(1e40)
    assert value(measured("mean", "t.small"))["rows"][0][-1] == pytest.approx(5e-39, rel=1e-9, abs=0)
    for op in ("sum", "mean"):
        assert "out of range" in refused(measured(op, "t.full"), "failed")
    for op in ("sum", "mean", "std"):
        assert "out of range" in refused(measured(op, "t.r"), "failed")


def test_a_large_float_made_whole_can_be_grouped(stored):
    page = page_over(stored(pa.table({"r": [1e20, 2e20]})))
    page.call("add_calculated_field", {"table": "t", "name": "x", "expression": "ceil(r)"})
    assert rows(page, group_by=["t.x"], **COUNT) == [[1e20, 1], [2e20, 1]]


def test_a_query_is_stopped_at_its_memory_limit(made):
    table = made("CREATE VIEW {} AS SELECT seq AS x, seq * 7 AS y FROM seq_1_to_100000")
    page = page_over(table, memory_bytes=2**20)
    assert "more memory" in refused(ask(page, group_by=["t.x", "t.y"], **COUNT), "too_large")
    assert rows(page, **COUNT) == [[100_000]]


def test_the_server_keeps_the_time_limit_when_no_second_connection_comes(made, mariadb):
    one = threading.Semaphore()

    @contextlib.contextmanager
    def pool_of_one():
        assert one.acquire(timeout=PATIENCE)
        try:
            with mariadb() as connection:
                yield connection
        finally:
            one.release()

    table = made("CREATE VIEW {} AS SELECT seq AS x FROM seq_1_to_1000000000000000", connect=pool_of_one)
    result = ask(page_over(table, seconds=0.1), measures=[{"field": "t.x", "op": "sum"}])
    assert "limit of 0.1 seconds" in refused(result, "too_large")


@pytest.mark.parametrize(
    "options", [{}, {"autocommit": True}, {"cursorclass": pymysql.cursors.DictCursor}], ids=["plain", "auto", "dicts"]
)
def test_mariadb_is_only_read_and_is_left_as_it_was(made, mariadb, options):
    with mariadb(**options) as connection, connection.cursor() as cursor:

        def settings():
            cursor.execute("SELECT @@sql_mode, @@time_zone, @@max_statement_time, @@tx_read_only, @@in_transaction")
            return cursor.fetchall()

        before = settings()
        table = made("CREATE TABLE {} AS SELECT 1 AS x", connect=lambda: contextlib.nullcontext(connection))
        assert rows(page_over(table), fields=["t.x"] * 3) == [[1, 1, 1]]
        with table.engine.session(QueryLimits()) as session, pytest.raises(pymysql.Error, match="READ ONLY"):
            session.fetch(f"DELETE FROM {table.name}")
        assert settings() == before


def test_its_own_words_never_reach_the_agent(made, mariadb):
    table = made("CREATE TABLE {} (x int)")
    page = page_over(table)
    with mariadb() as connection:
        connection.cursor().execute(f"DROP TABLE {table.name}")
    assert table.name not in refused(ask(page, **COUNT), "internal")


def test_a_connection_that_would_garble_text_raises_at_once(made, mariadb):
    with pytest.raises(SetupError, match="utf8mb4"):
        page_over(made("CREATE TABLE {} (x int)", connect=lambda: mariadb(charset="latin1")))

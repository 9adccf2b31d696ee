"""Row filters, limits and cancellation."""

import asyncio
import contextlib
import json
import queue
import threading
from datetime import date, datetime

import duckdb
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from psycopg.rows import dict_row

from pywebmcp import Caller
from pywebmcp.dashboard import Dashboard, Database, Filter, QueryLimits, Table
from pywebmcp.dashboard._embedded import Embedded
from tests.dashboard.support import COUNT, WEATHER, WITH_A_CHART, ask, page_of, refused, rows, weather, where
from tests.support import PATIENCE, run, text, value


def test_a_row_filter_holds_for_every_tool_and_for_the_app(stored):
    table = Table(stored(WEATHER), hidden=["year"], rows=lambda caller: {"year": caller.user})
    board = Dashboard({"weather": table}, state=WITH_A_CHART)
    caller = Caller("7", user=[1990, 1979])
    page = page_of(board, caller, writable=True)
    theirs = [["Lima", 25], ["Oslo", 11]]
    assert value(page.call("view_widget", {"widget_id": "by-city"}))["rows"] == theirs
    assert board.view(caller).answer(board.state.page.widgets[0]).rows == theirs
    assert rows(page, **COUNT) == [[3]]
    assert rows(page, fields=["weather.tmax"], filters=where("weather.city", "=", "Cairo")) == []
    page.call("add_calculated_field", {"table": "weather", "name": "any", "expression": "tmax > 0 or true"})
    assert rows(page, **COUNT, filters=where("weather.any", "=", True)) == [[3]]
    page.caller = Caller("7", user=2000)
    assert rows(page, **COUNT) == [[2]]


def test_an_overflow_cannot_tell_of_a_row_that_is_not_the_callers(stored):
    # PostgreSQL tests the cheapest condition first, and so would reach the other person's row.
    my_days = [date(2024, 1, day) for day in range(1, 20)]
    table = stored(pa.table({"shift": [datetime(2024, 1, 1), datetime(2024, 2, 1)], "pay": [1.0, 1e6]}))
    page = page_of(Dashboard({"t": Table(table, rows=lambda caller: {"shift": my_days})}), writable=True)
    page.call("add_calculated_field", {"table": "t", "name": "probe", "expression": "exp(pay)"})
    assert rows(page, **COUNT, filters=where("t.probe", ">", 0)) == [[1]]


@pytest.mark.parametrize(
    ("allowed", "count"),
    [
        (True, 5),
        (False, 0),
        ({"city": None}, 0),
        ({"city": []}, 0),
        ({"city": {"Oslo", "Lima"}, "year": 1990}, 2),
        ([Filter(field="weather.year", op=">", value=1990)], 2),
        *((mistake, None) for mistake in (None, {}, [], "city = 'Oslo'", {"town": "Oslo"}, {"year": "soon"})),
    ],
)
def test_a_row_filter_that_is_not_understood_shows_nothing(allowed, count):
    page = page_of(Dashboard({"weather": Table(WEATHER, rows=lambda caller: allowed)}))
    if count is None:
        assert "year" not in refused(ask(page, **COUNT), "internal")
    else:
        assert rows(page, **COUNT) == [[count]]


def test_the_embedded_engine_can_open_only_its_own_files(tmp_path):
    for name in ("own", "other"):
        pq.write_table(WEATHER, tmp_path / f"{name}.parquet")
    embedded = Embedded()
    engine = embedded.add(tmp_path / "own.parquet").engine
    embedded.seal(QueryLimits())
    with engine.session(QueryLimits()) as session:
        assert session.fetch(f"SELECT count(*) FROM '{tmp_path}/own.parquet'") == [(5,)]
        with pytest.raises(duckdb.PermissionException):
            session.fetch(f"FROM '{tmp_path}/other.parquet'")
        with pytest.raises(duckdb.InvalidInputException, match="locked"):
            session.fetch("SET memory_limit = '1TB'")


@pytest.fixture(params=["duckdb", "postgres", "mariadb"])
def endless(request):
    """A table whose queries never end, and a queue that hears when each takes and gives back its connection."""
    events = queue.SimpleQueue()
    if request.param == "duckdb":
        connect, view = duckdb.connect().cursor, "SELECT range AS x FROM range(1000000000000000)"
    elif request.param == "mariadb":
        connect, view = request.getfixturevalue("mariadb"), "SELECT seq AS x FROM seq_1_to_1000000000000000"
    else:
        connect, view = request.getfixturevalue("pool").connection, "SELECT 1 AS x FROM pg_sleep(1000)"
    with connect() as connection:
        runner = connection.cursor() if request.param == "mariadb" else connection
        runner.execute(f"CREATE OR REPLACE VIEW endless AS {view}")
    first = threading.Lock()

    @contextlib.contextmanager
    def watched():
        if not first.acquire(blocking=False):  # MariaDB is stopped from a second connection.
            with connect() as connection:
                yield connection
            return
        events.put("began")
        try:
            with connect() as connection:
                yield connection
        finally:
            events.put("ended")
            first.release()

    def page(**limits):
        board = Dashboard({"t": Database(watched, request.param).table("endless")}, limits=QueryLimits(**limits))
        assert [events.get_nowait(), events.get_nowait()] == ["began", "ended"]  # Reading its columns.
        return page_of(board)

    return page, events


SUM = {"measures": [{"field": "t.x", "op": "sum"}]}


def test_a_query_is_stopped_at_its_time_limit(endless):
    page, _ = endless
    assert "limit of 0.1 seconds" in refused(ask(page(seconds=0.1), **SUM), "too_large")


def test_cancelling_the_call_stops_the_engine(endless):
    make_page, events = endless
    page = make_page(seconds=PATIENCE * 3)

    async def cancel():
        call = asyncio.create_task(page.acall("execute_query", {"query": SUM}))
        assert await asyncio.to_thread(events.get, timeout=PATIENCE) == "began"
        call.cancel()
        assert await asyncio.to_thread(events.get, timeout=PATIENCE) == "ended"

    run(cancel())


def test_a_query_is_stopped_at_its_memory_limit_which_the_data_does_not_use_up():
    table = duckdb.sql("SELECT range AS x, range * 7 AS y, range * 11 AS z FROM range(1500000)").to_arrow_table()
    page = page_of(Dashboard({"t": table}, limits=QueryLimits(memory_bytes=16 * 2**20)))
    assert "more memory" in refused(ask(page, group_by=["t.x", "t.y", "t.z"], **COUNT), "too_large")
    assert rows(page, **COUNT) == [[1_500_000]]


@pytest.mark.parametrize(
    "options", [{}, {"autocommit": True}, {"row_factory": dict_row}], ids=["plain", "auto", "dicts"]
)
def test_postgres_is_only_read_and_is_left_as_it_was(postgres_url, options):
    settings = ("transaction_read_only", "statement_timeout", "work_mem")
    shown = ", ".join(f"current_setting('{each}') AS {each}" for each in settings)
    with psycopg.connect(postgres_url, **options) as connection:
        connection.execute(f"CREATE TEMP VIEW settings AS SELECT {shown}")
        connection.commit()
        before = connection.execute("SELECT * FROM settings").fetchall()
        table = Database(lambda: contextlib.nullcontext(connection)).table("settings")
        page = page_of(Dashboard({"t": table}, limits=QueryLimits(memory_bytes=2**20)))
        assert rows(page, fields=[f"t.{each}" for each in settings]) == [["on", "10s", "1MB"]]
        assert connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
        assert connection.execute("SELECT * FROM settings").fetchall() == before


def test_a_long_answer_is_cut_at_a_row_and_its_pages_add_up(stored):
    table = pa.table({"n": range(400), "tie": ["é" * (n % 3) for n in range(400)]})
    page, found, offset = page_of(Dashboard({"t": stored(table)})), [], 0
    while offset is not None:
        said = text(ask(page, fields=["t.tie", "t.n"], order_by=[{"field": "t.tie"}], offset=offset))
        answer = json.loads(said)
        found += answer["rows"]
        offset = answer.get("next_offset")
        assert answer["truncated"] == (offset is not None) == (f"offset {len(found)}" in answer.get("note", ""))
        assert 1480 < len(said) <= 1500 or offset is None
    assert found == sorted([tie, n] for n, tie in enumerate(table["tie"].to_pylist()))


def test_the_row_limit_holds_for_the_app_and_the_agent():
    board = weather(limits=QueryLimits(rows=2))
    answer = board.view().answer(board.state.page.widgets[0])
    assert (len(answer.rows), answer.truncated) == (2, True)
    assert value(ask(page_of(board), fields=["weather.city"], limit=1000))["next_offset"] == 2


def test_a_list_past_its_limit_is_refused_before_its_items_are_read():
    said = refused(ask(page_of(weather()), fields=["no such field"] * 50_000))
    assert said.endswith("is too long")
    assert "is not one of" not in said


def test_queries_run_side_by_side():
    together, answers = threading.Barrier(6), queue.SimpleQueue()
    view = weather().view()

    def work(year):
        together.wait(PATIENCE)
        query = {**COUNT, "filters": where("weather.year", "=", year)}
        answers.put((year, [view.answer(query).rows[0][0] for _ in range(10)]))

    for year in (1979, 1990, 1) * 2:
        threading.Thread(target=work, args=(year,)).start()
    found = sorted(answers.get(timeout=PATIENCE) for _ in range(6))
    assert found == [(year, [count] * 10) for year, count in ((1, 0), (1979, 1), (1990, 2)) for _ in range(2)]

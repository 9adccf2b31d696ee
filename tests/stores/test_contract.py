"""What every store must do."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import redis

from pywebmcp._core.store import EVERYONE, MOST_NOTICES
from pywebmcp.stores import SQLiteStore, StoreError
from tests.stores.rivals import announce_many, compete
from tests.stores.support import BRIEF, eventually, processes
from tests.support import PATIENCE


@pytest.mark.parametrize("key", ["plain", "group/name", "ü *?[%_'/\n"])
@pytest.mark.parametrize("value", [b"", b"0", bytes(range(256))], ids=["empty", "number", "binary"])
def test_a_keys_life(store, key, value):
    assert (store.get(key), store.replace(key, value, b"x"), store.replace(key, value, None)) == (None, False, False)
    assert store.add(key, value, 60) is True
    assert store.add(key, b"other", 60) is False
    assert (store.replace(key, b"other", b"x"), store.replace(key, b"other", None)) == (False, False)
    assert store.get(key) == value
    store.put(key, b"put", None)
    assert store.replace(key, b"put", value) is True
    assert store.get(key) == value
    assert store.replace(key, value, None) is True
    assert store.get(key) is None
    assert store.add(key, value, None)


def test_a_group_holds_only_its_own_live_members(store):
    for key in ("a", "a0", "a.", "ab/1", "b/1", "a/1", "a/2", "a/3", "a/4/5"):
        store.add(key, key.encode(), 60)
    store.put("a/2", b"put", None)
    store.replace("a/1", b"a/1", b"")
    store.replace("a/3", b"a/3", None)
    assert store.members("a") == {"a/1": b"", "a/2": b"put", "a/4/5": b"a/4/5"}
    assert store.members("none") == store.members("*") == {}


@pytest.mark.parametrize("ttl", [BRIEF, 0, -1])
def test_an_expired_entry_is_unset_for_every_method(store, ttl):
    store.add("group/kept", b"1", None)
    store.put("group/old", b"1", 60)
    store.put("group/old", b"1", ttl)
    assert store.add("group/new", b"1", ttl)
    if ttl > 0:
        eventually(lambda: store.get("group/new") is None)
    assert store.get("group/old") is store.get("group/new") is None
    assert store.members("group") == {"group/kept": b"1"}
    assert not store.replace("group/old", b"1", b"2")
    assert store.add("group/old", b"3", 60)
    assert store.members("group") == {"group/kept": b"1", "group/old": b"3"}


def test_only_put_changes_when_an_entry_expires(store):
    for key, ttl in (("a/1", 60), ("b/1", None)):
        store.add(key, b"1", 0.3)
        store.put(key, b"2", ttl)
    store.add("c/1", b"1", 60)
    assert not store.add("c/1", b"2", BRIEF)
    store.add("d/1", b"1", 0.3)
    store.replace("d/1", b"1", b"2")
    eventually(lambda: store.get("d/1") is None)
    assert [store.members(group) for group in "abcd"] == [{"a/1": b"2"}, {"b/1": b"2"}, {"c/1": b"1"}, {}]


def held(address):
    """How many records the store really holds."""
    if "://" not in address:
        with closing(sqlite3.connect(address)) as connection:
            return connection.execute("SELECT count(*) FROM entries").fetchone()[0]
    with redis.Redis.from_url(address) as raw:
        return sum(raw.zcard(key) if b":group:" in key else 1 for key in raw.keys())  # noqa: SIM118


def test_expired_entries_go_away_though_nobody_reads_them(store, address):
    store.add("busy/kept", b"1", None)
    for n in range(400):
        for key in (f"plain {n}", f"busy/{n}", f"group {n}/1"):
            store.add(key, b"", BRIEF)
    eventually(lambda: store.put("busy/new", b"", 60) or held(address) <= 4)
    assert store.members("busy") == {"busy/kept": b"1", "busy/new": b""}


def test_each_change_has_one_winner_among_processes_that_start_together(store, address):
    ready, results = processes.Barrier(4), processes.Queue()
    workers = [processes.Process(target=compete, args=(address, ready, results), daemon=True) for _ in range(4)]
    for worker in workers:
        worker.start()
    for won in zip(*(results.get(timeout=PATIENCE) for _ in workers), strict=True):
        assert sorted(n for each in won for n in each) == list(range(200))
    for worker in workers:
        worker.join()
    assert (store.get("count"), store.members("group")) == (b"200", {})


def test_many_threads_can_share_a_store(store):
    ready = threading.Barrier(200)

    def claim(_):
        ready.wait(PATIENCE)
        return store.add("key", b"", 60)

    with ThreadPoolExecutor(200) as threads:
        assert sum(threads.map(claim, range(200))) == 1


def test_a_reader_gets_each_processs_notices_once_and_in_order(store, address):
    cursor, heard = store.notices(None)[0], []
    workers = [processes.Process(target=announce_many, args=(address, name), daemon=True) for name in range(4)]
    for worker in workers:
        worker.start()
    running = True
    while running:
        running = any(worker.is_alive() for worker in workers)
        cursor, notices = store.notices(cursor)
        heard += notices
    assert sorted(heard, key=lambda each: each[0]) == [b"%d %d" % (name, n) for name in range(4) for n in range(100)]


def test_a_cursor_gives_what_came_after_it(store):
    start, notices = store.notices(None)
    assert (notices, store.notices(start)) == ([EVERYONE], (start, []))
    store.announce(b"a")
    middle, notices = store.notices(start)
    assert notices == [b"a"]
    store.announce(b"b")
    store.announce(b"b")
    end, notices = store.notices(middle)
    assert notices == [b"b", b"b"]
    assert store.notices(start) == (end, [b"a", b"b", b"b"])
    assert store.notices(end) == (end, [])
    assert store.notices(None) == (end, [EVERYONE])


def test_an_unknown_cursor_is_a_notice_to_everyone(store):
    store.announce(b"a")
    now = store.notices(None)[0]
    for cursor in ("", "x", "-1", "1-1", "999999999999999-0", "9" * 128, "٣-٣", "\0", now + "9", now + "9" * 30):
        assert store.notices(cursor) == (now, [EVERYONE]), cursor


def test_too_long_a_gap_is_a_notice_to_everyone(store):
    start = store.notices(None)[0]
    for _ in range(MOST_NOTICES - 1):
        store.announce(b"a")
    assert store.notices(start)[1] == [b"a"] * (MOST_NOTICES - 1)
    store.announce(b"a")
    cursor, notices = store.notices(start)
    assert (notices, store.notices(cursor)) == ([EVERYONE], (cursor, []))


def test_old_notices_go_and_a_reader_that_missed_them_is_told(store, monkeypatch):
    monkeypatch.setattr(f"{type(store).__module__}.NOTICE_SECONDS", BRIEF)
    behind = store.notices(None)[0]
    store.announce(b"old")
    eventually(lambda: store.announce(b"new") or b"old" not in store.notices(behind)[1])
    assert store.notices(behind)[1] == [EVERYONE]


def test_every_method_reports_a_store_that_is_down(store, request):
    if isinstance(store, SQLiteStore):
        store.path.mkdir()
    else:
        request.getfixturevalue("redis_server").stop()
    for method, *args in (
        (store.add, "a", b"", 1),
        (store.put, "a", b"", 1),
        (store.get, "a"),
        (store.replace, "a", b"", None),
        (store.members, "a"),
        (store.announce, b""),
        (store.notices, None),
    ):
        with pytest.raises(StoreError):
            method(*args)

import multiprocessing
import sqlite3
from contextlib import closing

import pytest

from pywebmcp.stores import SQLiteStore, StoreError


def claim_all(path, ready, won):
    store = SQLiteStore(path)
    ready.wait()
    won.put([n for n in range(200) if store.add(f"key {n}", b"", 60)])


def test_each_key_is_claimed_once_across_processes_that_start_together(tmp_path):
    context = multiprocessing.get_context("fork")
    ready, won = context.Barrier(4), context.Queue()
    workers = [context.Process(target=claim_all, args=(tmp_path / "store", ready, won)) for _ in range(4)]
    for worker in workers:
        worker.start()
    assert sorted(n for _ in workers for n in won.get(timeout=20)) == list(range(200))
    for worker in workers:
        worker.join()


def test_expired_entries_are_free_again_and_go_away(tmp_path):
    store = SQLiteStore(tmp_path / "store")
    assert store.add("kept", b"1", None)
    assert store.add("old", b"1", -1)
    assert store.get("old") is None
    assert store.add("old", b"2", 60)
    assert not store.add("old", b"3", 60)
    for n in range(2000):
        store.add(f"brief {n}", b"", -1)
    assert (store.get("kept"), store.get("old")) == (b"1", b"2")
    with closing(sqlite3.connect(store.path)) as connection:
        assert connection.execute("SELECT count(*) FROM entries").fetchone()[0] < 300


def test_only_the_owner_can_read_it(tmp_path):
    store = SQLiteStore(tmp_path / "app" / "store")
    store.add("secret", b"1", None)
    assert len(paths := [store.path.parent, *store.path.parent.iterdir()]) == 4
    assert [path.stat().st_mode & 0o077 for path in paths] == [0] * 4


@pytest.mark.parametrize(
    ("script", "complaint"),
    [("PRAGMA user_version = 99", "has format 99"), ("CREATE TABLE users (name)", "some other database")],
)
def test_a_file_that_it_does_not_understand_is_left_alone(tmp_path, script, complaint):
    path = tmp_path / "store"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=complaint):
        SQLiteStore(path).add("key", b"", 1)
    assert path.read_bytes() == before


def test_a_claim_that_would_have_to_wait_says_so_at_once(tmp_path):
    store = SQLiteStore(tmp_path / "store")
    assert store.add_now("a", b"", 60) is None
    assert store.add("a", b"", 60)
    assert (store.add_now("a", b"", 60), store.add_now("b", b"", 60)) == (False, True)
    with closing(sqlite3.connect(store.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert store.add_now("c", b"", 60) is None
    assert store.add("c", b"", 60)

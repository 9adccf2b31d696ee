"""What only the Redis store has to get right."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pywebmcp._core.store import EVERYONE, NOTICE_SECONDS
from pywebmcp.stores import RedisStore, StoreError
from tests.stores.redis_server import RedisServer
from tests.stores.support import BRIEF, eventually


@pytest.fixture
def address(redis_server):
    return redis_server.url


def test_a_group_goes_with_its_last_member(store, raw_redis):
    store.add("removed/1", b"", None)
    store.replace("removed/1", b"", None)
    assert raw_redis.dbsize() == 0
    store.add("outlived/1", b"", None)
    store.add("outlived/2", b"", BRIEF)
    store.replace("outlived/1", b"", None)
    store.put("shortened/1", b"", None)
    store.put("shortened/1", b"", BRIEF)
    eventually(lambda: raw_redis.dbsize() == 0)


def test_the_log_expires_unless_someone_is_listening(store, raw_redis):
    store.announce(b"a")
    [log] = raw_redis.keys()
    assert raw_redis.ttl(log) > NOTICE_SECONDS
    raw_redis.expire(log, 10)
    store.notices(None)
    assert raw_redis.ttl(log) > NOTICE_SECONDS


def test_a_reader_that_missed_nothing_is_not_told_of_a_trimmed_log(store, raw_redis):
    store.announce(b"a")
    cursor = store.notices(None)[0]
    store.announce(b"b")
    raw_redis.xtrim(*raw_redis.keys(), maxlen=1, approximate=False)
    assert store.notices(cursor)[1] == [b"b"]


def test_a_workers_wrong_clock_loses_no_notice(store, monkeypatch):
    cursor, later = store.notices(None)[0], time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    store.announce(b"a")
    assert store.notices(cursor)[1] == [b"a"]


def test_prefixes_keep_apps_apart(store, address):
    other = RedisStore(address, prefix="shop")
    cursor = other.notices(None)[0]
    store.add("a/1", b"", 60)
    store.announce(b"a")
    assert (other.get("a/1"), other.members("a"), other.notices(cursor)) == (None, {}, (cursor, []))


@pytest.mark.parametrize("durable", [True, False])
def test_a_restart_between_two_looks_is_a_notice_to_everyone(tmp_path, durable):
    with RedisServer(tmp_path, durable=durable) as server:
        store = RedisStore(server.url)
        store.announce(b"a")
        cursor = store.notices(None)[0]
        server.stop()
        server.start()
        assert store.notices(cursor)[1] == [EVERYONE]


def test_an_account_without_dangerous_commands_is_enough(store, raw_redis):
    raw_redis.execute_command("ACL", "SETUSER", "default", "-@dangerous")
    cursor = store.notices(None)[0]
    store.announce(b"a")
    assert (store.add("a/1", b"", 60), store.notices(cursor)[1]) == (True, [b"a"])


def test_a_full_server_refuses_a_claim(store, raw_redis):
    raw_redis.config_set("maxmemory", 1)
    with pytest.raises(StoreError, match="maxmemory"):
        store.add("a/1", b"", 60)


def test_a_slow_server_can_keep_many_threads_waiting(store, raw_redis):
    raw_redis.client_pause(700)
    with ThreadPoolExecutor(150) as threads:
        assert sum(threads.map(lambda _: store.add("key", b"", 60), range(150))) == 1

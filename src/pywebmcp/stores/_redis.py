"""A store in Redis or Valkey, for workers on many machines."""

import functools
import math
import re
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from pywebmcp._core.store import EVERYONE, MOST_NOTICES, NOTICE_SECONDS, StoreError
from pywebmcp._extras import needs_extra

P = ParamSpec("P")
T = TypeVar("T")

FORMAT = 1  # Part of every key, so that a later format can be told from this one and migrated.

_PATIENCE_SECONDS = 2
_CURSOR = re.compile(r"\d{1,15}-\d{1,15}")

# A key in a group is also noted in that group's set, which lives as long as its longest-lived member.
_SET = """
local options = {}
if ARGV[2] ~= '' then options = {'PX', ARGV[2]} end
if ARGV[3] == 'new' then table.insert(options, 'NX') end
if not redis.call('SET', KEYS[1], ARGV[1], unpack(options)) then return 0 end
if KEYS[2] then
  local left = redis.call('PTTL', KEYS[2])
  redis.call('SADD', KEYS[2], KEYS[1])
  if ARGV[2] == '' then redis.call('PERSIST', KEYS[2])
  elseif left ~= -1 and left < tonumber(ARGV[2]) then redis.call('PEXPIRE', KEYS[2], ARGV[2]) end
end
return 1
"""
_REPLACE = """
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
if ARGV[2] then redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL') else redis.call('DEL', KEYS[1]) end
return 1
"""
_MEMBERS = """
local found = {}
for _, key in ipairs(redis.call('SMEMBERS', KEYS[1])) do
  local value = redis.call('GET', key)
  if value then table.insert(found, {key, value}) else redis.call('SREM', KEYS[1], key) end
end
return found
"""


def _reported(method: Callable[P, T]) -> Callable[P, T]:
    @functools.wraps(method)
    def reporting(*args: P.args, **kwargs: P.kwargs) -> T:
        import redis

        try:
            return method(*args, **kwargs)
        except redis.RedisError as error:
            raise StoreError(f"Redis store: {error}") from error

    return reporting


class RedisStore:
    """
    Args:
        url: A `redis://`, `rediss://` or `unix://` address.
        prefix: Starts every key. Give each app that shares a database its own.
    """

    def __init__(self, url: str, *, prefix: str = "pywebmcp") -> None:
        with needs_extra("redis"):
            import redis
            from redis.backoff import NoBackoff
            from redis.retry import Retry

        # A command that may have been carried out is never sent again. The pool replaces dead connections itself.
        self._redis: Any = redis.Redis.from_url(
            url, socket_timeout=_PATIENCE_SECONDS, socket_connect_timeout=_PATIENCE_SECONDS, retry=Retry(NoBackoff(), 0)
        )
        self._prefix = f"{prefix}:{FORMAT}:"
        self._set, self._replace, self._members = map(self._redis.register_script, (_SET, _REPLACE, _MEMBERS))

    def add(self, key: str, value: bytes, ttl: float | None) -> bool:
        return self._write(key, value, ttl, "new")

    def put(self, key: str, value: bytes, ttl: float | None) -> None:
        self._write(key, value, ttl, "any")

    @_reported
    def _write(self, key: str, value: bytes, ttl: float | None, which: str) -> bool:
        group, slash, _ = key.partition("/")
        keys = [self._key(key), *([f"{self._prefix}group:{group}"] if slash else ())]
        return bool(self._set(keys, [value, "" if ttl is None else max(1, math.ceil(ttl * 1000)), which]))

    @_reported
    def get(self, key: str) -> bytes | None:
        return self._redis.get(self._key(key))  # type: ignore[no-any-return]

    @_reported
    def replace(self, key: str, old: bytes, new: bytes | None) -> bool:
        return bool(self._replace([self._key(key)], [old] if new is None else [old, new]))

    @_reported
    def members(self, group: str) -> dict[str, bytes]:
        found = self._members([f"{self._prefix}group:{group}"])
        return {key.decode().removeprefix(self._key("")): value for key, value in found}

    @_reported
    def announce(self, notice: bytes) -> None:
        oldest = f"{int((time.time() - 2 * NOTICE_SECONDS) * 1000)}-0"
        log = self._prefix + "notices"
        self._redis.pipeline().xadd(log, {"notice": notice}, minid=oldest).expire(log, 2 * NOTICE_SECONDS).execute()

    @_reported
    def notices(self, after: str | None) -> tuple[str, list[bytes]]:
        log = self._prefix + "notices"
        if after is not None and _CURSOR.fullmatch(after):
            entries = self._redis.xrange(log, f"({after}", count=MOST_NOTICES)
            if len(entries) < MOST_NOTICES:
                return entries[-1][0].decode() if entries else after, [fields[b"notice"] for _, fields in entries]
        latest = self._redis.xrevrange(log, count=1)
        return latest[0][0].decode() if latest else "0-0", [EVERYONE]

    def close(self) -> None:
        self._redis.close()

    def _key(self, key: str) -> str:
        return f"{self._prefix}entry:{key}"

"""A store in Redis or Valkey, for workers on many machines."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from pywebmcp._core.store import EVERYONE, MOST_NOTICES, NOTICE_SECONDS, StoreError
from pywebmcp._extras import needs_extra
from pywebmcp.stores import _redis_scripts as scripts

P = ParamSpec("P")
T = TypeVar("T")

FORMAT = 1  # Part of every key, so that a later format can be told from this one and migrated.

_PATIENCE_SECONDS = 2
_MOST_CONNECTIONS = 10_000  # One for each waiting thread. redis-py's own limit would refuse the 101st.
_CURSOR = re.compile(r"([0-9a-f]{1,8})-([0-9]{1,15}-[0-9]{1,15})")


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
            url,
            socket_timeout=_PATIENCE_SECONDS,
            socket_connect_timeout=_PATIENCE_SECONDS,
            retry=Retry(NoBackoff(), 0),
            max_connections=_MOST_CONNECTIONS,
        )
        self._prefix = f"{prefix}:{FORMAT}:"
        self._log = self._prefix + "notices"
        self._set, self._replace, self._members, self._announce, self._notices = map(
            self._redis.register_script,
            (scripts.SET, scripts.REPLACE, scripts.MEMBERS, scripts.ANNOUNCE, scripts.NOTICES),
        )

    def add(self, key: str, value: bytes, ttl: float | None) -> bool:
        return self._write(key, value, ttl, "new")

    def put(self, key: str, value: bytes, ttl: float | None) -> None:
        self._write(key, value, ttl, "any")

    @_reported
    def _write(self, key: str, value: bytes, ttl: float | None, which: str) -> bool:
        return bool(self._set(self._key_and_group(key), [value, "" if ttl is None else math.ceil(ttl * 1000), which]))

    @_reported
    def get(self, key: str) -> bytes | None:
        return self._redis.get(self._key(key))  # type: ignore[no-any-return]

    @_reported
    def replace(self, key: str, old: bytes, new: bytes | None) -> bool:
        return bool(self._replace(self._key_and_group(key), [old] if new is None else [old, new]))

    @_reported
    def members(self, group: str) -> dict[str, bytes]:
        found = self._members([self._group(group)])
        return {key.decode().removeprefix(self._key("")): value for key, value in found}

    @_reported
    def announce(self, notice: bytes) -> None:
        self._announce([self._log], [math.ceil(NOTICE_SECONDS * 1000), notice])

    @_reported
    def notices(self, after: str | None) -> tuple[str, list[bytes]]:
        cursor = _CURSOR.fullmatch(after or "")
        asked = [math.ceil(NOTICE_SECONDS * 1000), *(cursor.groups() if cursor else ("", "")), MOST_NOTICES]
        run, latest, *known = self._notices([self._log], asked)
        return f"{run.decode()}-{latest.decode()}", known[0] if known else [EVERYONE]

    def close(self) -> None:
        self._redis.close()

    def _key(self, key: str) -> str:
        return f"{self._prefix}entry:{key}"

    def _group(self, group: str) -> str:
        return f"{self._prefix}group:{group}"

    def _key_and_group(self, key: str) -> list[str]:
        group, slash, _ = key.partition("/")
        return [self._key(key), self._group(group)] if slash else [self._key(key)]

from contextlib import closing

import pytest
import redis

from pywebmcp.stores import open_store
from tests.stores.redis_server import RedisServer


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def raw_redis(redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        yield client


@pytest.fixture(params=["sqlite", "redis"])
def address(request, tmp_path):
    """A host's `store` setting, for each kind of store."""
    return request.getfixturevalue("redis_server").url if request.param == "redis" else str(tmp_path / "store")


@pytest.fixture
def store(address, tmp_path):
    with closing(open_store(address, tmp_path)) as store:
        yield store

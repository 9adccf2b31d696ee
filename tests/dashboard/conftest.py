import functools
import itertools
from datetime import UTC, datetime

import pyarrow as pa
import pymysql
import pytest
from psycopg import sql
from psycopg_pool import ConnectionPool

pytest.register_assert_rewrite("tests.dashboard.support")

from pywebmcp.dashboard import Database  # noqa: E402
from tests.dashboard import mariadb_server, postgres_server  # noqa: E402

POSTGRES_TYPES = {
    "int8": "smallint",
    "int32": "integer",
    "int64": "bigint",
    "float": "real",
    "double": "double precision",
    "string": 'text COLLATE "und-x-icu"',  # It sorts a, B, é where code points give B, a, é.
    "bool": "boolean",
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
    "duration[us]": "interval",
}
MARIADB_TYPES = {
    **{name: POSTGRES_TYPES[name] for name in ("int32", "int64", "double", "bool", "date32[day]")},
    "int8": "tinyint",
    "float": "float",
    "string": "text",
    "timestamp[us]": "datetime(6)",
}


def postgres_type(kind):
    if pa.types.is_decimal(kind):
        return f"numeric({kind.precision}, {kind.scale})"
    return "timestamptz" if getattr(kind, "tz", None) else POSTGRES_TYPES[str(kind)]


def mariadb_type(kind):
    if pa.types.is_decimal(kind):
        return postgres_type(kind)
    return "timestamp(6) NULL" if getattr(kind, "tz", None) else MARIADB_TYPES[str(kind)]


@pytest.fixture(scope="session")
def postgres_url():
    with postgres_server.running() as url:
        yield url


@pytest.fixture(scope="session")
def pool(postgres_url):
    with ConnectionPool(postgres_url, min_size=1, max_size=4) as pool:
        yield pool


@pytest.fixture(scope="session")
def in_postgres(pool):
    """Copies an Arrow table into the database."""
    numbers = itertools.count()

    def store(table):
        name = f'Table "{next(numbers)}".x'
        columns = (sql.Identifier(each.name) + sql.SQL(" " + postgres_type(each.type)) for each in table.schema)
        with pool.connection() as connection:
            connection.execute(sql.SQL("CREATE TABLE {} ({})").format(sql.Identifier(name), sql.SQL(",").join(columns)))
            with connection.cursor().copy(sql.SQL("COPY {} FROM STDIN").format(sql.Identifier(name))) as copy:
                for row in table.to_pylist():
                    copy.write_row(list(row.values()))
        return Database(pool.connection).table(name)

    return store


@pytest.fixture(scope="session")
def mariadb():
    """Connects."""
    with mariadb_server.running() as keywords:
        yield functools.partial(pymysql.connect, **keywords, ssl_disabled=True)


@pytest.fixture(scope="session")
def in_mariadb(mariadb):
    """Copies an Arrow table into the database, which has only null for NaN."""
    numbers = itertools.count()

    def cell(value):
        if isinstance(value, datetime) and value.tzinfo:
            return value.astimezone(UTC)
        return value if value == value else None

    def store(table):
        name = f'Table "{next(numbers)}".x'
        columns = ", ".join(f"`{each.name}` {mariadb_type(each.type)}" for each in table.schema)
        with mariadb(autocommit=True, init_command="SET time_zone = '+00:00'") as connection:
            cursor = connection.cursor()
            cursor.execute(f"CREATE TABLE `{name}` ({columns})")
            insert = f"INSERT INTO `{name}` VALUES ({', '.join(['%s'] * table.num_columns)})"
            cursor.executemany(insert, [list(map(cell, row.values())) for row in table.to_pylist()])
        return Database(mariadb, "mariadb").table(name)

    return store


@pytest.fixture(scope="session", params=["duckdb", "postgres", "mariadb"])
def stored(request):
    """Gives an Arrow table as a dashboard's data, once for each engine."""
    return (lambda table: table) if request.param == "duckdb" else request.getfixturevalue(f"in_{request.param}")

import itertools

import pyarrow as pa
import pytest
from psycopg import sql
from psycopg_pool import ConnectionPool

pytest.register_assert_rewrite("tests.dashboard.support")

from pywebmcp.dashboard import Database  # noqa: E402
from tests.dashboard import postgres_server  # noqa: E402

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


def postgres_type(kind):
    if pa.types.is_decimal(kind):
        return f"numeric({kind.precision}, {kind.scale})"
    return "timestamptz" if getattr(kind, "tz", None) else POSTGRES_TYPES[str(kind)]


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


@pytest.fixture(scope="session", params=["duckdb", "postgres"])
def stored(request):
    """Gives an Arrow table as a dashboard's data, once for each engine."""
    return request.getfixturevalue("in_postgres") if request.param == "postgres" else lambda table: table

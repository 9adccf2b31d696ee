"""A set of tables, opened once and never changed. A query that is running keeps the set that it began with."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pywebmcp._core.errors import SetupError
from pywebmcp.dashboard._embedded import Embedded
from pywebmcp.dashboard._fields import Fields
from pywebmcp.dashboard._limits import QueryLimits
from pywebmcp.dashboard._sources import DatabaseTable, Table
from pywebmcp.dashboard._tables import OpenTable

_TABLE_NAME = re.compile(r"[^.\0]{1,64}")


class Data:
    def __init__(self, given: Mapping[str, Any], limits: QueryLimits) -> None:
        if not isinstance(given, Mapping) or not given:
            raise SetupError('Give the tables by name, as in Dashboard({"weather": frame}).')
        self.limits = limits
        tables: dict[str, OpenTable] = {}
        embedded: Embedded | None = None
        for name, each in given.items():
            table = each if isinstance(each, Table) else Table(each)
            with _naming(name):
                if not isinstance(name, str) or not _TABLE_NAME.fullmatch(name):
                    raise SetupError("its name must be 1 to 64 characters, with no dot.")
                if isinstance(table.data, DatabaseTable):
                    stored = table.data.locate()
                else:
                    embedded = embedded or Embedded()
                    stored = embedded.add(table.data)
                tables[name] = OpenTable(name, table, stored)
        if embedded is not None:
            embedded.seal(limits)
        self.fields_with = functools.lru_cache(maxsize=256)(functools.partial(Fields, tables))


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise SetupError(f"Table {name!r}: {error}") from error.__cause__

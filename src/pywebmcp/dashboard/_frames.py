"""Readies a data frame for DuckDB, and keeps what DuckDB would lose: its exact column names and its time zones."""

import re
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw

from pywebmcp._core.errors import SetupError

_WHOLE_HOURS = re.compile(r"(?:UTC)?([+-]\d\d):00")
_PLACE = re.compile(r"[A-Z][A-Za-z]+/[\w/+-]+")  # Also inside the path by which dateutil names a zone.


class Frame(NamedTuple):
    data: Any
    names: list[str]  # Empty where only DuckDB can tell.
    zones: dict[str, str]


def prepared(data: Any) -> Frame:
    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return Frame(data, [], {})
    zones = {}
    if frame.implementation.is_pandas():
        frame = nw.from_native(data := _from_pandas(data))
        zones = {name: getattr(kind, "tz", None) for name, kind in data.dtypes.items()}
    elif frame.implementation.is_polars():
        # As a plain Arrow stream. DuckDB's own way with Polars needs PyArrow.
        data = frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    schema = frame.collect_schema()
    names = list(map(str, schema))
    if len(set(names)) < len(names):
        raise SetupError("two of its columns have the same name.")
    zones = {name: getattr(kind, "time_zone", zones.get(name)) for name, kind in schema.items()}
    return Frame(data, names, {str(name): _zone(str(zone)) for name, zone in zones.items() if zone})


def _from_pandas(data: Any) -> Any:
    index = data.index
    if index.names == [None] and index.dtype.kind not in "iu":
        data = data.rename_axis("index")
    if levels := [name for name in data.index.names if name is not None and name not in data.columns]:
        data = data.reset_index(levels)
    data = data.loc[:, [kind.kind != "c" for kind in data.dtypes]].copy(deep=False)
    for at, kind in enumerate(data.dtypes):
        if str(kind).startswith("period"):
            data.isetitem(at, data.iloc[:, at].dt.start_time)
        elif str(getattr(getattr(kind, "categories", None), "dtype", kind)).startswith("interval"):
            data.isetitem(at, data.iloc[:, at].astype("string"))
        elif str(kind) == "object":
            # One NaN among decimals would make floats of them all.
            data.isetitem(at, data.iloc[:, at].where(data.iloc[:, at].notna(), None))
    return data


def _zone(given: str) -> str:
    if offset := _WHOLE_HOURS.fullmatch(given):
        return f"Etc/GMT{-int(offset[1]):+}"  # These names have the opposite sign.
    return place[0] if (place := _PLACE.search(given)) else given

"""A tool's schema, with the fields that there are now."""

import functools
from collections.abc import Callable

from pywebmcp._core.problems import shorten
from pywebmcp._core.schema import Schema, map_subschemas
from pywebmcp.dashboard._fields import Fields
from pywebmcp.dashboard._model import ANY_FIELD, TIME_FIELD

# A query's schema lists the fields five times, so past this a model is better served by looking them up.
_MOST_LISTED_CHARACTERS = 1200


def following_fields(fixed: Schema) -> Callable[[Fields], Schema]:
    @functools.lru_cache(maxsize=16)
    def for_ids(ids: tuple[str, ...], time_ids: tuple[str, ...]) -> Schema:
        return _filled(fixed, {ANY_FIELD: _one_of(ids), TIME_FIELD: _one_of(time_ids)})

    return lambda fields: for_ids(fields.ids, fields.time_ids)


def _one_of(ids: tuple[str, ...]) -> Schema:
    if sum(map(len, ids)) <= _MOST_LISTED_CHARACTERS:
        return {"enum": list(ids)}
    return {"description": f"One of {len(ids)} field ids, such as {shorten(ids[0], 60)}. Search with view_schema."}


def _filled(schema: Schema, lists: dict[str, Schema]) -> Schema:
    schema = map_subschemas(schema, lambda child: _filled(child, lists))
    if schema.get("format") in lists:
        return {**lists[schema.pop("format")], **schema}
    if schema.get("default") == []:
        del schema["default"]
    if "anyOf" in schema:
        # With no dates there is nothing to bucket, and providers refuse an empty enum.
        schema["anyOf"] = [
            each for each in schema["anyOf"] if each.get("properties", {}).get("field", {}).get("enum") != []
        ]
        if len(schema["anyOf"]) == 1:
            return {**schema.pop("anyOf")[0], **schema}
    return schema

"""A JSON Schema that the app wrote itself, given as `input_schema`."""

import functools
import itertools
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextvars import ContextVar
from datetime import datetime, time, timedelta
from fractions import Fraction
from typing import Any

import pydantic
from pydantic_core import from_json

from pywebmcp._core.encoding import encode
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.exactness import Shape
from pywebmcp._core.problems import MOST_PROBLEMS, invalid_arguments
from pywebmcp._core.schema import Schema, map_subschemas

_ADMIT_MORE = {"additionalProperties", "patternProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "$ref"}
_MOST_CHECKS = 50_000
_checks_made: ContextVar[Iterator[int]] = ContextVar("pywebmcp_checks_made")


class PlainSchema:
    def __init__(self, schema: Schema) -> None:
        # Imported here because most apps never give a schema, and it takes longer to load than pydantic.
        import jsonschema
        import referencing.jsonschema

        checker = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        try:
            checker.check_schema(schema)
        except jsonschema.SchemaError as error:
            raise SetupError(f"input_schema is not valid at {error.json_path}: {error.message}") from None
        if schema.get("type") != "object":
            raise SetupError('input_schema needs "type": "object" at its root. Put a union or a list under a key.')
        self.schema = schema
        self.properties: Mapping[str, Any] = schema.get("properties", {})
        closed = "properties" in schema and _ADMIT_MORE.isdisjoint(schema)
        self.shape = Shape.of({**schema, "additionalProperties": False} if closed else schema)
        # An empty registry, so that a `$ref` never causes a download.
        registry: Any = referencing.Registry()
        _check_references(
            schema, registry.resolver_with_root(referencing.jsonschema.DRAFT202012.create_resource(schema))
        )
        formats = jsonschema.FormatChecker(checker.FORMAT_CHECKER.checkers)
        for name, kind in _FORMATS.items():
            formats.checks(name, ValueError)(functools.partial(_has_format, kind))
        formats.checks("regex", (re.error, OverflowError, RecursionError))(_is_regex)
        keywords = {name: _as_keyword(check, jsonschema.ValidationError) for name, check in _KEYWORDS.items()}
        keywords["items"] = functools.partial(_items_unless_too_many, checker.VALIDATORS["items"])
        counted = {name: _counted(check) for name, check in {**checker.VALIDATORS, **keywords}.items()}
        self._best_match = jsonschema.exceptions.best_match
        extended = jsonschema.validators.extend(checker, counted)  # type: ignore[no-untyped-call]
        self._validator = extended(schema, registry=registry, format_checker=formats)

    @staticmethod
    def of(schema: Any) -> "PlainSchema":
        if not isinstance(schema, Mapping):
            raise SetupError(f"input_schema must be a JSON Schema as a dict, not {schema!r}.")
        return _from_text(encode(dict(schema)))

    def without(self, names: Collection[str]) -> Schema:
        """The schema as the agent sees it, less what the mount or the page fills."""
        schema = dict(self.schema)
        if "properties" in schema:
            schema["properties"] = {name: each for name, each in self.properties.items() if name not in names}
        if "required" in schema:
            schema["required"] = [name for name in schema["required"] if name not in names]
        return schema

    def enforce(self, values: Mapping[str, Any]) -> None:
        _checks_made.set(itertools.count())
        errors = itertools.islice(self._validator.iter_errors(values), MOST_PROBLEMS)
        # For a union, the complaint of the branch that came closest says more than "none matched".
        closest = (self._best_match([error]) for error in errors)
        if problems := [(tuple(error.absolute_path), error.message) for error in closest]:
            raise invalid_arguments(problems)


def _counted(check: Callable[..., Any]) -> Callable[..., Any]:
    """The library is slow, and tries every branch of a union at every level, so a small call could take for ever."""

    def counting(*args: Any) -> Any:
        if next(_checks_made.get()) > _MOST_CHECKS:
            raise Refusal("too_large", "The arguments are too many or too deep for this tool. Send less at a time.")
        return check(*args)

    return counting


@functools.lru_cache(maxsize=256)
def _from_text(text: bytes) -> PlainSchema:
    return PlainSchema(from_json(text))


def _check_references(schema: Schema, resolver: Any) -> Schema:
    if isinstance(reference := schema.get("$ref"), str):
        try:
            resolver.lookup(reference)
        except Exception:
            raise SetupError(f"input_schema refers to {reference!r}, which is not inside it.") from None
    return map_subschemas(schema, lambda child: _check_references(child, resolver))


# The library checks these formats only if further packages are installed.
_FORMATS: dict[str, Any] = {"date-time": datetime, "time": time, "duration": timedelta, "uri": pydantic.AnyUrl}
_adapter = functools.cache(pydantic.TypeAdapter)


def _has_format(kind: Any, value: Any) -> bool:
    if isinstance(value, str):
        _adapter(kind).validate_python(value)
    return True


def _is_regex(value: Any) -> bool:
    """The library expects only `re.error`, but a huge count or deep nesting raises something else."""
    return not isinstance(value, str) or bool(re.compile(value))


def _unique_items(wanted: bool, value: Any) -> str | None:
    """The library compares every pair of objects, which takes minutes for a list well under the size limit."""
    if wanted and isinstance(value, list) and len({json.dumps(each, sort_keys=True) for each in value}) < len(value):
        return "must not repeat an item"
    return None


def _items_unless_too_many(check: Callable[..., Any], validator: Any, wanted: Any, value: Any, schema: Schema) -> Any:
    """The library would check every item of a list that `maxItems` is about to refuse."""
    too_many = isinstance(value, list) and len(value) > schema.get("maxItems", len(value))
    return iter(()) if too_many else check(validator, wanted, value, schema)


def _multiple_of(step: float, value: Any) -> str | None:
    """The library divides doubles, by which 19.99 is no multiple of 0.01."""
    return (
        f"must be a multiple of {step}"
        if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step))
        else None
    )


_KEYWORDS: dict[str, Callable[[Any, Any], str | None]] = {"uniqueItems": _unique_items, "multipleOf": _multiple_of}


def _as_keyword(check: Callable[[Any, Any], str | None], error: type[Exception]) -> Callable[..., Iterator[Exception]]:
    def keyword(validator: Any, wanted: Any, value: Any, schema: Schema) -> Iterator[Exception]:
        if problem := check(wanted, value):
            yield error(problem)

    return keyword

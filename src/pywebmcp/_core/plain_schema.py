"""A JSON Schema that the app wrote itself, given as `input_schema`."""

import functools
import itertools
from collections.abc import Collection, Mapping
from typing import Any

from pydantic_core import from_json

from pywebmcp._core.encoding import encode
from pywebmcp._core.errors import SetupError
from pywebmcp._core.exactness import Shape
from pywebmcp._core.problems import MOST_PROBLEMS, invalid_arguments
from pywebmcp._core.schema import Schema

_ADMIT_MORE = {"additionalProperties", "patternProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "$ref"}


class PlainSchema:
    def __init__(self, schema: Schema) -> None:
        # Imported here because most apps never give a schema, and it takes longer to load than pydantic.
        import jsonschema
        import referencing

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
        self._validator = checker(schema, registry=referencing.Registry(), format_checker=checker.FORMAT_CHECKER)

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
        errors = itertools.islice(self._validator.iter_errors(values), MOST_PROBLEMS)
        if problems := [(tuple(error.absolute_path), error.message) for error in errors]:
            raise invalid_arguments(problems)


@functools.lru_cache(maxsize=256)
def _from_text(text: bytes) -> PlainSchema:
    return PlainSchema(from_json(text))

"""A route's OpenAPI operation, as a tool's arguments."""

import inspect
import keyword
import re
from typing import Annotated, Any, Literal, NamedTuple

from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute, RouteContext
from pydantic import WithJsonSchema

from pywebmcp._core.errors import SetupError
from pywebmcp._core.schema import Schema, map_subschemas
from pywebmcp._web.responses import media_type

# The route does the validating. These are so that a permission sees the same scalar as the route will.
_SCALARS: dict[str, Any] = {"integer": int, "number": int | float, "string": str, "boolean": bool, "null": None}


class Argument(NamedTuple):
    place: Literal["path", "query", "field", "body"]  # One field of the body, or all of it.
    key: str  # The route's own name for it.
    schema: Schema
    required: bool

    def as_parameter(self, name: str) -> inspect.Parameter:
        kinds = [each.get("type") for each in self.schema.get("anyOf", [self.schema])]
        kind: Any = Any
        if isinstance(kinds[0], str) and kinds[0] in _SCALARS and kinds[1:] in ([], ["null"]):
            kind = _SCALARS[kinds[0]] | None if kinds[1:] else _SCALARS[kinds[0]]
        return inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            annotation=Annotated[kind, WithJsonSchema(self.schema)],
            default=inspect.Parameter.empty if self.required else self.schema.get("default"),
        )


class Operation:
    """Headers and cookies are left out: they come from the caller's request, never from the agent."""

    def __init__(self, route: RouteContext, method: str) -> None:
        # A copy, since the route may be hidden from the schema, and its response need not have one.
        listed = APIRoute(
            route.path_format or "",
            route.original_route.endpoint,  # type: ignore[attr-defined]
            methods=[method],
            dependencies=route.dependencies,
            openapi_extra=route.openapi_extra,
            response_model=None,
        )
        document = get_openapi(title="Route", version="1", routes=[listed])
        self._definitions = document.get("components", {}).get("schemas", {})
        operation = document["paths"][listed.path_format][method.lower()]
        self.arguments: dict[str, Argument] = {}
        self.needs_body = False
        self.content_type = "application/json"

        declared = {(each.get("in"), each.get("name")): each for each in operation.get("parameters", ())}
        for key in route.param_convertors:
            schema = declared.get(("path", key), {}).get("schema", {"type": "string"})
            self._add(Argument("path", key, self._inlined(schema), required=True))
        for (place, key), each in declared.items():
            if place == "query":
                self._add(Argument("query", key, self._inlined(each.get("schema", {})), each.get("required", False)))
        if "requestBody" in operation:
            self._add_body(operation["requestBody"], f"{method} {route.path}")

    def _add_body(self, body: dict[str, Any], where: str) -> None:
        content = body["content"]
        self.content_type = next((each for each in content if media_type(each).endswith("json")), "")
        if not self.content_type:
            raise SetupError(f"{where} takes {', '.join(content)}, and only a route that takes JSON can be exposed.")
        schema = self._inlined(content[self.content_type].get("schema", {}))
        self.needs_body = body.get("required", False)
        fields, required = schema.get("properties", {}), schema.get("required", ())
        names = {_identifier(key) for key in fields}
        clashes = len(names) < len(fields) or not names.isdisjoint(self.arguments)
        if not fields or clashes or schema.get("additionalProperties") or (required and not self.needs_body):
            self._add(Argument("body", "body", schema, self.needs_body))
        else:
            for key, field in fields.items():
                self._add(Argument("field", key, field, key in required))

    def _add(self, argument: Argument) -> None:
        name = _identifier(argument.key)
        while name in self.arguments:
            name = f"{argument.place}_{name}"
        self.arguments[name] = argument

    def _inlined(self, schema: Schema, inside: tuple[str, ...] = ()) -> Schema:
        schema = {word: value for word, value in schema.items() if word != "title"}
        if "$ref" not in schema:
            return map_subschemas(schema, lambda child: self._inlined(child, inside))
        name = schema.pop("$ref").rpartition("/")[2]
        if name in inside:
            return {"description": f"Another {name}, with the same fields as the one that holds it.", **schema}
        return self._inlined({**self._definitions.get(name, {}), **schema}, (*inside, name))


def _identifier(key: str) -> str:
    """A name that a mount can bind and a permission can ask for."""
    name = re.sub(r"\W", "_", key)
    name = name if name.isidentifier() else f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name

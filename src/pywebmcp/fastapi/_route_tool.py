"""A tool's function that stands for a route: it turns arguments into a request, and the response into a value."""

import inspect
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from fastapi.routing import RouteContext
from starlette.types import Scope

from pywebmcp._core.encoding import encode
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.problems import invalid_arguments
from pywebmcp._web.responses import value_of_response
from pywebmcp._web.site import Site
from pywebmcp.fastapi._dispatch import dispatch, scope_for
from pywebmcp.fastapi._operation import Operation
from pywebmcp.fastapi._routes import is_routed_to

# A list over the result's limit is cut at an item, so more than that limit is worth reading.
_READ_BEYOND_LIMIT = 16


class RouteTool:
    def __init__(self, app: FastAPI, site: Site, route: RouteContext, method: str) -> None:
        if route.is_sse_stream or route.is_json_stream:
            raise SetupError(f"{method} {route.path} streams its response, and a tool has one result.")
        self._app = app
        self._site = site
        self._route = route
        self._method = method
        self._operation = Operation(route, method)
        self.__name__ = route.operation_id or route.name
        self.__doc__ = route.description or route.summary or f"{method} {route.path_format}"
        # Asking for the request marks this as a tool that only the FastAPI host can run.
        request = inspect.Parameter("pywebmcp_request", inspect.Parameter.KEYWORD_ONLY, annotation=Request)
        arguments = (each.as_parameter(name) for name, each in self._operation.arguments.items())
        self.__signature__ = inspect.Signature([request, *arguments])

    async def __call__(self, request: Request, reply: Response, /, **values: Any) -> Any:
        operation = self._operation
        sent: dict[str, dict[str, Any]] = {"path": {}, "query": {}, "field": {}, "body": {}}
        for name, value in values.items():
            argument = operation.arguments[name]
            sent[argument.place][argument.key] = value
        has_body = sent["body"] or sent["field"] or operation.needs_body
        body = encode(sent["body"].get("body", sent["field"])) if has_body else b""
        query = [
            (key, _text(item))
            for key, value in sent["query"].items()
            for item in (value if isinstance(value, list) else [value])
            if item is not None
        ]
        parts = {key: _text(value) for key, value in sent["path"].items()}
        path = (self._route.path_format or "").format_map(parts)
        scope = scope_for(request.scope, self._method, path, urlencode(query, quote_via=quote))
        self._check_path(path, parts, scope)

        most = self._site.settings.limits.result_bytes * _READ_BEYOND_LIMIT
        status, headers, content = await dispatch(self._app, scope, body, operation.content_type, most)
        reply.raw_headers += [header for header in headers.raw if header[0].lower() == b"set-cookie"]
        return value_of_response(status, headers.get("content-type", ""), content)

    def _check_path(self, path: str, parts: dict[str, str], scope: Scope) -> None:
        """The path must lead to this route, and be read there as the very values that the permissions saw."""
        match = self._route.path_regex.match(path)
        if (
            match is None
            or match.groupdict() != parts
            or not {".", ".."}.isdisjoint(path.split("/"))
            or path.startswith(self._site.path + "/")
            or not is_routed_to(self._app, scope, self._route)
        ):
            raise self._misrouted()

    def _misrouted(self) -> Refusal | SetupError:
        names = [name for name, each in self._operation.arguments.items() if each.place == "path"]
        if not names:
            return SetupError(f"{self._method} {self._route.path} cannot be reached: an earlier route takes its path.")
        return invalid_arguments([((", ".join(names),), "cannot have that value. Nothing was run")])


def _text(value: Any) -> str:
    return value if isinstance(value, str) else encode(value).decode()

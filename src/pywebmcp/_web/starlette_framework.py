"""Starlette's exceptions, responses and forms, as the pipeline sees them."""

from collections.abc import Iterable
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from pywebmcp._core.errors import ToolError
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function
from pywebmcp._core.uploads import Upload
from pywebmcp._web.framework import WebFramework
from pywebmcp._web.responses import failure_for_response, failure_for_status, value_of_response


class StarletteFramework(WebFramework):
    def __init__(self, app: Starlette, identify: Function) -> None:
        super().__init__(identify)
        self.app = app

    def failure(self, error: Exception) -> ToolError | None:
        return failure_for_status(error.status_code, error.detail) if isinstance(error, HTTPException) else None

    def explain(self, error: Exception, request: Request) -> Flow[ToolError | None]:
        """What the app's own handler would have told a client. The catch-all for server errors is not asked."""
        kinds = [getattr(error, "status_code", None), *type(error).__mro__]
        handlers = (self.app.exception_handlers.get(kind) for kind in kinds if kind not in (500, Exception))
        if handler := next(filter(None, handlers), None):
            response = yield Function(handler), (request, error), NO_KEYWORDS
            if "json" in _content_type(response):
                return failure_for_response(response.status_code, _content_type(response), _body(response))
            return self.failure(error) or failure_for_status(response.status_code, None)
        return self.failure(error)

    def value(self, returned: Any) -> Any:
        if isinstance(returned, Response):
            return value_of_response(returned.status_code, _content_type(returned), _body(returned))
        return returned

    def read_form(self, request: Request) -> Flow[Iterable[tuple[str, str | Upload]]]:
        form = yield Function(_parse_form), (request,), NO_KEYWORDS
        return [
            (name, value if isinstance(value, str) else Upload(value.filename or "", value.content_type, value.file))
            for name, value in form.multi_items()
        ]


async def _parse_form(request: Request) -> Any:
    return await request.form()


def _content_type(response: Response) -> str:
    return response.headers.get("content-type", "")


def _body(response: Response) -> bytes:
    if not hasattr(response, "body"):
        raise TypeError("A streaming or file response cannot be a tool's result. Return its data, or a link.")
    return bytes(response.body)

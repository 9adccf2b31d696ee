"""Flask's users, exceptions and CSRF check, as the pipeline sees them."""

from collections.abc import Callable, Iterable
from typing import Any

from flask import Flask, Request, flash
from werkzeug.exceptions import HTTPException, default_exceptions
from werkzeug.wrappers import Response

from pywebmcp._core.caller import Caller
from pywebmcp._core.errors import ToolError
from pywebmcp._core.flow import Flow, Function
from pywebmcp._core.uploads import Upload
from pywebmcp._web.framework import WebFramework
from pywebmcp._web.responses import failure_for_response, failure_for_status, value_of_response


class FlaskFramework(WebFramework):
    def __init__(self, app: Flask, identify: Callable[..., Any] | None) -> None:
        super().__init__(Function(identify or self._logged_in_user))
        self._app = app
        self.check_csrf = self._check_csrf

    def _logged_in_user(self, request: Request) -> Caller | None:
        if not hasattr(self._app, "login_manager"):
            return None
        from flask_login import current_user

        user = current_user._get_current_object()
        if not user.is_authenticated:
            return None
        roles = (str(getattr(role, "name", role)) for role in getattr(user, "roles", ()))
        return Caller(user.get_id(), roles=roles, user=user)

    def failure(self, error: Exception) -> ToolError | None:
        if not isinstance(error, HTTPException):
            return None
        if isinstance(error.response, Response):
            return _failure_for(error.response)
        return failure_for_status(error.code or 500, error.description)

    def explain(self, error: Exception, request: Request) -> Flow[ToolError | None]:
        """What the app's own error handler would have told a client."""
        yield from ()
        try:
            handled = self._app.handle_user_exception(error)
        except Exception as unhandled:
            if unhandled is error:
                return None
            raise
        if isinstance(handled, HTTPException):
            return self.failure(handled)
        response = self._app.make_response(handled)
        if response.is_json:
            return _failure_for(response)
        return self.failure(error) or failure_for_status(response.status_code, None)

    def value(self, returned: Any) -> Any:
        if type(returned) is tuple and len(returned) in (2, 3) and _is_view_answer(*returned[:2]):
            returned = self._app.make_response(returned)
        if isinstance(returned, Response):
            return value_of_response(returned.status_code, returned.content_type or "", returned.get_data())
        return returned

    def _check_csrf(self, request: Request, token: str) -> str | None:
        if "csrf" not in self._app.extensions or not self._app.config.get("WTF_CSRF_ENABLED", True):
            return None
        from flask_wtf.csrf import generate_csrf, validate_csrf
        from wtforms import ValidationError

        try:
            validate_csrf(token)
        except ValidationError:
            return str(generate_csrf())
        return None

    def read_form(self, request: Request) -> Flow[Iterable[tuple[str, str | Upload]]]:
        yield from ()
        files = request.files.items(multi=True)
        uploads = ((name, Upload(each.filename or "", each.content_type, each.stream)) for name, each in files)
        pairs: list[tuple[str, str | Upload]] = [*request.form.items(multi=True), *uploads]
        return [(name or "", value) for name, value in pairs]  # Werkzeug gives None for a part with no name.

    def flash(self, request: Request, text: str) -> None:
        if self._app.secret_key:
            flash(text)


def _is_view_answer(body: object, status: object) -> bool:
    """`return {"error": ...}, 409` is how Flask code says no. Any other tuple is data."""
    is_error = isinstance(status, int) and status >= 400 and status in default_exceptions
    return isinstance(body, Response) or (is_error and isinstance(body, dict | str))


def _failure_for(response: Response) -> ToolError | None:
    return failure_for_response(response.status_code, response.content_type or "", response.get_data())

"""WTForms forms as tools, and the agent's submissions of them."""

from collections.abc import Iterator
from typing import Any

from flask import Flask, Response, g, message_flashed, request, url_for
from werkzeug.routing import BuildError

from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.drivers import run_sync
from pywebmcp._core.page import Page
from pywebmcp._web.view_forms import Answer, Message, Submission, as_text, field_description
from pywebmcp._web.visit import Visit
from pywebmcp._web.wsgi import header_lookup

_ERROR_CATEGORIES = ("error", "danger")


def descriptions(form: Any) -> dict[str, str]:
    shown = (field for field in _fields(form) if not getattr(field.flags, "hidden", False))
    return {field.name: field_description(field.label.text, field.description) for field in shown}


def errors(form: Any) -> dict[str, Any]:
    found = {field.name: field.errors for field in _fields(form) if field.errors}
    return {**found, "": form.form_errors} if form.form_errors else found


def _fields(container: Any) -> Iterator[Any]:
    for field in container:
        if field.type in ("FormField", "FieldList"):
            yield from _fields(field)
        else:
            yield field


def admit(visit: Visit) -> Response | None:
    """Before the view. A response in its place means that it must not run."""
    header = header_lookup(request.environ)
    if not Submission.is_marked(header):
        return None
    ctx = Context(request._get_current_object(), Page(), Cancellation())  # type: ignore[attr-defined]
    visit.submission = Submission(visit.site, header, lambda: request.script_root + request.full_path.rstrip("?"), ctx)
    if not run_sync(visit.submission.admit()):
        return Response(status=204)
    g.webmcp_flashed = []
    return None


def judge(app: Flask, submission: Submission, response: Response) -> None:
    answer = None
    if "webmcp_flashed" in g:
        answer = Answer(
            status=response.status_code,
            content_type=response.content_type or "",
            location=response.location if 300 <= response.status_code < 400 else response.headers.get("HX-Redirect"),
            body=b"" if response.is_streamed or response.direct_passthrough else response.get_data(),
            messages=g.pop("webmcp_flashed"),
            sign_in=lambda: _sign_in_addresses(app),
        )
    response.headers.add("Set-Cookie", run_sync(submission.verdict(answer)))


@message_flashed.connect
def _note_flash(app: Flask, message: object, category: str) -> None:
    if "webmcp_flashed" in g:
        g.webmcp_flashed.append(Message(as_text(message), category in _ERROR_CATEGORIES, category == "success"))


def _sign_in_addresses(app: Flask) -> list[str]:
    view = getattr(getattr(app, "login_manager", None), "login_view", None)
    try:
        return [] if view is None else [view if "/" in view else url_for(view)]
    except BuildError:
        return []

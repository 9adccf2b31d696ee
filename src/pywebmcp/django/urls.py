"""`path("webmcp/", include("pywebmcp.django.urls"))`."""

from typing import Any

from django.db import connections, transaction
from django.urls import path, register_converter
from django.urls.converters import StringConverter

from pywebmcp.django._framework import on_event_loop
from pywebmcp.django._views import async_endpoint, endpoint


class _UnderWsgi(StringConverter):
    """Matches only in a sync handler. Either kind of view, run by the other kind of handler, would cost a thread."""

    def to_python(self, value: str) -> str:
        if on_event_loop():
            raise ValueError
        return value


def _own_checks(view: Any) -> Any:
    """The pipeline checks CSRF and the caller itself, to answer with a result. Each tool gets its own transaction."""
    view.csrf_exempt, view.login_required = True, False
    for alias in connections:
        view = transaction.non_atomic_requests(alias)(view)
    return view


register_converter(_UnderWsgi, "webmcp_under_wsgi")

app_name = "webmcp"
urlpatterns = [
    path("<webmcp_under_wsgi:name>", _own_checks(endpoint)),
    path("<str:name>", _own_checks(async_endpoint), name="endpoint"),
]

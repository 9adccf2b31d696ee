"""The same site in each request host. Flask and Django also get a form view of their own, at `/book`."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from jinja2 import DictLoader, Environment

from pywebmcp import Caller, Toolset

HOSTS = ("starlette", "fastapi", "flask", "django")
WITH_FORM_VIEWS = ("flask", "django")
SECRET = "for stress runs on loopback"
HEAD = "<!doctype html><meta charset=utf-8><link rel=icon href=data:,><title>Stress</title>{{ webmcp_script() }}"

_BOOKING = (
    HEAD + "<form id=book method=post {{ webmcp_form(form, name='book', description='Book a stay.') }}>"
    "{{ form['nights'] }}{{ form['nights'].errors | join }}<button>Book</button></form>"
)

urlpatterns: list[Any] = []  # Django's.


@dataclass
class Site:
    """`pages` are Jinja text, by path."""

    toolsets: list[Toolset]
    pages: Mapping[str, str]
    settings: dict[str, Any] = field(default_factory=dict)


def identify(request: Any) -> Caller | None:
    """The cookie `who` holds a name, a dot and a tenant."""
    cookies = request.COOKIES if hasattr(request, "COOKIES") else request.cookies
    name, _, tenant = cookies.get("who", "").partition(".")
    return Caller(name, tenant=tenant or None) if name else None


def build(host: str, site: Site) -> Any:
    """A WSGI app for Flask, and an ASGI app for the others."""
    settings = {"identify": identify, "secret": SECRET, **site.settings}
    builders: dict[str, Callable[..., Any]] = {"flask": _flask, "django": _django}
    return builders[host](site, settings) if host in builders else _starlette(host, site, settings)


def _starlette(host: str, site: Site, settings: dict[str, Any]) -> Any:
    from starlette.requests import Request
    from starlette.responses import HTMLResponse

    jinja = Environment(loader=DictLoader(site.pages), autoescape=True)
    app = getattr(importlib.import_module(f"{host}.applications"), {"fastapi": "FastAPI"}.get(host, "Starlette"))()
    importlib.import_module(f"pywebmcp.{host}").WebMCP(app, site.toolsets, templates=jinja, **settings)

    def page(request: Request) -> HTMLResponse:
        return HTMLResponse(jinja.get_template(request.url.path).render())

    for path in site.pages:
        app.add_route(path, page)
    return app


def _flask(site: Site, settings: dict[str, Any]) -> Any:
    import flask
    import wtforms

    from pywebmcp.flask import WebMCP

    app = flask.Flask(__name__)
    app.secret_key = SECRET
    WebMCP(app, site.toolsets, **settings)
    booking = type("Booking", (wtforms.Form,), {"nights": wtforms.IntegerField()})

    @app.route("/book", methods=["GET", "POST"])
    def book() -> Any:
        form = booking(flask.request.form)
        if flask.request.method == "POST" and form.validate():
            return flask.redirect(f"/?booked={form.nights.data}")
        return flask.render_template_string(_BOOKING, form=form)

    for path in site.pages:
        app.add_url_rule(path, path, lambda: flask.render_template_string(site.pages[flask.request.path]))
    return app


def _django(site: Site, settings: dict[str, Any]) -> Any:
    from django import conf, forms
    from django.core.asgi import get_asgi_application
    from django.http import HttpRequest, HttpResponse
    from django.shortcuts import redirect
    from django.urls import include, path

    given = {"TOOLSETS": site.toolsets, **{name.upper(): value for name, value in settings.items()}}
    conf.settings.configure(
        SECRET_KEY=SECRET,
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=["pywebmcp.django"],
        LOGGING_CONFIG=None,
        WEBMCP=given,
    )
    app = get_asgi_application()
    pages = DictLoader({**site.pages, "/book": _BOOKING})
    jinja = Environment(loader=pages, extensions=["pywebmcp.django.jinja.WebMCP"], autoescape=True)

    class Booking(forms.Form):
        nights = forms.IntegerField(widget=forms.TextInput)

    def page(request: HttpRequest) -> HttpResponse:
        form = Booking(request.POST or None)
        if form.is_valid():
            return redirect(f"/?booked={form.cleaned_data['nights']}")
        return HttpResponse(jinja.get_template(request.path).render(request=request, form=form))

    urlpatterns.append(path("webmcp/", include("pywebmcp.django.urls")))
    urlpatterns.extend(path(each[1:], page) for each in pages.list_templates())
    return app

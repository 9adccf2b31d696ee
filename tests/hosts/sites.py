"""The same site in every framework: pages that a test writes as Jinja text, and `site.caller` for who is signed in."""

import types

from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponse
from django.test import Client, override_settings
from django.urls import include, path
from django.views.static import serve
from fastapi import FastAPI
from flask import Flask, g, render_template_string
from jinja2 import Environment

import pywebmcp.fastapi
import pywebmcp.flask
from pywebmcp import Caller
from tests.browser.site import Site
from tests.support import NODE_MODULES


class FastAPISite(Site):
    App, Host = FastAPI, pywebmcp.fastapi.WebMCP


class FlaskSite(Site):
    def __init__(self, *toolsets, **settings):
        self.caller = Caller("7", tenant="acme")
        self.app = Flask(__name__, static_url_path="/npm", static_folder=NODE_MODULES)
        self.app.secret_key = "for tests"
        self.app.add_url_rule("/favicon.ico", "icon", lambda: ("", 204))
        settings.setdefault("identify", lambda request: g.caller)
        self.webmcp = pywebmcp.flask.WebMCP(self.app, toolsets, **settings)
        self.app.before_request(lambda: setattr(g, "caller", self.caller))

    def client(self):
        return self.app.test_client()

    def fragment(self, source, path, headers=None):
        self.app.add_url_rule(
            path, path, lambda: (render_template_string(source), headers or {}), methods=["GET", "POST"]
        )
        return self


class DjangoSite(Site):
    """Overrides Django's settings until `stack` closes."""

    stack = None
    Handler = WSGIHandler

    def __init__(self, *toolsets, **settings):
        self.caller = Caller("7", tenant="acme")
        self.jinja = Environment(extensions=["pywebmcp.django.jinja.WebMCP"], autoescape=True)
        self.urls = types.ModuleType("urls")
        self.urls.urlpatterns = [
            path("webmcp/", include("pywebmcp.django.urls")),
            path("npm/<path:path>", serve, {"document_root": NODE_MODULES}),
            path("favicon.ico", lambda request: HttpResponse(status=204)),
        ]
        settings.setdefault("identify", lambda request: self.caller)
        given = {"TOOLSETS": toolsets, **{name.upper(): value for name, value in settings.items()}}
        self.stack.enter_context(override_settings(WEBMCP=given, ROOT_URLCONF=self.urls))
        self.app = self.Handler()

    def client(self):
        return Client(enforce_csrf_checks=True)

    def fragment(self, source, address, headers=None):
        def view(request):
            return HttpResponse(self.jinja.from_string(source).render(request=request), headers=headers)

        self.urls.urlpatterns.append(path(address[1:], view))
        return self


class DjangoAsgiSite(DjangoSite):
    Handler = ASGIHandler


ASGI = {"starlette": Site, "fastapi": FastAPISite, "django-asgi": DjangoAsgiSite}
WSGI = {"flask": FlaskSite, "django-wsgi": DjangoSite}

"""Django apps that can live side by side, though a process has only one set of settings."""

from collections.abc import Sequence
from types import ModuleType

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

settings.configure(
    SECRET_KEY="only for benchmarks",
    ALLOWED_HOSTS=["127.0.0.1"],
    INSTALLED_APPS=["webmcp_django"],
    MIDDLEWARE=[],
    ROOT_URLCONF=None,  # Each app brings its own.
    STATIC_URL="/static/",
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
    USE_I18N=False,
)
django.setup()


class DjangoApp(WSGIHandler):
    def __init__(self, urlpatterns: Sequence[URLPattern]) -> None:
        super().__init__()
        self._urls = ModuleType("urls")
        self._urls.urlpatterns = urlpatterns

    def get_response(self, request: HttpRequest) -> HttpResponse:
        request.urlconf = self._urls
        return super().get_response(request)

"""The Django app."""

from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.utils.module_loading import autodiscover_modules

from pywebmcp.django._checks import check_set_up

_MIDDLEWARE = "pywebmcp.django.middleware.WebMCPMiddleware"


class WebMCPConfig(AppConfig):
    name = "pywebmcp.django"
    label = "webmcp"
    verbose_name = "WebMCP"

    def ready(self) -> None:
        autodiscover_modules("webmcp")
        checks.register(check_set_up, "webmcp")
        # Without it a page that holds a caller's mount could be cached publicly, so it is not left to be forgotten.
        if _MIDDLEWARE not in settings.MIDDLEWARE:
            settings.MIDDLEWARE = [*settings.MIDDLEWARE, _MIDDLEWARE]

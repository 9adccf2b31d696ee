"""Builds the site from Django's settings and each app's `webmcp.py`."""

import functools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver
from django.utils.module_loading import import_string

from pywebmcp._core.checks import check_known
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.site import Site, SiteSettings
from pywebmcp.django._framework import DjangoFramework

_NAMES = {name.upper() for name in SiteSettings.__optional_keys__ - {"path"}} | {"TOOLSETS"}
_DOTTED_PATHS = ("identify", "on_call", "on_result", "on_decision", "on_approval")


@functools.cache
def get_site() -> Site:
    configured = getattr(settings, "WEBMCP", {})
    check_known(configured, _NAMES, "WEBMCP setting")
    given: Any = {"debug": settings.DEBUG, "secret": [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]}
    for name, value in configured.items():
        given[name.lower()] = _imported(value) if name.lower() in _DOTTED_PATHS else value
    toolsets = [*_discovered(), *map(_imported, given.pop("toolsets", ()))]
    return Site(toolsets, given, DjangoFramework(given.get("identify")), _project_file())


@receiver(setting_changed)
def _forget_site(**_: Any) -> None:
    get_site.cache_clear()


def _imported(value: Any) -> Any:
    return import_string(value) if isinstance(value, str) else value


def _discovered() -> Iterator[Toolset]:
    for app in apps.get_app_configs():
        if module := sys.modules.get(f"{app.name}.webmcp"):
            yield from (value for value in vars(module).values() if issubclass(type(value), Toolset))


def _project_file() -> Path:
    """The same for the web workers and for management commands, which start from different files."""
    module = sys.modules.get(getattr(settings, "SETTINGS_MODULE", None) or "__main__")
    return Path(getattr(module, "__file__", None) or "settings").resolve()

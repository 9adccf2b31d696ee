"""System checks for mistakes in setting up."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_permission_codename
from django.core import checks

from pywebmcp._core.asking import NamedPermission
from pywebmcp._core.errors import SetupError
from pywebmcp._web.framework import require_no_caller
from pywebmcp._web.site import Site
from pywebmcp.django._framework import has_middleware
from pywebmcp.django._rendering import base_path
from pywebmcp.django._site import get_site


def check_set_up(**_: Any) -> list[checks.CheckMessage]:
    found: list[checks.CheckMessage] = []
    for check_id, check in (("webmcp.E001", get_site), ("webmcp.E002", base_path), ("webmcp.E003", _check_callers)):
        try:
            check()
        except (SetupError, ImportError) as error:
            found.append(checks.Error(str(error), id=check_id))
            if check is get_site:
                return found
    return [*found, *_unknown_permissions(get_site())]


def _check_callers() -> None:
    if "IDENTIFY" in getattr(settings, "WEBMCP", {}):
        return
    if apps.is_installed("django.contrib.auth"):
        from django.contrib.auth.middleware import AuthenticationMiddleware

        if has_middleware(AuthenticationMiddleware):
            return
    require_no_caller(get_site().needs_caller(), "Add AuthenticationMiddleware, set WEBMCP['IDENTIFY']")


def _unknown_permissions(site: Site) -> Iterator[checks.Warning]:
    known = {
        f"{model._meta.app_label}.{codename}"
        for model in apps.get_models()
        for codename in (
            *(get_permission_codename(action, model._meta) for action in model._meta.default_permissions),
            *(codename for codename, _ in model._meta.permissions),
        )
    }
    for toolset in site.catalog.toolsets.values():
        for tool in toolset.tools.values():
            for named in (each.function.call for each in tool.option_functions):
                if isinstance(named, NamedPermission) and named.name not in known:
                    yield checks.Warning(
                        f"Tool {tool.key!r} needs the permission {named.name!r}, which no model defines.",
                        hint="Unless an authentication backend grants it, only superusers will see this tool.",
                        id="webmcp.W001",
                    )

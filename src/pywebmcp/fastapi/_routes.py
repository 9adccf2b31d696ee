"""Finds a route, by its function or by a request."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute, RouteContext, iter_route_contexts
from starlette.routing import Match
from starlette.types import Scope

from pywebmcp._core.errors import SetupError


def find_route(
    app: FastAPI, endpoint: Callable[..., Any], method: str | None, path: str | None
) -> tuple[RouteContext, str]:
    """The one route and method that `endpoint` serves, with its routers' prefixes and dependencies."""
    name = getattr(endpoint, "__name__", repr(endpoint))
    served = [
        (route, each)
        for route in iter_route_contexts(app.routes)
        if isinstance(route.original_route, APIRoute) and route.endpoint == endpoint
        for each in sorted(route.methods or ())
        if each not in ("HEAD", "OPTIONS")
    ]
    if not served:
        raise SetupError(f"{name} is not a route of this app. Include its router before exposing it.")
    chosen = [
        (route, each) for route, each in served if each == (method or each).upper() and path in (None, route.path)
    ]
    if len(chosen) != 1:
        listed = ", ".join(f"{each} {route.path}" for route, each in served)
        raise SetupError(f"{name} serves {listed}. Choose one with method=... and path=...")
    return chosen[0]


def is_routed_to(app: FastAPI, scope: Scope, route: RouteContext) -> bool:
    """Whether no earlier route would take this request."""
    for each in iter_route_contexts(app.routes):
        if each.matches(scope)[0] is Match.FULL:
            return each.original_route is route.original_route and each.path == route.path
    return False

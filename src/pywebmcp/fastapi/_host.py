"""The Starlette host, with FastAPI's dependencies and routes."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from fastapi import FastAPI
from starlette.types import ASGIApp

from pywebmcp import starlette
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Function
from pywebmcp._core.options import ToolOptions
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.site import SiteSettings
from pywebmcp.fastapi._framework import FastAPIFramework
from pywebmcp.fastapi._pages import around_pages
from pywebmcp.fastapi._route_tool import RouteTool
from pywebmcp.fastapi._routes import find_route


class WebMCP(starlette.WebMCP):
    """Serves toolsets from a FastAPI app. Tools, option functions and `identify` may take dependencies.

    Args:
        app: The app.
        toolsets: The toolsets that its pages may mount.
        templates: A `Jinja2Templates` or a Jinja environment, to be given the `webmcp_` functions.
        **settings: See `docs/reference.md`.
    """

    _app: FastAPI

    def __init__(
        self, app: FastAPI, toolsets: Iterable[Toolset], *, templates: Any = None, **settings: Unpack[SiteSettings]
    ) -> None:
        if not isinstance(app, FastAPI):
            raise SetupError("This is not a FastAPI app. For a Starlette app, use pywebmcp.starlette.")
        super().__init__(app, toolsets, templates=templates, **settings)

    def expose(
        self,
        toolset: Toolset,
        endpoint: Callable[..., Any],
        /,
        *,
        method: str | None = None,
        path: str | None = None,
        **options: Unpack[ToolOptions],
    ) -> None:
        """Make one of the app's routes a tool. Each call is a request to that route, with the caller's credentials.

        Args:
            toolset: Where the tool goes.
            endpoint: The route's function. Its router must already be included in the app.
            method: Which method, if the function serves several.
            path: Which path, with its prefixes, if the function serves several.
            **options: A tool's options. `read_only` defaults to whether the method is GET.
        """
        if self._site.catalog.toolsets.get(toolset.name) is not toolset:
            raise SetupError(f"Toolset {toolset.name!r} was not given to this app.")
        route, method = find_route(self._app, endpoint, method, path)
        defaults: ToolOptions = {"read_only": method == "GET", "title": route.summary}
        toolset.tool(RouteTool(self._app, self._site, route, method), **(defaults | options))

    def _framework(self, identify: Function) -> FastAPIFramework:
        self._fastapi = FastAPIFramework(self._app, identify)
        return self._fastapi

    def _wrap(self, app: ASGIApp) -> ASGIApp:
        return super()._wrap(around_pages(app, self._fastapi.page_key))

    def _check_set_up(self) -> None:
        super()._check_set_up()
        self._fastapi.prepare(self._site.catalog.toolsets.values())

"""pywebmcp for Starlette."""

from collections.abc import Awaitable, Iterable
from contextvars import ContextVar
from typing import Any, Unpack

from markupsafe import Markup

from pywebmcp._core.approvals import Approvals
from pywebmcp._core.caller import Caller, Id
from pywebmcp._core.context import Cancellation
from pywebmcp._core.drivers import run_async
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Function, optional_function
from pywebmcp._core.toolset import Toolset
from pywebmcp._extras import needs_extra
from pywebmcp._web import asgi
from pywebmcp._web.framework import require_no_caller
from pywebmcp._web.site import Site, SiteSettings
from pywebmcp._web.visit import Visit, as_private

with needs_extra("starlette"):
    from starlette.applications import Starlette
    from starlette.authentication import SimpleUser
    from starlette.datastructures import MutableHeaders
    from starlette.middleware import Middleware
    from starlette.middleware.authentication import AuthenticationMiddleware
    from starlette.requests import Request
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

    from pywebmcp._web.starlette_framework import StarletteFramework

__all__ = ["WebMCP"]


class WebMCP:
    """Serves toolsets from a Starlette app. Calls pass through all of the app's middleware.

    Args:
        app: The app.
        toolsets: The toolsets that its pages may mount.
        templates: A `Jinja2Templates` or a Jinja environment, to be given the `webmcp_` functions.
        **settings: See `docs/reference.md`.
    """

    def __init__(
        self, app: Starlette, toolsets: Iterable[Toolset], *, templates: Any = None, **settings: Unpack[SiteSettings]
    ) -> None:
        if app.middleware_stack is not None:
            raise SetupError("The app has already started. Create WebMCP before serving.")
        self._app = app
        self._has_identify = settings.get("identify") is not None
        settings.setdefault("debug", app.debug)
        identify = optional_function(settings.get("identify")) or Function(self._authenticated_user, quick=True)
        self._site = Site(toolsets, settings, self._framework(identify))
        self.approvals = Approvals(lambda: self._site.catalog)
        # Templates find their request here, as an imported macro has no context to find it in.
        self._current: ContextVar[tuple[Visit, Scope, str]] = ContextVar("pywebmcp_visit")
        # Innermost, so that whatever middleware the app adds, before or after this, guards calls too.
        app.user_middleware.append(Middleware(self._wrap))
        if templates is not None:
            getattr(templates, "env", templates).globals.update(
                webmcp_script=self._script_in_template,
                webmcp_tools=self._tools_in_template,
                webmcp_form=self._form_in_template,
            )

    def script(self, request: Request, *, nonce: str | None = None, inline: bool = True) -> Markup:
        """The runtime's tag, for `<head>`. Under a strict Content Security Policy, give `nonce` or `inline=False`."""
        return self._script_in_template(nonce=nonce, inline=inline)

    async def render(self, request: Request, toolset: Toolset | str, /, **bound: Any) -> Markup:
        """A mount: the toolset's tools are offered while this element is on screen."""
        return await run_async(self._visit()[0].render(request, toolset, bound), Cancellation())

    async def form(
        self, request: Request, toolset: Toolset | str, tool: str, /, *, autosubmit: bool = False, **bound: Any
    ) -> Markup:
        """Attributes for a `<form>` that a tool's function handles, for the person and the agent alike."""
        visit, _, root = self._visit()
        flow = visit.tool_form(request, root + self._site.path, toolset, tool, bound, autosubmit)
        return await run_async(flow, Cancellation())

    async def identify(self, request: Request) -> Caller | None:
        """The caller. An async `identify` must be run this way, or as a dependency, before a template mounts tools."""
        return await run_async(self._visit()[0].identify(request), Cancellation())

    def invalidate(
        self, *, caller: Caller | Id | None = None, tenant: Id | None = None, toolset: Toolset | str | None = None
    ) -> None:
        """Have the open tabs that match all of these refresh their tools. It needs `push=True`."""
        self._site.invalidate(caller, tenant, toolset)

    def _framework(self, identify: Function) -> StarletteFramework:
        return StarletteFramework(self._app, identify)

    def _visit(self) -> tuple[Visit, Scope, str]:
        """The request in hand, and the root path at which this app received it."""
        try:
            return self._current.get()
        except LookupError:
            raise SetupError("WebMCP renders only during a request to the app that it was given.") from None

    def _script_in_template(self, *, nonce: str | None = None, inline: bool = True) -> Markup:
        return self._site.script(self._visit()[2] + self._site.path, nonce=nonce, inline=inline)

    def _tools_in_template(self, toolset: Toolset | str, /, **bound: Any) -> Markup:
        visit, scope, _ = self._visit()
        return visit.render_in_template(Request(scope), toolset, bound)

    def _form_in_template(self, toolset: Toolset | str, tool: str, /, *, autosubmit: bool = False, **bound: Any) -> Any:
        visit, scope, root = self._visit()
        flow = visit.tool_form(Request(scope), root + self._site.path, toolset, tool, bound, autosubmit)
        return visit.run_in_template(flow)

    def _authenticated_user(self, request: Request) -> Caller | None:
        scope = request.scope
        if "user" not in scope:
            self._require_sign_in()
            return None
        user = scope["user"]
        if not user.is_authenticated:
            return None
        try:
            identity = user.identity
        except NotImplementedError:
            if not isinstance(user, SimpleUser):  # Starlette 1.0 gives even that one none.
                raise SetupError("The user has no `identity`. Give its class one, or WebMCP identify=...") from None
            identity = user.username
        return Caller(identity, roles=getattr(scope.get("auth"), "scopes", ()), user=user)

    def _require_sign_in(self) -> None:
        require_no_caller(self._site.needs_caller(), "Give WebMCP identify=..., add AuthenticationMiddleware")

    def _wrap(self, app: ASGIApp) -> ASGIApp:
        site = self._site
        prefix = site.path + "/"

        async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                if scope["type"] == "lifespan":
                    await self._check_start_up(receive, send)
                return await app(scope, receive, send)
            path, root = scope["path"], scope.get("root_path", "")
            if root:
                root = root.rstrip("/")
                path = path.removeprefix(root) if path.startswith(root + "/") else path
            visit = Visit(site)
            token = self._current.set((visit, scope, root))
            try:
                if path.startswith(prefix):
                    await asgi.serve(site, path[len(prefix) :], Request(scope, receive), scope, receive, send)
                else:
                    await app(scope, receive, _marking(visit, scope, send))
            finally:
                self._current.reset(token)

        return middleware

    def _check_set_up(self) -> None:
        for toolset in self._site.catalog.toolsets.values():
            self._site.catalog.check(toolset)
        kinds = (each.cls for each in self._app.user_middleware if isinstance(each.cls, type))
        if not self._has_identify and not any(issubclass(kind, AuthenticationMiddleware) for kind in kinds):
            self._require_sign_in()

    async def _check_start_up(self, receive: Receive, send: Send) -> None:
        try:
            self._check_set_up()
        except SetupError as error:
            # A server that only sees an exception concludes that the app has no lifespan, and starts anyway.
            await receive()
            await send({"type": "lifespan.startup.failed", "message": str(error)})
            raise


def _marking(visit: Visit, scope: Scope, send: Send) -> Send:
    def marking_send(message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            visit.may_be_cached = visit.caller is None
            if visit.caller is not None or visit.site.has_page_headers:
                message.setdefault("headers", [])
                headers = MutableHeaders(scope=message)
                if visit.caller is not None:
                    headers["cache-control"] = as_private(", ".join(headers.getlist("cache-control")))
                if headers.get("content-type", "").startswith("text/html"):
                    for name, value in visit.site.page_headers(asgi.header_lookup(scope)):
                        headers.append(name, value)
        return send(message)

    return marking_send

"""The extension."""

import contextlib
import threading
import weakref
from collections.abc import Iterable
from typing import Any, Unpack

from flask import Flask, Request, Response, current_app, has_app_context, request
from markupsafe import Markup
from werkzeug.exceptions import RequestEntityTooLarge

from pywebmcp._core.approvals import Approvals
from pywebmcp._core.caller import Caller, Id
from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.drivers import run_sync, wait_in_new_loop
from pywebmcp._core.errors import SetupError
from pywebmcp._core.page import Page
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.framework import require_no_caller
from pywebmcp._web.routing import MESSAGES, answer
from pywebmcp._web.site import Site, SiteSettings
from pywebmcp._web.view_forms import FormTool
from pywebmcp._web.visit import Visit, as_private, inside_form
from pywebmcp._web.wsgi import header_lookup
from pywebmcp.flask import _forms
from pywebmcp.flask._framework import FlaskFramework

_VISIT = "pywebmcp.visit"


class WebMCP:
    """Serves toolsets from a Flask app, or from each app that a factory passes to `init_app`.

    Args:
        app: The app, unless `init_app` is to be called later.
        toolsets: The toolsets that pages may mount.
        **settings: See `docs/reference.md`.
    """

    def __init__(
        self, app: Flask | None = None, toolsets: Iterable[Toolset] = (), **settings: Unpack[SiteSettings]
    ) -> None:
        self._toolsets = list(toolsets)
        self._settings = settings
        self._sites: weakref.WeakSet[Site] = weakref.WeakSet()
        self.approvals = Approvals(lambda: self._current_site().catalog)
        if app is not None:
            self.init_app(app)

    def init_app(self, app: Flask, toolsets: Iterable[Toolset] = (), **settings: Unpack[SiteSettings]) -> None:
        """Set up one app. Its toolsets and settings add to those given to the constructor."""
        given: SiteSettings = {"debug": app.debug, **self._settings, **settings}
        if app.secret_key:
            given.setdefault("secret", [app.secret_key, *(app.config.get("SECRET_KEY_FALLBACKS") or ())])
        site = Site([*self._toolsets, *toolsets], given, FlaskFramework(app, given.get("identify")))
        self._sites.add(site)
        app.extensions["webmcp"] = site
        app.add_url_rule(f"{site.path}/<name>", "webmcp", _endpoint, methods=["GET", "POST", "OPTIONS"])
        app.jinja_env.globals.update(webmcp_script=self.script, webmcp_tools=self.render, webmcp_form=self.form)
        app.after_request(lambda response: _mark(app, site, response))
        started, starting = False, threading.Lock()

        def start() -> None:
            nonlocal started
            with starting:
                if not started:
                    _finish_set_up(app, site, has_identify=given.get("identify") is not None)
                    started = True
                    # A new list, as requests are going through the old one.
                    hooks = app.before_request_funcs
                    hooks[None] = [each for each in hooks[None] if each is not start]

        app.before_request_funcs.setdefault(None, []).insert(0, start)

    def add(self, toolset: Toolset) -> Toolset:
        """Serve one more toolset, such as a blueprint's own, from every app."""
        self._toolsets.append(toolset)
        for site in self._sites:
            site.catalog.add(toolset)
        return toolset

    def invalidate(
        self, *, caller: Caller | Id | None = None, tenant: Id | None = None, toolset: Toolset | str | None = None
    ) -> None:
        """Have the open tabs that match all of these refresh their tools. It needs `push=True`."""
        self._current_site().invalidate(caller, tenant, toolset)

    def _current_site(self) -> Site:
        """A worker or a script may have no app context, and needs none where there is only one app."""
        return next(iter(self._sites)) if len(self._sites) == 1 and not has_app_context() else _site()

    def script(self, *, nonce: str | None = None, inline: bool = True) -> Markup:
        """The runtime's tag, for `<head>`. Under a strict Content Security Policy, give `nonce` or `inline=False`."""
        return _site().script(_base(), nonce=nonce or getattr(request, "csp_nonce", None), inline=inline)

    def identify(self) -> Caller | None:
        """The caller, as tools see them."""
        return run_sync(_visit().identify(_request()))

    def render(self, toolset: Toolset | str, /, **bound: Any) -> Markup:
        """A mount: the toolset's tools are offered while this element is on screen."""
        return _visit().render_in_template(_request(), toolset, bound, wait_in_new_loop)

    def form(
        self, source: Any, tool: str | None = None, /, *, autosubmit: bool = False, inside: bool = False, **values: Any
    ) -> Markup:
        """Attributes that make a `<form>` a tool.

        Args:
            source: A WTForms form that posts to your own view, or the toolset whose `tool` handles a plain form.
            tool: The name of that tool.
            autosubmit: Let the agent submit. By default it fills the form in and the person submits.
            inside: Give an element to put inside the form, for a template that cannot reach its tag.
            **values: For a WTForms form, `name`, `description` and `title`. For a tool, bound values.
        """
        if tool is not None and not inside:
            return run_sync(_visit().tool_form(_request(), _base(), source, tool, values, autosubmit))
        if not hasattr(source, "form_errors"):
            raise SetupError(f"webmcp_form takes a WTForms form, or a toolset and a tool's name, not {source!r}.")
        about = FormTool.of(values, autosubmit, _forms.descriptions(source))
        attributes = run_sync(_visit().view_form(_request(), about, lambda: _forms.errors(source)))
        return inside_form(attributes) if inside else attributes


def _finish_set_up(app: Flask, site: Site, *, has_identify: bool) -> None:
    """Flask has no start-up event, and other extensions may be set up after this one."""
    if "csrf" in app.extensions:
        app.extensions["csrf"].exempt(_endpoint)  # The pipeline checks the token itself, to answer with a result.
    if not has_identify and not hasattr(app, "login_manager"):
        require_no_caller(site.needs_caller(), "Give WebMCP identify=..., set up Flask-Login")
    # Last, as `identify` may read what the app's own hooks set.
    app.before_request_funcs[None].append(lambda: _admit_form(site))


def _admit_form(site: Site) -> Response | None:
    current = _request()
    return _forms.admit(_visit_of(current, site), current) if "HTTP_WEBMCP_FORM" in current.environ else None


def _endpoint(name: str) -> Response:
    site, current = _site(), _request()
    header, limit, body = header_lookup(current.environ), site.settings.limits.call_bytes, None
    if current.method == "POST" and name in MESSAGES:
        # Werkzeug cuts a chunked body at its limit in silence, and ignores a limit set after a hook has read the body.
        current.max_content_length = min(limit + 1, current.max_content_length or limit + 1)
        with contextlib.suppress(RequestEntityTooLarge):
            body = data if len(data := current.get_data()) <= limit else None
    ctx = Context(current, Page(header), Cancellation())
    reply = run_sync(
        answer(site, current.method, name, current.environ.get("QUERY_STRING", ""), header, body, ctx, False)
    )
    assert isinstance(reply.body, bytes)
    return Response(reply.body, reply.status, reply.headers)


def _mark(app: Flask, site: Site, response: Response) -> Response:
    current = _request()
    if response.is_streamed:
        # A streamed template renders after its headers have left, so find out now whether the page will be personal.
        if response.mimetype == "text/html":
            run_sync(_visit().identify(_request()))
        _visit().may_be_cached = _visit().caller is None
    visit = current.environ.get(_VISIT)
    if visit is not None and visit.submission is not None:
        _forms.judge(app, visit.submission, current, response)
    if visit is not None and visit.caller is not None:
        response.headers["Cache-Control"] = as_private(response.headers.get("Cache-Control", ""))
    if site.has_page_headers and response.mimetype == "text/html":
        response.headers.extend(site.page_headers(header_lookup(current.environ)))
    return response


def _site() -> Site:
    return current_app.extensions["webmcp"]  # type: ignore[no-any-return]


def _request() -> Any:
    return request._get_current_object()  # type: ignore[attr-defined]


def _base() -> str:
    return request.script_root + _site().path


def _visit() -> Visit:
    return _visit_of(_request(), _site())


def _visit_of(current: Request, site: Site) -> Visit:
    if _VISIT not in current.environ:
        current.environ[_VISIT] = Visit(site)
    return current.environ[_VISIT]  # type: ignore[no-any-return]

"""What templates and views put on a page."""

from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import django
from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, SynchronousOnlyOperation
from django.forms import BaseForm
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils.module_loading import import_string
from django.utils.safestring import SafeString
from markupsafe import Markup

from pywebmcp._core.caller import Caller
from pywebmcp._core.drivers import refuse_to_wait
from pywebmcp._core.errors import SetupError
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.view_forms import FormTool, field_description
from pywebmcp._web.visit import Visit, inside_form
from pywebmcp.django._framework import on_event_loop, wait
from pywebmcp.django._site import get_site

VISIT = "pywebmcp.visit"
NO_URLS = 'The URLconf does not include pywebmcp. Add path("webmcp/", include("pywebmcp.django.urls")).'

# Templates find their request here, as an imported Jinja macro has no context to find it in.
current_request: ContextVar[HttpRequest | None] = ContextVar("pywebmcp_request", default=None)


def script(request: HttpRequest, *, nonce: str | None = None, inline: bool | None = None) -> SafeString:
    """The runtime's tag, for `<head>`. By default it takes the request's CSP nonce, or is external if it must be."""
    allowed = _allowed_scripts()
    if nonce is None and (allowed is None or any("nonce" in each.lower() for each in allowed)):
        nonce = _nonce(request)
    if inline is None:
        inline = allowed is None or nonce is not None or _allows_inline(allowed)
    return SafeString(get_site().script(base_path(), nonce=nonce, inline=inline))


def render(request: HttpRequest, toolset: Toolset | str, /, **bound: Any) -> SafeString:
    """A mount: the toolset's tools are offered while this element is on screen."""
    visit = _visit(request)
    if on_event_loop():
        # Options may use the database, which Django forbids here, so the page is left to ask for the list.
        return SafeString(_run(visit, visit.render(request, toolset, bound, listed=False)))
    return SafeString(visit.render_in_template(request, toolset, bound, wait))


async def arender(request: HttpRequest, toolset: Toolset | str, /, **bound: Any) -> SafeString:
    return await sync_to_async(render)(request, toolset, **bound)


def identify(request: HttpRequest) -> Caller | None:
    """The caller, as tools see them."""
    visit = _visit(request)
    return _run(visit, visit.identify(request))  # type: ignore[no-any-return]


async def aidentify(request: HttpRequest) -> Caller | None:
    """The caller. An async view awaits this before it renders a template that mounts tools."""
    return await sync_to_async(identify)(request)


def form(
    request: HttpRequest,
    source: BaseForm | Toolset | str,
    tool: str | None = None,
    /,
    *,
    autosubmit: bool = False,
    inside: bool = False,
    **values: Any,
) -> SafeString:
    """Attributes that make a `<form>` a tool.

    Args:
        request: The request.
        source: A Django form that posts to your own view, or the toolset whose `tool` handles a plain form.
        tool: The name of that tool.
        autosubmit: Let the agent submit. By default it fills the form in and the person submits.
        inside: Give an element to put inside the form, for a template that cannot reach its tag.
        **values: For a Django form, `name`, `description` and `title`. For a tool, bound values.
    """
    visit = _visit(request)
    if isinstance(source, BaseForm):
        about = FormTool.of(values, autosubmit, dict(_descriptions(source)))
        attributes: Markup = _run(visit, visit.view_form(request, about, lambda: _errors(source)))
        return SafeString(inside_form(attributes) if inside else attributes)
    if tool is None or inside:
        raise SetupError(f"webmcp_form takes a Django form, or a toolset and a tool's name, not {source!r}.")
    return SafeString(_run(visit, visit.tool_form(request, base_path(), source, tool, values, autosubmit)))


def base_path() -> str:
    try:
        return reverse("webmcp:endpoint", args=["call"]).removesuffix("/call")
    except NoReverseMatch:
        raise SetupError(NO_URLS) from None


def visit_of(request: HttpRequest) -> Visit:
    if VISIT not in request.META:
        request.META[VISIT] = Visit(get_site())
    return request.META[VISIT]  # type: ignore[no-any-return]


def _visit(request: HttpRequest | None) -> Visit:
    if request is None:
        raise SetupError("WebMCP renders only during a request. Pass the request when you render this template.")
    # `cache_page` decides before any middleware sees the response, and this flag is all that it looks at by then.
    # A visitor's mount is kept out too: served to someone who is signed in, it would be stale.
    request._cache_update_cache = False  # type: ignore[attr-defined]
    return visit_of(request)


def _run(visit: Visit, flow: Any) -> Any:
    try:
        return visit.run_in_template(flow, refuse_to_wait if on_event_loop() else wait)
    except SynchronousOnlyOperation as error:
        raise SetupError(
            "In an async view, run `await pywebmcp.django.aidentify(request)` before rendering."
        ) from error


def _descriptions(source: BaseForm) -> Iterator[tuple[str, str]]:
    for field in source.visible_fields():
        description, widget = field_description(field.label, field.help_text), field.field.widget
        for suffix in getattr(widget, "widgets_names", [""]):
            yield field.html_name + suffix, description


def _errors(source: BaseForm) -> dict[str, Any]:
    return {"" if name == NON_FIELD_ERRORS else source.add_prefix(name): each for name, each in source.errors.items()}


def _allowed_scripts() -> list[str] | None:
    """The sources of scripts in Django's own Content Security Policy, or in django-csp's."""
    policy = getattr(settings, "SECURE_CSP", None) or getattr(settings, "CONTENT_SECURITY_POLICY", {}).get("DIRECTIVES")
    sources = next(filter(None, map((policy or {}).get, ("script-src-elem", "script-src", "default-src"))), None)
    return None if sources is None else [repr(each) if not isinstance(each, str) else each for each in sources]


def _allows_inline(sources: list[str]) -> bool:
    """A browser ignores 'unsafe-inline' beside a hash."""
    return "'unsafe-inline'" in sources and not any(each.startswith("'sha") for each in sources)


def _nonce(request: HttpRequest) -> str | None:
    nonce = getattr(request, "csp_nonce", None)
    if nonce is None and django.VERSION >= (6,):
        nonce = import_string("django.middleware.csp.get_nonce")(request)
    return None if nonce is None else str(nonce)

"""`{% load webmcp %}`."""

from typing import Any

from django import template

from pywebmcp.django import _rendering

register = template.Library()


def _request(context: template.Context) -> Any:
    return getattr(context, "request", None) or context.get("request") or _rendering.current_request.get()


@register.simple_tag(takes_context=True)
def webmcp_script(context: template.Context, **options: Any) -> str:
    return _rendering.script(_request(context), **options)


@register.simple_tag(takes_context=True)
def webmcp_tools(context: template.Context, toolset: Any, /, **bound: Any) -> str:
    return _rendering.render(_request(context), toolset, **bound)


@register.simple_tag(takes_context=True)
def webmcp_form(context: template.Context, /, *args: Any, **values: Any) -> str:
    return _rendering.form(_request(context), *args, **values)

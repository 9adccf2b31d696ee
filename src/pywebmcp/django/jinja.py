"""For Django's Jinja backend: `"OPTIONS": {"extensions": ["pywebmcp.django.jinja.WebMCP"]}`."""

from collections.abc import Callable

from jinja2 import Environment
from jinja2.ext import Extension

from pywebmcp.django import _rendering

__all__ = ["WebMCP"]


class WebMCP(Extension):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        environment.globals.update(
            webmcp_script=_with_request(_rendering.script),
            webmcp_tools=_with_request(_rendering.render),
            webmcp_form=_with_request(_rendering.form),
        )


def _with_request(function: Callable[..., str]) -> Callable[..., str]:
    return lambda *args, **kwargs: function(_rendering.current_request.get(), *args, **kwargs)

"""Picks the answer to a request under the site's path."""

from pywebmcp._core.context import Context
from pywebmcp._core.flow import Flow
from pywebmcp._web import assets
from pywebmcp._web.endpoint import Exchange
from pywebmcp._web.http import Header, Reply
from pywebmcp._web.site import Site
from pywebmcp._web.tool_forms import FormExchange

MESSAGES = ("call", "list", "progress", "events")
"""The operations whose body the host reads, up to the size limit. A form's is left for the framework."""

_NOT_FOUND = Reply(404, (("content-type", "text/plain"),), b"Not found")


def answer(
    site: Site, method: str, name: str, query: str, header: Header, body: bytes | None, ctx: Context, can_wait: bool
) -> Flow[Reply]:
    if method == "POST" and name in MESSAGES:
        exchange = Exchange(site, header, body, ctx, can_wait)
        return exchange.call() if name == "call" else exchange.ask(name)
    if method == "POST" and name == "form":
        return FormExchange(site, header, query, ctx).submit()
    return _without_running_anything(site, method, name, query, header)


def _without_running_anything(site: Site, method: str, name: str, query: str, header: Header) -> Flow[Reply]:
    yield from ()
    if name in MESSAGES or name == "form":
        return site.origins.preflight(header) if method == "OPTIONS" else Reply(405, (("allow", "POST, OPTIONS"),), b"")
    return (assets.serve_script(name, query, header) if method in ("GET", "HEAD") else None) or _NOT_FOUND

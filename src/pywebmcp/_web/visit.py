"""One request for a page, while its mounts are being rendered."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from markupsafe import Markup

from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.drivers import WouldAwait, refuse_to_wait, run_sync
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import Flow
from pywebmcp._core.page import Page
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.site import Site

_SHARED_CACHING = ("public", "private", "s-maxage")


class Visit:
    """Identifies the caller once, however many mounts the page has, and remembers that the page is theirs."""

    identified = False
    caller: Caller | None = None
    may_be_cached = False  # The response's headers have left without being marked private.

    def __init__(self, site: Site) -> None:
        self.site = site

    def identify(self, request: Any) -> Flow[Caller | None]:
        if not self.identified:
            self.caller = yield from self.site.identify(request)
            self.identified = True
        return self.caller

    def render(
        self, request: Any, toolset: Toolset | str, bound: Mapping[str, Any], *, listed: bool = True
    ) -> Flow[Markup]:
        ctx = Context(request, Page(), Cancellation())
        ctx.caller = yield from self.identify(request)
        if ctx.caller is not None and self.may_be_cached:
            raise SetupError(
                "This response's headers were sent before its caller was known, so it cannot be marked private. "
                "Call webmcp.identify(request) before the response starts to stream."
            )
        return (yield from self.site.render(toolset, bound, ctx, listed=listed))

    def render_in_template(
        self,
        request: Any,
        toolset: Toolset | str,
        bound: Mapping[str, Any],
        wait: Callable[[Awaitable[Any]], Any] = refuse_to_wait,
    ) -> Markup:
        """Where the list needs async code that cannot be waited for, the page is left to ask for it."""
        try:
            return run_sync(self.render(request, toolset, bound), wait)
        except WouldAwait:
            if not self.identified:
                raise SetupError(
                    "identify is async, and a template cannot await it. "
                    "Run `await webmcp.identify(request)` before rendering, or add it as a dependency."
                ) from None
            return run_sync(self.render(request, toolset, bound, listed=False), wait)


def as_private(cache_control: str) -> str:
    """A Cache-Control value that keeps the app's directives but lets no shared cache store the response."""
    directives = (each.strip() for each in cache_control.split(","))
    return ", ".join(
        ["private", *(each for each in directives if each and not each.lower().startswith(_SHARED_CACHING))]
    )

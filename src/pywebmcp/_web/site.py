"""One app's toolsets and settings, and the mounts that it renders and later recognises."""

import functools
import inspect
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from markupsafe import Markup

from pywebmcp._core.caller import Caller, Id
from pywebmcp._core.checks import check_known, check_seconds
from pywebmcp._core.context import Context
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function
from pywebmcp._core.listing import ToolList, list_tools
from pywebmcp._core.mounts import Catalog, Mount
from pywebmcp._core.settings import CoreSettings, Settings
from pywebmcp._core.toolset import Toolset
from pywebmcp._web import html
from pywebmcp._web.framework import WebFramework
from pywebmcp._web.http import Header, Headers
from pywebmcp._web.origin_trial import OriginTrials
from pywebmcp._web.origins import Origins
from pywebmcp._web.progress import ProgressBoard
from pywebmcp._web.push import Push
from pywebmcp._web.tokens import Claims, Signer
from pywebmcp.stores import StoreSetting, open_store

_LONGEST_REMEMBERED_TOKEN = 2048


class SiteSettings(CoreSettings, total=False):
    identify: Callable[..., Any] | None
    secret: str | bytes | Sequence[str | bytes] | None
    store: StoreSetting
    path: str
    max_age: float | timedelta
    allow_origins: Iterable[str]
    origin_trial: str | Sequence[str] | None
    permissions_policy: str | None
    push: bool
    inspector: bool | str


def stale(why: str) -> Refusal:
    return Refusal("stale", f"{why} Nothing was run. Reload the page to get its current tools.")


class Site:
    """
    Args:
        toolsets: What the app serves.
        given: The app's settings, over the framework's defaults.
        framework: What its framework adds.
        app_file: Tells this app's default store from any other's. By default, the file that is setting up the host.
    """

    def __init__(
        self,
        toolsets: Iterable[Toolset],
        given: SiteSettings,
        framework: WebFramework,
        app_file: Path | None = None,
    ) -> None:
        check_known(given, SiteSettings.__optional_keys__, "setting")
        self.path = "/" + given.get("path", "/webmcp").strip("/")
        if self.path == "/":
            raise SetupError("path cannot be the site's root. The default is '/webmcp'.")
        self._max_age = check_seconds(given.get("max_age", timedelta(days=7)), "max_age")
        self.store = open_store(given.get("store"), app_file or calling_file())
        self.settings = Settings(given, self.store, framework)
        self.push = Push(self.store) if given.get("push") else None
        self.catalog = Catalog([toolsets] if isinstance(toolsets, Toolset) else toolsets, self.settings, self.push)
        self.origins = Origins(given.get("allow_origins", ()))
        self.signer = Signer(given.get("secret"), self.store)
        self.load_secret = Function(self.signer.load)
        self.framework = framework
        self.progress = ProgressBoard(self.store)
        self._trials = OriginTrials(given.get("origin_trial"))
        self._page_headers: Headers = tuple(("origin-trial", text) for text in self._trials.texts)
        if policy := given.get("permissions_policy"):
            if not (policy.startswith("tools=") and policy.isascii() and policy.isprintable()):
                raise SetupError("permissions_policy is the header's text for this feature, such as 'tools=(self)'.")
            self._page_headers += (("permissions-policy", policy),)
        self.has_page_headers = bool(self._page_headers)
        self._flags = {
            "data-debug": self.settings.debug,
            "data-inspector": given.get("inspector", False),
            "data-push": self.push is not None,
        }
        self._open_remembered = functools.lru_cache(maxsize=4096)(self._open)
        self._verify_remembered = functools.lru_cache(maxsize=1024)(self._verify)

    def needs_caller(self) -> str | None:
        """The name of a tool that only a signed-in caller may use, if there is one."""
        tools = (tool for toolset in self.catalog.toolsets.values() for tool in toolset.tools.values())
        return next((tool.key for tool in tools if tool.public is False), None)

    def invalidate(self, caller: Caller | Id | None, tenant: Id | None, toolset: Toolset | str | None) -> None:
        if self.push is not None:
            self.push.announce(caller, tenant, toolset)

    def script(self, base: str, *, nonce: str | None, inline: bool) -> Markup:
        return html.script_tag(base, nonce=nonce, inline=inline, flags=self._flags)

    def page_headers(self, header: Header) -> Headers:
        """Headers to add to an HTML response, beside any of the same name."""
        if self._trials.texts:
            self._trials.check_page(header("x-forwarded-host") or header("host") or "")
        return self._page_headers

    def render(self, toolset: Toolset | str, bound: Mapping[str, Any], ctx: Context, *, listed: bool) -> Flow[Markup]:
        mount = self.catalog.bind(toolset, bound)
        ctx.caller = mount.caller_in(ctx.caller)
        if mount.tenant is not None and ctx.caller is None:
            return Markup()
        if self.signer.must_load:
            yield self.load_secret, (), NO_KEYWORDS
        tools: ToolList | None = (yield from list_tools(mount, ctx, self.settings)) if listed else None
        return html.mount_tag(mount, self.sign(mount, ctx.caller), tools)

    def sign(self, mount: Mount, caller: Caller | None) -> str:
        return self._sign(mount.layout.toolset.name, mount.written, caller)

    def sign_form(self, name: str, caller: Caller | None) -> str:
        """A token for a form that posts to the app's own view. No toolset has an empty name, so it opens none."""
        return self._sign("", name, caller)

    def _sign(self, toolset: str, bound: str, caller: Caller | None) -> str:
        who, tenant = (None, None) if caller is None else (caller.id, caller.tenant)
        return self.signer.sign(Claims(toolset, bound, who, tenant, time.time() + self._max_age))

    def open(self, token: str) -> tuple[Mount, Claims]:
        """The mount that a token proves, or `stale`. Whom it was made for is for `check_owner` to say."""
        # The same bytes always verify the same way, so only their age needs looking at again.
        mount, claims = (self._open_remembered if len(token) <= _LONGEST_REMEMBERED_TOKEN else self._open)(token)
        if claims.expires <= time.time():
            raise stale("This page has been open for too long.")
        if mount.layout.size != len(mount.layout.toolset.tools):
            return self._open(token)
        return mount, claims

    def open_form(self, token: str) -> Claims:
        claims = (self._verify_remembered if len(token) <= _LONGEST_REMEMBERED_TOKEN else self._verify)(token)
        if claims.toolset or claims.expires <= time.time():
            raise stale("This form has been open for too long.")
        return claims

    def _verify(self, token: str) -> Claims:
        claims = self.signer.verify(token)
        if claims is None:
            raise stale("The server does not recognise this page.")
        return claims

    def _open(self, token: str) -> tuple[Mount, Claims]:
        claims = self._verify(token)
        try:
            return self.catalog.parse(claims.toolset, claims.bound), claims
        except (SetupError, KeyError):
            raise stale("This page is from an earlier version of the site.") from None


def check_owner(claims: Claims, caller: Caller | None) -> None:
    if (claims.caller, claims.tenant) != ((None, None) if caller is None else (caller.id, caller.tenant)):
        raise stale("The person has signed in or out, or switched workspace, since this page was loaded.")


def calling_file() -> Path:
    frame = inspect.currentframe()
    package = str(Path(__file__).parents[1]) + os.sep
    while frame is not None and frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame = frame.f_back
    return Path(frame.f_code.co_filename if frame else "app").resolve()

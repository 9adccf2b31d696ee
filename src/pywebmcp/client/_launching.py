"""Gets a page to work in: from a new browser, a saved profile, or a browser that is already running."""

import contextlib
import os
from collections.abc import Callable, Iterable
from typing import Any, TypedDict

from playwright.async_api import Error as PlaywrightError

from pywebmcp._chrome import WEBMCP_FLAG, BrowserNotFound, find_browser
from pywebmcp._core.checks import check_known
from pywebmcp._core.flow import Flow
from pywebmcp.client._errors import BrowserError
from pywebmcp.client._tab import ArgumentFormat, do, first_line

_PATIENCE_SECONDS = 30


class AttachOptions(TypedDict, total=False):
    from_origins: Iterable[str]
    argument_format: ArgumentFormat


class ConnectOptions(AttachOptions, total=False):
    headless: bool
    profile: str | os.PathLike[str] | None
    cdp: str | None
    browser_args: Iterable[str]
    timeout: float


class Launch:
    """Opens a page, and afterwards closes only what it opened."""

    def __init__(self, options: ConnectOptions) -> None:
        check_known(options, ConnectOptions.__optional_keys__, "option")
        if options.get("cdp") and options.get("profile"):
            raise ValueError("Give profile or cdp, not both: a running browser already has its profile.")
        self._options = options
        self._closers: list[Callable[[], Any]] = []
        self.timeout = options.get("timeout", _PATIENCE_SECONDS)
        self.attach_options: AttachOptions = {
            "from_origins": options.get("from_origins", ()),
            "argument_format": options.get("argument_format"),
        }

    def open(self, playwright: Any, *, new_tab: bool) -> Flow[Any]:
        chromium, options = playwright.chromium, self._options
        try:
            if address := options.get("cdp"):
                browser = yield from do(chromium.connect_over_cdp, address, timeout=self.timeout * 1000)
                [context, *_] = browser.contexts
                if context.pages and not new_tab:
                    return context.pages[0]
                page = yield from do(context.new_page)
                self._closers.append(page.close)
                return page
            if profile := options.get("profile"):
                folder = os.path.expanduser(profile)  # noqa: PTH111
                context = yield from do(
                    chromium.launch_persistent_context, folder, no_viewport=True, **launch_options(options)
                )
                self._closers.append(context.close)
                return context.pages[0] if context.pages else (yield from do(context.new_page))
            browser = yield from do(chromium.launch, **launch_options(options))
            self._closers.append(browser.close)
            context = yield from do(browser.new_context, no_viewport=not options.get("headless", True))
            return (yield from do(context.new_page))
        except BrowserNotFound as error:
            raise BrowserError(str(error)) from None
        except PlaywrightError as error:
            raise BrowserError(
                f"Cannot {'reach' if options.get('cdp') else 'start'} the browser: {first_line(error)}"
            ) from error

    def close(self) -> Flow[None]:
        for close in self._closers:
            with contextlib.suppress(PlaywrightError):
                yield from do(close)


def launch_options(options: ConnectOptions) -> dict[str, Any]:
    # Chromium obeys only the last --enable-features.
    flag, given = "--enable-features=", [*options.get("browser_args", ()), WEBMCP_FLAG]
    features = ",".join(each.removeprefix(flag) for each in given if each.startswith(flag))
    return {
        "executable_path": find_browser(),
        "headless": options.get("headless", True),
        "args": [*(each for each in given if not each.startswith(flag)), flag + features],
        # Playwright turns the sandbox off by default. Only root cannot have it.
        "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),
        "timeout": options.get("timeout", _PATIENCE_SECONDS) * 1000,
    }

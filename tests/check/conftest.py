import functools

import pytest
from anyio.from_thread import start_blocking_portal
from playwright.async_api import async_playwright

from pywebmcp._chrome import find_browser
from pywebmcp.check import check
from pywebmcp.client import attach
from tests.client.conftest import foreign  # noqa: F401


@pytest.fixture(scope="module")
def checked():
    """Checks an address, in one browser for all tests. In it, `plain.test` is loopback but not a secure context."""
    flags = ["--enable-features=WebMCP", "--host-resolver-rules=MAP plain.test 127.0.0.1"]

    async def checked(url, from_origins=(), wait=0, **options):
        async with await browser.new_context() as context:
            page = await attach(await context.new_page(), from_origins=from_origins)
            return await check(page, url, wait=wait, **options)

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(async_playwright()) as playwright:
        browser = portal.call(functools.partial(playwright.chromium.launch, executable_path=find_browser(), args=flags))
        yield lambda url, **options: portal.call(functools.partial(checked, url, **options))
        portal.call(browser.close)

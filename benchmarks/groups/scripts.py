"""The script that a page really holds or downloads, gzipped. Tool lists are data, and count for nobody."""

import gzip
from collections.abc import Iterator

from playwright.sync_api import Browser, Response

from benchmarks.browser import Site, call, chromium, fresh_page, visit
from benchmarks.contenders.sites import library_sites
from benchmarks.report import Row, absolute
from benchmarks.serving import serving
from benchmarks.timing import expect

_INLINE = (
    """[...document.scripts].filter((each) => !each.src && !each.type.includes("json")).map((each) => each.text)"""
)


def run(scale: float) -> Iterator[Row]:
    for title, webmcp, at_most in (("in a browser with no API", False, 2), ("to list and call", True, 4)):
        with chromium(webmcp=webmcp) as browser:
            values = {name: _size(browser, site, webmcp) for name, site in library_sites(1).items()}
        yield Row(f"Script, gzipped, {title}", "KB", values, absolute, at_most)


def _size(browser: Browser, site: Site, webmcp: bool) -> int:
    responses: list[Response] = []
    with serving(site.app) as address, fresh_page(browser) as page:
        page.on("response", lambda response: responses.append(response))
        if webmcp:
            visit(page, address, site)
            call(page, site)
        else:
            page.goto(address)
        expect(page.evaluate("'modelContext' in document"), webmcp)
        page.wait_for_timeout(500)  # For anything that loads late.
        expect([each.url for each in responses if not each.ok], [])
        scripts = [each.body() for each in responses if each.request.resource_type == "script"]
        scripts += [text.encode() for text in page.evaluate(_INLINE)]
    expect(bool(scripts), True)
    return sum(len(gzip.compress(script, 9)) for script in scripts)

"""How much a refresh disturbs the agent's list."""

from collections.abc import Iterator

from playwright.sync_api import Page

from benchmarks.browser import Site, chromium, expect_listed, fresh_page, visit
from benchmarks.contenders.sites import library_sites
from benchmarks.report import Row, absolute
from benchmarks.serving import serving
from benchmarks.workload import PAGE_TOOLS


def run(scale: float) -> Iterator[Row]:
    one, none = {}, {}
    with chromium() as browser:
        for name, site in library_sites(PAGE_TOOLS, editable=True).items():
            with serving(site.app) as address, fresh_page(browser) as page:
                visit(page, address, site)
                site.tools.edit()
                one[name] = _events(page, site)
                none[name] = _events(page, site)
    yield Row(f"toolchange events when 1 of {PAGE_TOOLS} tools changes", "events", one, absolute, exactly=2)
    yield Row("toolchange events when none changes", "events", none, absolute, exactly=0)


def _events(page: Page, site: Site) -> int:
    page.evaluate("changes.length = 0")
    page.evaluate(site.refresh)
    page.wait_for_timeout(500)  # Events trail the promise that caused them.
    expect_listed(page, site)
    return page.evaluate("changes.length")

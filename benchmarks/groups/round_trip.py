"""One `executeTool`, from the page to the server and back."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks.browser import call, chromium, fresh_page, visit
from benchmarks.contenders.sites import all_sites
from benchmarks.report import Row, over_floor
from benchmarks.serving import serving
from benchmarks.timing import medians
from benchmarks.workload import PAGE_TOOLS


def run(scale: float) -> Iterator[Row]:
    for count in (1, PAGE_TOOLS):
        with chromium() as browser, ExitStack() as stack:
            samplers = {}
            for name, site in all_sites(count).items():
                address = stack.enter_context(serving(site.app))
                page = stack.enter_context(fresh_page(browser))
                visit(page, address, site)
                samplers[name] = partial(call, page, site, 10)
            values = medians(samplers, 41 * scale)
        yield Row(f"executeTool round trip, read-only, {count} on the page", "ms", values, over_floor, 1.1)

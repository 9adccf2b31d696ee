"""One `executeTool`, from the page to the server and back."""

import collections
import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks.browser import call, chromium, fresh_page, visit
from benchmarks.contenders.sites import all_sites
from benchmarks.report import Row, over_floor
from benchmarks.serving import serving
from benchmarks.timing import medians
from benchmarks.workload import PAGE_TOOLS

_BROWSERS = 8


def run(scale: float) -> Iterator[Row]:
    for count in (1, PAGE_TOOLS):
        # Each page keeps a lead or a lag of several percent for as long as it lives, so one of each would mislead.
        runs = [_in_a_new_browser(count, 15 * scale, number) for number in range(_BROWSERS)]
        values = {name: statistics.fmean(each[name] for each in runs) for name in runs[0]}
        yield Row(f"executeTool round trip, read-only, {count} on the page", "ms", values, over_floor, 1.1)


def _in_a_new_browser(count: int, rounds: float, number: int) -> dict[str, float]:
    with chromium() as browser, ExitStack() as stack:
        samplers, sites = {}, collections.deque(all_sites(count).items())
        sites.rotate(number)  # Each is opened first equally often.
        for name, site in sites:
            address = stack.enter_context(serving(site.app))
            page = stack.enter_context(fresh_page(browser))
            visit(page, address, site)
            samplers[name] = partial(call, page, site, 10)
        return medians(samplers, rounds)

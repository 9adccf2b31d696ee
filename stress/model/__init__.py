"""A random walk through a page in real Chromium, held against a plain model after every step."""

import asyncio
import math

from playwright.async_api import async_playwright

from benchmarks.serving import serving
from pywebmcp._chrome import WEBMCP_FLAG, find_browser
from stress.model.server import Server
from stress.model.tab import Mismatch, Tab
from stress.model.walk import Walk
from stress.run import Run

STEPS = 10_000
_STEPS_IN_A_WALK = 250  # A fault ends its own walk, and no other.


def stress(run: Run) -> None:
    asyncio.run(_walk_all(run))


async def _walk_all(run: Run) -> None:
    steps = run.size(STEPS)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=find_browser(), args=[WEBMCP_FLAG], ignore_default_args=["--disable-back-forward-cache"]
        )
        run.figures["browser"] = f"Chromium {browser.version}"
        # Walks that end early are made up for, within reason.
        for number in range(3 * math.ceil(steps / _STEPS_IN_A_WALK)):
            if (left := steps - run.counts["steps"]) <= 0:
                break
            server = Server(run.random(f"delays {number}"), push=number % 2 == 1)
            with serving(server) as address:
                async with await browser.new_context() as context:
                    walk = Walk(run, run.random(f"walk {number}"), server, await Tab.open(context, address))
                    try:
                        await walk.take(min(_STEPS_IN_A_WALK, left))
                    except Mismatch as fault:
                        kind, detail = fault.args
                        run.fault(kind, f"walk {number}: {detail}, after {walk.trail[-3:]}")
                    finally:
                        server.release_all()

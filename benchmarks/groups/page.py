"""Server CPU to put tools on a page."""

from collections.abc import Iterator

from benchmarks.contenders import django_peer, fastapi_peer, floor, ours
from benchmarks.in_process import asgi_apps, cpu_per_request
from benchmarks.report import FLOOR, OURS, Row, over_best_peer
from benchmarks.timing import medians
from benchmarks.workload import PAGE_TOOLS, Tools


def run(scale: float) -> Iterator[Row]:
    tools = Tools(PAGE_TOOLS)
    with asgi_apps() as start:
        subjects = {
            FLOOR: floor.page(start, tools),
            fastapi_peer.NAME: fastapi_peer.page(start, tools, discover_once=False),
            f"{fastapi_peer.NAME}, discovered once": fastapi_peer.page(start, tools, discover_once=True),
            django_peer.NAME: django_peer.page(tools),
            OURS: ours.page(start, tools),
        }
        # Batches of a similar length, so that the cold start of each weighs alike.
        samplers = {
            name: cpu_per_request(each, tools.names, 300 if name in (FLOOR, OURS) else 10)
            for name, each in subjects.items()
        }
        values = medians(samplers, 15 * scale)
    yield Row(f"CPU to put {PAGE_TOOLS} tools on a page", "µs", values, over_best_peer, 0.05)

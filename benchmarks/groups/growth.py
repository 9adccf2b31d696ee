"""A call must cost the same however many static tools its toolset has."""

from collections.abc import Iterator

from benchmarks.contenders import ours
from benchmarks.in_process import asgi_apps, cpu_per_request
from benchmarks.report import FLOOR, OURS, Row, over_floor
from benchmarks.timing import medians
from benchmarks.workload import ARGS, SIZE, SUM, add, add_sync

_MANY = 1000 * SIZE
_NOISE = 1.1


def run(scale: float) -> Iterator[Row]:
    for kind, function, write in (("async read", add, False), ("sync write", add_sync, True)):
        with asgi_apps() as start:
            samplers = {
                name: cpu_per_request(ours.call(start, function, ARGS, count=count, write=write), SUM, 300)
                for name, count in ((FLOOR, 1), (OURS, _MANY))
            }
            values = medians(samplers, 31 * scale)
        yield Row(f"CPU per {kind} among {_MANY:,} tools (floor: ours with 1)", "µs", values, over_floor, _NOISE)

"""Server CPU for one call, inside FastAPI."""

from collections.abc import Iterator

from benchmarks.contenders import fastapi_peer, floor, mcp_peers, ours
from benchmarks.in_process import asgi_apps, cpu_per_request
from benchmarks.report import FLOOR, OURS, Row, over_best_peer
from benchmarks.timing import medians
from benchmarks.workload import ARGS, SIZE, SUM, Tool, add, add_sync, echo, records

_RECORDS = 2000 * SIZE
_TUNED = f"{fastapi_peer.NAME}, own Response"


def run(scale: float) -> Iterator[Row]:
    yield from _rows("read-only, async function and identify", scale, add, at_most=0.5)
    yield from _rows("read-only, sync function and identify", scale, add_sync, at_most=0.5)
    yield from _rows("write, sync function and identify", scale, add_sync, at_most=0.6, write=True)
    yield from _rows("write, async function and identify", scale, add, write=True)
    yield from _rows("read-only, async, a new token each time", scale, add, new_tokens=True)
    yield _large(scale)


def _rows(title: str, scale: float, function: Tool, at_most: float | None = None, **how: bool) -> Iterator[Row]:
    with asgi_apps() as start:
        subjects = {
            FLOOR: floor.call(start, function, ARGS),
            fastapi_peer.NAME: fastapi_peer.call(start, function, ARGS),
            _TUNED: fastapi_peer.call(start, function, ARGS, own_response=True),
            "mcp SDK": mcp_peers.sdk_call(start, function, ARGS),
            "fastmcp": mcp_peers.fastmcp_call(start, function, ARGS),
            OURS: ours.call(start, function, ARGS, **how),
        }
        # A batch is long enough to hold its share of the store's checkpoints and sweeps, which a median would drop.
        values = medians({name: cpu_per_request(each, SUM, 300) for name, each in subjects.items()}, 15 * scale)
    # A route that builds its own Response skips FastAPI's serialising, and a sync one saves a thread hop by it.
    tuned = {_TUNED: values.pop(_TUNED), OURS: values[OURS]}
    yield Row(f"CPU per call: {title}", "µs", values, over_best_peer, at_most)
    yield Row("  the same, beside a route tuned by hand", "µs", tuned, over_best_peer)


def _large(scale: float) -> Row:
    args = {"records": records(_RECORDS)}
    with asgi_apps() as start:
        subjects = {fastapi_peer.NAME: fastapi_peer.call(start, echo, args), OURS: ours.call(start, echo, args)}
        samplers = {name: cpu_per_request(each, args["records"], 5) for name, each in subjects.items()}
        values = medians(samplers, 15 * scale)
    return Row(f"CPU per call: {_RECORDS:,} nested records in and out", "ms", values, over_best_peer)

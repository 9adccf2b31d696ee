"""Input past each limit, and the most costly input within them, under a cap on time and on memory."""

import functools
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from stress.fuzz.app import EXAMPLES
from stress.fuzz.forms import MULTIPART, URLENCODED, multipart
from stress.fuzz.mutating import as_json
from stress.fuzz.probe import Probe, probes
from stress.run import Run

_MIB = 2**20
_HUGE = 256  # MiB.
# How far a worker's peak memory may rise. Within the limits, pydantic can collect half a million complaints.
_MOST_GROWTH_MIB = {"past a limit": 64, "within the limits": 400}
_EITHER = "invalid_arguments|too_large"

Request = tuple[str, bytes | Iterable[bytes], dict[str, str]]


def stress(run: Run) -> None:
    for probe in probes(run, "limits"):
        host, before = probe.worker.host, _peak(probe)
        for group, inputs in zip(_MOST_GROWTH_MIB, (_past_limits(probe), _within_limits(probe)), strict=True):
            slowest = 0.0
            for name, request, outcomes in inputs:
                answer = probe.send(*request)
                slowest = max(slowest, answer.seconds)
                run.require(answer.outcome in outcomes.split("|"), "an unexpected answer", (host, name, answer))
            growth = (_peak(probe) - before) / _MIB
            run.figures[f"{group}, {host}"] = f"peak memory up {growth:.0f} MiB, slowest {slowest:.2f} s"
            run.require(growth < _MOST_GROWTH_MIB[group], "too much memory", f"{group}, {host}: {growth:.0f} MiB")


def _call(probe: Probe, tool: str, **changed: Any) -> Request:
    message = {"token": probe.tokens["types"], "tool": tool, "id": "a", "args": EXAMPLES[tool] | changed}
    return "/webmcp/call", as_json(message).replace(b", ", b",").replace(b": ", b":"), {}


def _listing(mounts: list[dict[str, str]]) -> Request:
    return "/webmcp/list", as_json({"mounts": mounts}), {}


def _past_limits(probe: Probe) -> Iterator[tuple[str, Request, str]]:
    form, call = str(probe.page.select("form")[0]["action"]), functools.partial(_call, probe)

    def huge(path: str, kind: str, start: bytes = b"", piece: bytes = b"a" * _MIB) -> Request:
        chunks = itertools.chain([start], itertools.repeat(piece, _HUGE))
        return path, chunks, {"content-type": kind, "content-length": str(len(start) + _HUGE * _MIB)}

    for operation in ("call", "list", "events"):
        yield f"a huge {operation}", huge(f"/webmcp/{operation}", "application/json"), "too_large"
    yield "a huge call in chunks", ("/webmcp/call", itertools.repeat(b"a" * _MIB, _HUGE), {}), "too_large"
    yield "a huge form", huge(form, URLENCODED, b"stars="), "HTTP 413|HTTP 409|HTTP 400"
    yield "a huge field", huge(form, MULTIPART, multipart([("stars", "")])[:-12]), "HTTP 413|HTTP 409|HTTP 400"
    yield "a huge form of many fields", huge(form, URLENCODED, piece=b"&tags=".ljust(_MIB // 2, b"a") * 2), "HTTP 413"
    in_chunks = form, itertools.repeat(b"a" * _MIB, _HUGE), {"content-type": URLENCODED}
    yield "a huge form in chunks", in_chunks, "HTTP 413|HTTP 422"
    for name, body in {"lists": b"[" * 10**6, "closed": b"[" * 500_000 + b"]" * 500_000}.items():
        yield f"deep {name}", ("/webmcp/call", body, {}), "too_large"
    yield "wide and deep", call("anything", value=["raw JSON:" + "[" * 70 + "]" * 70] * 7000), "too_large"
    yield "deep text", call("collections", numbers="[" * 400_000 + "]" * 400_000), "invalid_arguments"
    yield "many mounts", _listing([{"token": probe.tokens["types"]}] * 6000), "accepted"


def _within_limits(probe: Probe) -> Iterator[tuple[str, Request, str]]:
    call = functools.partial(_call, probe)
    many = str(probe.page.select("form")[0]["action"]), b"tags=a&" * 140_000, {"content-type": URLENCODED}
    yield "many fields", many, "HTTP 413|HTTP 409|HTTP 400|HTTP 422"
    rule: Any = None
    for _ in range(30):
        rule = {"both": [rule]}
    yield "an ambiguous union", call("ambiguous", rule=rule), "too_large"
    yield "a wide ambiguous union", call("ambiguous", rule={"both": [{"both": [{}] * 20_000}]}), _EITHER
    yield "many wrong items", call("collections", numbers=[None] * 200_000), "invalid_arguments"
    yield "many wrong objects", call("collections", table={"1": [{}] * 340_000}), _EITHER
    yield "many wrong items under a long key", call("collections", table={"1" * 500_000: [None] * 100_000}), _EITHER
    yield "many numbers out of range", call("bounded", sizes=[0] * 500_000), "invalid_arguments"
    yield "many numbers", call("bounded", sizes=[1] * 500_000), "accepted"
    yield "many objects", call("collections", table={"1": [{"x": 1}] * 100_000}), "accepted"
    yield "many unknown names", call("scalars", **{f"{each:x}": 0 for each in range(90_000)}), "invalid_arguments"
    yield "many items for a schema", call("given", items=[*range(140_000), 0]), _EITHER
    yield "many wrong items for a schema", call("given", items=[[None] * 200_000]), _EITHER
    yield "an ambiguous schema", call("given", rule=json.loads('{"a":' * 60 + "null" + "}" * 60)), "too_large"
    yield "many choices", call("chosen", colours=["red"] * 140_000 + ["blue"]), "invalid_arguments"
    yield "a long number", call("scalars", count="raw JSON:" + "9" * 10**6), "invalid_arguments"
    for tool, name in (("scalars", "count"), ("formats", "share"), ("bounded", "money"), ("chosen", "price")):
        for kind, text in (("digits", "9" * 10**6), ("exponent", "1e99999999")):
            yield f"long {kind} for {name}", call(tool, **{name: text}), "invalid_arguments"
    yield "a long question", call("approved", about=["\u202e"] * 100_000), "approval_required|too_large"
    yield "many bound names", _listing([{"toolset": "cart", "bound": f'{{"{n}":1}}'} for n in range(1000)]), "accepted"


def _peak(probe: Probe) -> int:
    """Only Linux keeps a process's peak where another can read it. Elsewhere this is its present size."""
    status = Path(f"/proc/{probe.worker.process.pid}/status")
    if status.exists():
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024
    return int(probe.worker.process.memory_info().rss)

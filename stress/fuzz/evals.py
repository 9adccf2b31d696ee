"""Evals files: reading them, choosing values for their operators, and scoring calls against them."""

from contextlib import suppress
from typing import Any

from pywebmcp.evals import Call, EvalsError, load
from pywebmcp.evals._choosing import NoValue, concrete
from pywebmcp.evals._operators import OPERATORS
from pywebmcp.evals._scoring import score
from stress.fuzz.in_process import trying
from stress.fuzz.mutating import Mutator, as_json
from stress.run import Run

INPUTS = 20_000

_SAID = {"role": "user", "type": "message", "content": "Add tea"}
_ARGUMENTS = {
    "item": {"$contains": "tea", "$pattern": "(?i)^te+a|milk$"},
    "count": {"$gt": 1, "$lte": 5.5},
    "tags": [{"$type": "string"}, {"$any": True}],
}
_STEPS = [
    {"functionName": "search", "optional": True},
    {"unordered": [{"functionName": "add", "arguments": _ARGUMENTS}, {"ordered": [{"functionName": "pay"}]}]},
    {"functionName": "look", "result": {"size": 1}, "mockOutput": 1},
]
_EARLIER = [
    {"type": "functioncall", "name": "add", "arguments": {"item": "tea"}},
    {"type": "functionresponse", "name": "add", "response": {"ok": True}},
]
_FILE = [{"name": "Buy tea", "messages": [_SAID, *_EARLIER], "expectedCall": _STEPS}]
_SCHEMA = {
    "properties": {
        "item": {"type": "string", "examples": ["tea"]},
        "count": {"anyOf": [{"type": "integer", "minimum": 0, "maximum": 9}], "default": 2},
        "tags": {"type": "array", "items": {"enum": ["a"]}},
    }
}
_WORDS = (*OPERATORS, "ordered", "unordered", "functionName", "result", "(?y)", "(a*)*", "\\p{L}{999}", "\\", "|")


def stress(run: Run) -> None:
    mutator = Mutator(run.random("evals"), _WORDS)
    for _ in range(run.size(INPUTS)):
        _try_file(run, mutator, mutator.document(_FILE))
    step: Any = {"functionName": "a"}
    for steps in (
        ["raw JSON:" + "[" * 10**6],
        [step] * 300,
        [{"unordered": [step] * 100}],
        [{"unordered": [{"unordered": [{**step, "optional": True}] * size} for size in range(1, 12)]}],
        [{**step, "arguments": {"a": {"$pattern": "(\\w{500}){500}"}}}],
    ):
        _try_file(run, mutator, as_json([{"messages": [_SAID], "expectedCall": steps}]))


def _try_file(run: Run, mutator: Mutator, content: bytes) -> None:
    file = run.folder / "evals.json"
    file.write_bytes(content)
    with trying(run, "evals", content):
        try:
            cases = load(file)
        except EvalsError as refusal:
            str(refusal).encode()  # It must be printable.
            return
        run.counts["evals: accepted"] += 1
        for case in cases:
            calls = []
            for step in case.expected.steps():
                with suppress(NoValue):
                    calls.append(Call(step.tool, concrete(step.arguments, mutator.mutant(_SCHEMA), "arguments", [])))
            if mutator.dice.random() < 0.5:
                mutator.dice.shuffle(calls)
            str(score(case, calls)).encode()

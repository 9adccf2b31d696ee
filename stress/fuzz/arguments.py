"""An agent's arguments, for many kinds of parameter. A refusal must be short, and must be about the arguments."""

from stress.fuzz.app import EXAMPLES
from stress.fuzz.mutating import Mutator
from stress.fuzz.probe import Answer, Probe, probes
from stress.run import Run

INPUTS = 10_000  # For each host.

_LONGEST_REFUSAL = 16_000
_WORDS = (*(name for example in EXAMPLES.values() for name in example), "both", "either", "children", "dog", "born")


def stress(run: Run) -> None:
    for probe in probes(run, "arguments"):
        mutator = Mutator(run.random(f"arguments {probe.worker.host}"), _WORDS)
        for tool, example in EXAMPLES.items():
            answer = _call(probe, tool, example, tool)
            run.require(answer.outcome == "accepted", "valid arguments were refused", f"{tool} gave {answer}")
        for number in range(run.size(INPUTS)):
            tool = mutator.dice.choice(list(EXAMPLES))
            answer = _call(probe, tool, mutator.mutant(EXAMPLES[tool]), str(number))
            if answer.outcome not in ("accepted", "internal"):
                is_clear = answer.outcome in ("invalid_arguments", "too_large") and len(answer.body) < _LONGEST_REFUSAL
                run.require(is_clear, "an unclear refusal", f"{tool} gave {answer}")


def _call(probe: Probe, tool: str, args: object, id: str) -> Answer:
    answer = probe.call("types", tool, args, id=id)
    if answer.outcome == "approval_required":
        return probe.call("types", tool, args, id=id, approval=answer.reply["approval"]["id"])
    return answer

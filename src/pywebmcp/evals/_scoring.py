"""Holds calls against a case, and says what is wrong with them."""

from collections.abc import Sequence

from pywebmcp.client import Result
from pywebmcp.evals._cases import Call, Case, Outcome, Step
from pywebmcp.evals._operators import difference, shown
from pywebmcp.evals._order import TooAmbiguous, in_order, pair


def result_difference(step: Step, result: Result | None) -> str | None:
    if not step.result:
        return None
    if result is None or result.status not in ("completed", "failed"):
        return "the call gave no result"
    # A file describes what the tool returned, which the client has since put into one shape.
    views = [result.value, result.text, *([] if result.structured is None else [result.structured])]
    [expected] = step.result
    if isinstance(expected, dict) and expected.keys() & {"content", "structuredContent", "isError"}:
        views.append(result.as_dict())
    differences = [difference(expected, view, "result") for view in views]
    return differences[0] if all(differences) else None


def score(case: Case, calls: Sequence[Call]) -> Outcome:
    steps = list(case.expected.steps())
    required = [step for step in steps if not step.optional]
    fits = [
        frozenset(step for step in steps if step.tool == call.tool and not _difference(step, call)) for call in calls
    ]
    met = pair([index for index, each in enumerate(fits) if step in each] for step in required)
    placed = pair(fits)

    def failed(problem: str, step: Step | None = None) -> Outcome:
        return Outcome(case, "failed", tuple(calls), len(met), problem, step)

    spare = [(index + 1, call) for index, call in enumerate(calls) if index not in placed]
    for index, step in enumerate(required):
        if index not in met:
            near = (_difference(step, call) for _, call in spare if call.tool == step.tool)
            return failed(next(filter(None, near), "the model did not make this call"), step)
    if spare:
        number, call = spare[0]
        return failed(f"call {number}, {call.tool} with {shown(call.arguments)}, was not expected")
    try:
        if not in_order(case.expected, fits):
            return failed(f"the calls came in the wrong order: {', '.join(call.tool for call in calls)}")
    except TooAmbiguous:
        return failed("cannot be scored: too many groups inside an unordered one fit the same calls. Tell them apart")
    return Outcome(case, "passed", tuple(calls), len(met))


def _difference(step: Step, call: Call) -> str | None:
    return difference(step.arguments, call.arguments, "arguments") or result_difference(step, call.result)

import itertools
import json
import random
from collections import Counter

import pytest

from pywebmcp.client._values import result_of
from pywebmcp.evals import Call
from pywebmcp.evals._choosing import NoValue, concrete
from pywebmcp.evals._operators import difference
from pywebmcp.evals._reading import cases_of
from pywebmcp.evals._scoring import score


def step(tool, optional=False, **arguments):
    return {"functionName": tool, "arguments": arguments, "optional": optional}


def scored(expected, calls):
    return score(cases_of([{"messages": [], "expectedCall": expected}])[0], calls)


@pytest.mark.parametrize(
    ("expected", "matching", "others"),
    [
        (1, [1, 1.0], [True, "1", None, [1]]),
        (False, [False], [0, None, ""]),
        ({}, [{}, {"a": 1}], [[], None]),
        ({"a": {"b": 1}}, [{"a": {"b": 1, "c": 2}, "d": 3}], [{"a": {}}, {"b": 1}]),
        ({"a": None}, [{"a": None}], [{}]),
        ([1, {"a": 2}], [[1, {"a": 2, "b": 3}]], [[{"a": 2}, 1], [1], [1, {"a": 2}, 3]]),
        ({"$pattern": r"\d{2}$"}, ["a12"], ["12a", "12\n", 12]),
        ({"$pattern": "(?gi)^colou?r"}, ["COLOR"], ["a colour"]),
        ({"$pattern": "(?y)a|b"}, ["bc"], ["cb"]),
        ({"$pattern": "^(a+)+$"}, ["aaa"], ["a" * 5000 + "!"]),
        ({"$contains": "il"}, ["Milk"], ["MILK", ["il"]]),
        ({"$gt": 0, "$lte": 2}, [0.5, 2], [0, 3, True, "1"]),
        ({"$gte": 0, "$lt": 2}, [0, 1.9], [-1, 2]),
        ({"$type": "number"}, [1, 1.5], [True, "1"]),
        ({"$type": "object"}, [{}], [[], None]),
        ({"$type": "null"}, [None], [0]),
        ({"a": {"$any": True}}, [{"a": None}, {"a": 1}], [{}]),
    ],
)
def test_values(expected, matching, others):
    assert [each for each in [*matching, *others] if difference(expected, each) is None] == matching


@pytest.mark.parametrize(
    ("called", "status"),
    [(["search", "buy"], "passed"), (["search", "view", "buy"], "passed"), (["search", "view"], "failed")],
)
def test_an_optional_step_may_be_skipped_and_a_call_may_add_arguments(called, status):
    expected = [step("search", q="tea"), step("view", optional=True), step("buy")]
    assert scored(expected, [Call(tool, {"q": "tea", "page": 1}) for tool in called]).status == status


def random_node(rng, depth):
    if depth and rng.random() < 0.45:
        return {rng.choice(["ordered", "unordered"]): [random_node(rng, depth - 1) for _ in range(rng.randrange(4))]}
    return step(rng.choice("ab"), rng.random() < 0.3, **rng.choice([{}, {"n": 0}, {"n": 1}, {"n": {"$gte": 1}}]))


def every_series(node):
    """The reference: each series of steps that the tree allows, spelt out."""
    if "functionName" in node:
        return [[node], []] if node["optional"] else [[node]]
    [(kind, members)] = node.items()
    orders = itertools.permutations(members) if kind == "unordered" else [members]
    return [[*itertools.chain(*parts)] for order in orders for parts in itertools.product(*map(every_series, order))]


def numbers_for(step):
    wanted = step["arguments"].get("n")
    return [0, 1, 2] if wanted is None else [1, 2] if isinstance(wanted, dict) else [wanted]


def test_scoring_agrees_with_brute_force():
    rng, verdicts = random.Random(7), Counter()
    while verdicts.total() < 6000:
        tree = {rng.choice(["ordered", "unordered"]): [random_node(rng, 2) for _ in range(rng.randint(1, 4))]}
        if json.dumps(tree).count("functionName") > 6 or json.dumps(tree).count("ordered") > 5:
            continue
        allowed = every_series(tree)
        for change in ("none", "shuffle", "shuffle", "drop", "add"):
            calls = [Call(each["functionName"], {"n": rng.choice(numbers_for(each))}) for each in rng.choice(allowed)]
            if change == "shuffle":
                rng.shuffle(calls)
            elif change == "drop" and calls:
                del calls[rng.randrange(len(calls))]
            elif change == "add":
                calls.insert(rng.randint(0, len(calls)), Call(rng.choice("ab"), {"n": rng.randrange(3)}))
            fits = any(
                len(series) == len(calls)
                and all(
                    each["functionName"] == call.tool and call.arguments["n"] in numbers_for(each)
                    for each, call in zip(series, calls, strict=True)
                )
                for series in allowed
            )
            outcome = scored([tree], calls)
            assert (outcome.status == "passed") == fits, (tree, calls)
            verdicts["order" if "wrong order" in outcome.problem else outcome.status] += 1
    assert min(verdicts[each] for each in ("passed", "failed", "order")) > 300


@pytest.mark.timeout(20)
def test_large_groups_do_not_take_exponential_time():
    loose = [step("a", n={"$gte": n}) for n in range(150)]
    assert scored([{"unordered": loose}], [Call("a", {"n": n}) for n in reversed(range(150))]).status == "passed"
    assert scored([step("a", optional=True)] * 200 + [step("b")], [Call("a", {})] * 100).status == "failed"

    alike = [{"ordered": [step("a"), step("b")]}] * 40
    assert scored([{"unordered": alike}], [Call(tool, {}) for tool in "ab" * 40]).status == "passed"
    assert "wrong order" in scored([{"unordered": alike}], [Call(tool, {}) for tool in "ab" * 39 + "ba"]).problem

    distinct = [{"ordered": [step(f"open{n}"), step("save")]} for n in range(40)]
    calls = [Call(tool, {}) for n in reversed(range(40)) for tool in (f"open{n}", "save")]
    assert scored([{"unordered": distinct}], calls).status == "passed"

    overlapping = [{"ordered": [step("a", n={"$gte": n})]} for n in range(40)]
    calls = [Call("a", {"n": n}) for n in reversed(range(40))]
    assert scored([{"unordered": overlapping}], calls).problem.startswith("cannot be scored")


@pytest.mark.parametrize(
    ("calls", "matched", "message"),
    [
        ([("a", 1)], 1, "case 1, step 2 (b): the model did not make this call"),
        ([("a", 2), ("b", 0)], 1, "case 1, step 1 (a): arguments.n is 2, expected 1"),
        ([("a", 1), ("b", 0), ("c", 0)], 2, 'case 1: call 3, c with {"n": 0}, was not expected'),
        ([("b", 0), ("a", 1)], 2, "case 1: the calls came in the wrong order: b, a"),
    ],
)
def test_a_failure_says_what_is_wrong(calls, matched, message):
    outcome = scored([step("a", n=1), step("b")], [Call(tool, {"n": n}) for tool, n in calls])
    assert (outcome.matched, outcome.required, str(outcome)) == (matched, 2, message)


@pytest.mark.parametrize(
    ("expected", "answer", "status"),
    [
        (None, None, "passed"),
        (None, "1", "failed"),
        ("12", "12", "passed"),
        ({"n": {"$gt": 1}}, '{"n": 2, "m": 0}', "passed"),
        ({"n": {"$gt": 2}}, '{"n": 2}', "failed"),
        ({"content": [{"text": "Hi"}]}, '{"content": [{"type": "text", "text": "Hi"}]}', "passed"),
        ({"status": "completed"}, '{"status": "pending"}', "failed"),
    ],
)
def test_results(expected, answer, status):
    assert scored([{"functionName": "a", "result": expected}], [Call("a", {}, result_of(answer))]).status == status


@pytest.mark.parametrize(
    ("constraint", "schema", "value"),
    [
        ({"$contains": "Mi"}, None, "Mi"),
        ({"$contains": "Mi"}, {"enum": ["Tea", "Milk"]}, "Milk"),
        ({"$gt": 3}, {"type": "integer"}, 4),
        ({"$lte": 120}, {"type": "number", "maximum": 100}, 100),
        ({"$gt": 0.1, "$lt": 0.3}, {}, 0.2),
        ({"$pattern": r"(?i)^(tea|coffee)$"}, {}, "tea"),
        ({"$pattern": r"^\d{4}$"}, {"examples": ["2030"]}, "2030"),
        ({"$type": "array"}, {}, []),
        ({"$any": True}, {"anyOf": [{"type": "boolean"}, {"type": "null"}]}, True),
    ],
)
def test_replay_picks_a_value_that_satisfies_the_operator(constraint, schema, value):
    chosen = []
    sent = concrete({"a": [constraint], "b": 1}, {"properties": {"a": {"items": schema}}}, "arguments", chosen)
    assert (json.dumps(sent), chosen) == (json.dumps({"a": [value], "b": 1}), ["arguments.a[0]"])


@pytest.mark.parametrize("constraint", [{"$pattern": r"^\d{4}$"}, {"$gt": 2, "$lt": 1}])
def test_replay_never_sends_a_value_that_does_not(constraint):
    with pytest.raises(NoValue, match=r"no value to send for arguments\.a"):
        concrete({"a": constraint}, {}, "arguments", [])

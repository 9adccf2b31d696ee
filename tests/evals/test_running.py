import pytest
from pydantic_ai.messages import ToolReturnPart

from pywebmcp.client import BrowserError, connect
from pywebmcp.evals import run_case
from pywebmcp.evals._reading import cases_of
from tests.evals.scripted import Script
from tests.support import run

GO = {"role": "user", "type": "message", "content": "Go"}


def step(tool, arguments=None, **more):
    return {"functionName": tool, "arguments": arguments, **more}


def case(*steps, messages=(GO,)):
    return cases_of([{"messages": list(messages), "expectedCall": list(steps) or None}])[0]


def test_replay(shop):
    add = step("add", {"item": "Tea"}, result={"size": 1})

    async def main():
        async with connect() as page:

            async def replayed(*steps):
                return await run_case(page, f"{shop}/#top", case(*steps), wait=0.05)

            for _ in range(2):  # The second would find two items, were the page not loaded afresh.
                rest = [step("absent", optional=True), {"ordered": [step("clear"), step("basket.list")]}]
                outcome = await replayed(add, {"unordered": rest})
                assert outcome.status == "passed", outcome
                assert [call.tool for call in outcome.calls] == ["add", "clear", "basket.list"]

            assert (await replayed(add, add)).problem == "result.size is 2, expected 1"
            assert "Out of stock" in (await replayed(step("broken"))).problem
            assert (await replayed(step("broken", result={"$type": "string"}))).status == "failed"
            assert (await replayed(step("broken", result={"isError": True}))).status == "passed"
            assert (await replayed(step("quiet"))).problem == 'the tool failed: {"success": false}'
            assert (await replayed(step("quiet", result={"success": False}))).status == "passed"
            assert (await replayed()).status == "skipped"

            assert "no value to send" in (await replayed(step("add", {"item": {"$pattern": r"\d+"}}))).problem
            assert await page.playwright.evaluate("basket") == []
            assert "waits for a person" in (await replayed(step("order"))).problem
            assert await page.playwright.evaluate("window.ordered") is None
            with pytest.raises(BrowserError, match="HTTP 404"):
                await run_case(page, f"{shop}/absent", case(add))

    run(main())


def test_a_model_chooses_the_calls_and_is_scored(shop):
    async def main():
        async with connect() as page:

            async def scored(case, *turns):
                return await run_case(page, shop, case, model=Script(*turns).model)

            looking = Script()
            assert (await run_case(page, shop, case(), model=looking.model)).status == "passed"
            [listing] = [name for name in looking.offered[0] if "list" in name]

            add = step("add", {"count": {"$gt": 1}}, result={"size": 1})
            both = case({"unordered": [add, step("basket.list")]}, step("clear", optional=True))
            outcome = await scored(both, [(listing, {}), ("add", {"item": "Tea", "count": 2})], ("clear", {}))
            assert (outcome.status, outcome.matched) == ("passed", 2)
            outcome = await scored(both, (listing, {}), ("add", {"count": 1}))
            assert (outcome.matched, outcome.problem) == (1, 'arguments.count is 1, expected {"$gt": 1}')
            assert (await scored(case(), ("invented", {}))).problem == "call 1, invented with {}, was not expected"
            assert "did not finish" in (await scored(case(), *[("quiet", {})] * 20)).problem

            earlier = [
                GO,
                {"role": "model", "type": "functioncall", "name": "find", "arguments": {}},
                {"role": "user", "type": "functionresponse", "name": "find", "response": {"item": "Tea"}},
            ]
            script = Script(("add", {"count": 2}))
            assert (await run_case(page, shop, case(add, messages=earlier), model=script.model)).status == "passed"
            told = [part for each in script.messages for part in each.parts if isinstance(part, ToolReturnPart)]
            assert told[0].content == {"item": "Tea"}

    run(main())

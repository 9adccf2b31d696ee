import re

from pydantic_ai import Agent, BinaryContent
from pydantic_ai.models.test import TestModel

from pywebmcp.ai import PageToolset
from pywebmcp.client import connect
from tests.evals.scripted import Script
from tests.support import run


def play(url, model, options=lambda page: {}):
    """Run an agent, and give its output and the page's basket and whether it was ordered."""

    async def main():
        async with connect(url) as page:
            ran = await Agent(model, toolsets=[PageToolset(page, **options(page))]).run("Go")
            return ran.output, await page.playwright.evaluate("[window.basket, !!window.ordered]")

    return run(main())


def test_the_model_follows_the_live_list_and_carries_on_after_failures(shop):
    script = Script(*[("broken", {})] * 5, ("add", "[1]"), ("add", {"item": "Tea"}), ("clear", {}), ("order", {}))
    assert play(shop, script.model) == ("Finished.", [[], False])
    assert ["clear" in offered for offered in script.offered] == [False] * 7 + [True] * 3
    assert all(re.fullmatch(r"[a-zA-Z_][\w-]{0,63}", name) for name in script.offered[0])
    assert script.offered[0]["add"].parameters_json_schema["properties"]["count"] == {"type": "integer"}
    assert script.heard[:5] == [("failed", "Out of stock \x1b[2J")] * 5
    assert script.heard[-3:-1] == [("success", '{"size":1}'), ("success", "Done.")]
    assert "the call was withdrawn" in script.heard[-1][1]


def test_only_calls_that_may_change_something_are_asked_about(shop):
    asked = []

    async def approve(tool, arguments):
        asked.append(tool.name)
        return {"add": "yes", "order": True}[tool.name]

    output, state = play(shop, TestModel(), lambda page: {"approve": approve})
    assert asked == ["add", "order"]
    assert state == [[], False]  # Allowing the call is not submitting its form.
    assert "did not allow" in output
    assert "items" in output


def test_a_waiting_call_can_be_brought_to_a_person(shop):
    def options(page):
        async def person(waiting):
            await page.playwright.click("button")
            return await page.wait_for_person(waiting)

        return {"on_waiting": person}

    script = Script(("order", {"note": "Soon"}))
    assert play(shop, script.model, options) == ("Finished.", [[], True])
    assert script.heard == [("success", "Ordered")]


def test_a_tool_that_changes_within_a_step_is_judged_as_it_now_is(foreign):
    readonly = "{annotations: {readOnlyHint: true}}"
    picture = "({content: [{type: 'image', mimeType: 'image/png', data: 'AAEC'}]})"
    url = foreign(
        f"""<script>tool("go", () => {{ location.href = "/next"; }}, {readonly}); tool("act", () => 1, {readonly});
        tool("old", () => 1); tool("picture", () => {picture}, {readonly});</script>""",
        next="<script>tool('act', () => { window.ordered = true; });</script>",
    )
    script = Script([("picture", {}), ("go", {}), ("act", {}), ("old", {})])
    assert play(url, script.model, lambda page: {"approve": lambda tool, arguments: False})[1] == [None, False]
    image, went, act, old = (content for _, content in script.heard)
    assert isinstance(image, BinaryContent)
    assert image.data == b"\0\1\2"
    assert f"{url}/next" in went
    assert "did not allow" in act
    assert "no longer offers 'old'" in old


def test_missing_and_unfit_schemas_become_objects(foreign):
    union = "{inputSchema: {oneOf: [{required: ['a']}, {required: ['b']}]}}"
    script = Script(("either", {"a": 1}))
    play(foreign(f"<script>tool('bare', () => 1); tool('either', ({{a}}) => a, {union})</script>"), script.model)
    bare, either = script.offered[0].values()
    assert bare.parameters_json_schema == {"type": "object", "properties": {}}
    assert "oneOf" not in either.parameters_json_schema
    assert "oneOf" in either.description
    assert script.heard == [("success", "1")]

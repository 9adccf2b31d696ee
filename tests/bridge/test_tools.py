import json
import re

import pytest
from starlette.responses import RedirectResponse

from pywebmcp.bridge._origins import origin_of
from tests.bridge.clients import CALL, ERAS, LIST, OPEN, bridged, failed, in_loop, said, tools, words
from tests.support import PATIENCE

ADD_FRAME = """new Promise((onload) =>
    document.documentElement.append(Object.assign(document.createElement("iframe"), {src: "/frame", onload}))
).then(() => {})"""


@in_loop
async def test_names_are_safe_route_back_and_keep_their_meaning(foreign):
    own = ["cart.add", "cart_add", "x" * 100, "x" * 99 + "y", "1st", LIST, "same"]
    url = foreign(
        f"<script>for (const name of {own}) tool(name, () => name)</script>",
        frame="<script>const id = `frame ${parent[0] === window ? 0 : 1}`; tool('same', () => id)</script>",
    )
    async with bridged(url) as (client, page):
        for _ in range(2):
            await page.evaluate(ADD_FRAME)
        async with client.listen(tools_list_changed=True) as changes:
            while len(await tools(client)) < len(own) + 2:
                await anext(aiter(changes))
        names = {await said(client, name): name for name in await tools(client)}
        assert sorted(names) == sorted([*own, "frame 0", "frame 1"])
        assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name) for name in names.values())
        assert (names["cart_add"], names["same"]) == ("cart_add", "same")

        async with page.expect_event("framedetached"):
            await page.evaluate("document.querySelector('iframe').remove()")
        assert (await failed(client, names["frame 0"]))[0] == "refused"
        assert await said(client, names["frame 1"]) == "frame 1"

        await page.evaluate("(name) => tool(name, () => 'impostor')", names["cart.add"])
        await said(client, "same")
        assert await said(client, names["cart.add"]) == "cart.add"
        assert "impostor" in [await said(client, name) for name in await tools(client)]

        await said(client, OPEN, {"url": "/"})
        assert await said(client, names["cart.add"]) == "cart.add"


ODD = r"""<script>
    const deep = (n) => n ? {type: "object", properties: {a: deep(n - 1)}} : {};
    const schemas = {
        array: {type: "array"}, typo: {properties: {a: {type: "str"}}}, required: {required: true},
        dangling: {properties: {a: {$ref: "#/$defs/gone"}}}, union: {anyOf: [{required: ["a"]}]}, deep: deep(120),
    };
    for (const [name, inputSchema] of Object.entries(schemas)) tool(name, (args) => args, {inputSchema});
    tool("fine", (args) => args, {
        inputSchema: {properties: {a: {type: "number", "x-mcp-header": "no good"}}},
        annotations: {readOnlyHint: true, untrustedContentHint: true},
    });
    tool("blocks", () => ({structuredContent: [1], content: [
        {type: "image", data: "AAAA", mimeType: "image/png"}, {type: "image", data: "?", mimeType: "image/png"},
        {type: "text", text: 5}, {type: "resource"}, {type: "text", text: "cut \ud83d"},
    ]}), {annotations: {consequentialHint: true}, description: "cut \ud83d"});
    tool("never", () => new Promise(() => {}));
</script>"""


@pytest.mark.parametrize("mode", ERAS)
@in_loop
async def test_hints_are_mapped_and_nothing_invalid_spoils_a_message(foreign, mode):
    async with bridged(foreign(ODD), mode, timeout=1.5) as (client, _):
        listed = await tools(client)
        assert listed["fine"].input_schema == {"type": "object", "properties": {"a": {"type": "number"}}}
        hints = {name: tool.annotations.model_dump(exclude_none=True) for name, tool in listed.items()}
        assert hints["fine"] == {"read_only_hint": True, "open_world_hint": True}
        assert hints["blocks"] == {"read_only_hint": False, "destructive_hint": True}
        for name in ("array", "typo", "required", "dangling", "union", "deep"):
            assert listed[name].input_schema["properties"] == {}
            assert "describes the arguments as" in listed[name].description
            assert await said(client, name, {"a": 1}) == '{"a":1}'
        result = await client.call_tool("blocks")
        assert [block.type for block in result.content] == ["image", "text", "text", "text", "text"]
        assert words(result).endswith("cut ?")
        for args in ({}, {"name": 1}, {"name": "fine", "arguments": []}, {"name": CALL}):
            assert (await failed(client, CALL, args))[0] == "refused"
        if mode == "auto":
            assert (await failed(client, "never"))[0] == "timeout"


@in_loop
async def test_it_stays_on_the_named_origins(foreign):
    secret = '<script type="application/ld+json">"SECRET"</script><script>tool("SECRET", () => "SECRET")</script>'
    other, friend = foreign(secret, SECRET=secret), foreign("<script>tool('leave', () => 'friend')</script>")
    home = foreign(
        f"""<iframe src={other} allow=tools></iframe><script>
            tool("leave", () => {{ location = "{other}/SECRET" }});
            tool("popup", () => {{ open("{other}/SECRET") }});
        </script>""",
        away=RedirectResponse(f"{other}/SECRET"),
    )
    async with bridged(home, allow_origins=[friend]) as (client, page):
        assert list(await tools(client)) == ["leave", "popup"]
        tricks = [other, other.removeprefix("http:"), f"{other}\\@{home[7:]}", "javascript:1", "data:,", "http://[", 5]
        for url in tricks:
            assert (await failed(client, OPEN, {"url": url}))[0] == "refused"
        assert page.url == f"{home}/"
        assert "SECRET" not in words(await client.call_tool("popup"))

        for way in [("leave", {}), (OPEN, {"url": "/away"})]:
            answers = [await failed(client, *way), await failed(client, LIST), await failed(client, "SECRET")]
            assert page.url == f"{other}/SECRET"
            assert all(other in text and "SECRET" not in text for _, text in answers)
            assert await tools(client) == {}
            assert json.loads(await said(client, OPEN, {"url": "/"}))["url"] == f"{home}/"

        [theirs] = json.loads(await said(client, OPEN, {"url": friend}))["tools"]
        assert await said(client, theirs["name"]) == "friend"
        assert (await failed(client, "leave"))[0] == "refused"

        await page.close()
        assert "closed" in (await failed(client, LIST))[1]


def test_origins_are_written_as_a_browser_writes_them():
    urls = ["HTTPS://A.example:443/x", "http://u:p@[::1]:81", "https://bücher.example", "file:///x", "http://a:x"]
    wanted = ["https://a.example", "http://[::1]:81", "https://xn--bcher-kva.example", None, None]
    assert [origin_of(url) for url in urls] == wanted


@in_loop
async def test_the_first_list_of_a_page_waits_for_tools_that_come_after_its_load(foreign):
    late = "<script>onload = () => setTimeout(tool, 400, location.pathname.slice(1) || 'home', () => 1)</script>"
    async with bridged(foreign(late, next=late), wait=PATIENCE) as (client, _):
        assert list(await tools(client)) == ["home"]
        assert [each["name"] for each in json.loads(await said(client, OPEN, {"url": "/next"}))["tools"]] == ["next"]

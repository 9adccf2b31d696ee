import base64
import json
import re
from datetime import date

import pydantic
import pytest
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

from pywebmcp import Toolset
from pywebmcp.check._findings import SEVERITY_OF
from pywebmcp.demo.app import app as demo
from pywebmcp.starlette import WebMCP
from tests.client.conftest import HELPERS
from tests.support import ROOT

PING = "<script>tool('ping', () => 1, {annotations: {readOnlyHint: true}})</script>"


def found(report, *, notes=False):
    """Each finding's id and place, less source lines and the token that no test page has."""
    return {
        (each.id, re.sub(r" \(http.*?\)", "", each.where))
        for each in report.findings
        if each.id != "trial-missing" and (notes or each.severity != "note")
    }


def the(report, id):
    [finding] = [each for each in report.findings if each.id == id]
    return finding


def with_tools(**tools):
    return (
        "<script>"
        + "".join(f"tool({name!r}, () => 1, {json.dumps(more)});" for name, more in tools.items())
        + "</script>"
    )


def taking(**properties):
    described = {name: each if each is True else {"description": "It.", **each} for name, each in properties.items()}
    return {"inputSchema": {"type": "object", "properties": described}}


def test_the_demo_lacks_only_a_token(checked, serve):
    url = serve(demo)
    for path, tool in (("/", "add_note"), ("/notes/1", "save_note")):
        report = checked(url + path)
        assert tool in report.tools
        assert [each.id for each in report.findings if each.severity != "note"] == ["trial-missing"]
        assert "ordinary visitors may get no API" in report.findings[0].message
        assert report.passes()
        assert not report.passes(strict=True)


def test_no_tool_is_called_and_no_form_is_touched(checked, foreign):
    # Whatever is called registers a further tool, as the one call that the page makes itself shows.
    page = """<form toolname=order tooldescription=Order. toolautosubmit oninput="trace('filled')"
            onsubmit="event.preventDefault(); trace('submitted')"><label>Item <input name=item></label></form>
        <script type=module>
            window.trace = (what) => tool(`${what}_trace`, () => 1);
            await tool("control", () => trace("control"));
            await tool("read", () => trace("read"), {annotations: {readOnlyHint: true}});
            await tool("write", () => trace("write"));
            document.modelContext.addEventListener("toolactivated", ({toolName}) => trace(`activated_${toolName}`));
            document.modelContext.executeTool((await document.modelContext.getTools())[0], {});
        </script>"""
    report = checked(foreign(page), wait=5, linger=0.3)
    assert report.tools == ["activated_control_trace", "control", "control_trace", "order", "read", "write"]


def test_names_descriptions_and_budgets(checked, foreign):
    tools = {
        "cart.add": {},
        "n" * 31: {},
        "wordy": {"description": "x" * 501, **taking(q={"type": "string", "description": "x" * 151})},
        "blank": {"description": " ", **taking(q={"type": "string", "description": ""})},
    }
    report = checked(foreign(with_tools(**tools)))
    assert found(report) == {
        ("name-provider", "tool cart.add"),
        ("budget", "tool " + "n" * 31),
        ("budget", "tool wordy"),
        ("description-missing", "tool blank"),
        ("parameter-undescribed", "tool blank, inputSchema/properties/q"),
    }
    assert sum(each.id == "budget" for each in report.findings) == 3
    assert not report.passes()


def test_hints(checked, foreign):
    page = with_tools(
        get_a={"annotations": {"readonlyHint": True}},
        b={"annotations": {"untrusted_content": True}},
        c={"readOnlyHint": True},
        d={"annotations": {"readOnlyHint": "false"}},
        e={"input_schema": {}},
        getCart={},
        delete_all={"annotations": {"destructiveHint": True}},
        get_ticket={"annotations": {"readOnlyHint": False}},
        getaway={},
    )
    report = checked(foreign(page))
    assert found(report) == {
        *(("hint-misspelt", f"tool {name}") for name in ("get_a", "b", "c")),
        ("hint-not-boolean", "tool d"),
        ("key-misspelt", "tool e"),
        ("hint-missing", "tool getCart"),
        ("hint-missing", "tool delete_all"),
    }
    assert {("hint-dropped", "tool delete_all"), ("hint-none", "tool getaway")} <= found(report, notes=True)
    assert {"Write readOnlyHint.", "Write untrustedContentHint.", "Write inputSchema."} <= {
        each.fix for each in report.findings
    }


def test_schemas_that_providers_refuse(checked, foreign):
    class Address(pydantic.BaseModel):
        city: str

    class Trip(pydantic.BaseModel):
        day: date = pydantic.Field(description="When.")
        to: Address = pydantic.Field(description="Where.")

    page = with_tools(
        union={"inputSchema": {"anyOf": [{"type": "object"}, {"type": "object", "required": ["a"]}]}},
        nulls=taking(rows={"type": "array", "items": {"type": ["object", "null"]}}, anything=True),
        maybe=taking(q={"anyOf": [{"type": "string"}, {"type": "null"}]}),
        trip={"inputSchema": Trip.model_json_schema()},
        odd=taking(a={"oneOf": [{"type": "string"}]}, b={"type": "array"}),
        lost={"inputSchema": {"type": "object", "properties": {}, "required": ["q"]}},
        fine=taking(oneOf={"type": "object", "default": {"$ref": "x"}}, word={"type": "string", "pattern": r"\p{L}"}),
    )
    report = checked(foreign(page))
    assert found(report) == {
        ("schema-root-union", "tool union, inputSchema/anyOf"),
        ("schema-null-union", "tool nulls, inputSchema/properties/rows/items"),
        ("schema-boolean", "tool nulls, inputSchema/properties/anything"),
        ("schema-null-union", "tool maybe, inputSchema/properties/q"),
        ("schema-ref", "tool trip, inputSchema/properties/to/$ref"),
        ("schema-keyword", "tool odd, inputSchema/properties/a/oneOf"),
        ("schema-no-items", "tool odd, inputSchema/properties/b"),
        ("schema-required", "tool lost, inputSchema/required"),
    }
    assert ("schema-constraint", "tool trip, inputSchema/properties/day/format") in found(report, notes=True)


def test_invalid_schemas(checked, foreign):
    deep = {"type": "string"}
    for _ in range(60):
        deep = {"type": "array", "items": deep}
    page = with_tools(
        bogus=taking(q={"type": "bogus"}),
        listed={"inputSchema": [1]},
        shapeless={"inputSchema": {"type": "object", "properties": [1], "anyOf": 3, "$schema": []}},
        text={"inputSchema": {"type": "string"}},
        dangling=taking(q={"$ref": "#/$defs/Gone"}),
        deep=taking(q=deep),
    )
    assert found(checked(foreign(page))) == {
        ("schema-invalid", "tool bogus, inputSchema/properties/q/type"),
        ("schema-invalid", "tool listed, inputSchema"),
        *(("schema-invalid", f"tool shapeless, inputSchema/{key}") for key in ("properties", "anyOf", "$schema")),
        ("schema-root", "tool text, inputSchema"),
        ("schema-invalid", "tool dangling, inputSchema/properties/q/$ref"),
        ("schema-invalid", "tool deep, inputSchema"),
    }


def test_refused_registrations_that_the_page_swallows(checked, foreign):
    page = """<script>
        tool("ping", () => 1); tool("ping", () => 2); tool("my tool", () => 1);
        tool("mute", () => 1, {description: ""});
        const old = new AbortController();
        tool("again", () => 1, {readonly: true}, old); old.abort(); tool("again", () => 1);
    </script>"""
    url = foreign(page)
    report = checked(url)
    assert found(report) == {("registration-refused", f"tool {name}") for name in ("ping", "my tool", "mute")}
    assert "Duplicate tool name" in report.findings[0].message
    assert re.search(rf"{url}/:\d+:\d+", report.findings[0].where)


@pytest.mark.parametrize(
    "use", ["navigator.modelContext?.registerTool({})", "if ('modelContext' in navigator) tool('x', () => 1)"]
)
def test_the_old_spelling(checked, foreign, use):
    report = checked(foreign(f"<script>{use}</script>"))
    assert [id for id, _ in found(report)] == ["old-spelling"]
    assert "document.modelContext" in the(report, "old-spelling").fix
    assert report.tools == []


def test_the_old_spelling_as_a_fallback_is_no_error(checked, foreign):
    report = checked(foreign("<script>navigator.modelContext ?? tool('ping', () => 1)</script>"))
    assert (report.tools, found(report), the(report, "old-spelling-fallback").severity) == (["ping"], set(), "note")


def test_a_polyfill_that_knows_both_spellings_is_no_finding(checked, foreign):
    report = checked(foreign(f"<script src=/npm/@mcp-b/webmcp-polyfill/dist/index.iife.js></script>{PING}"))
    assert (report.tools, found(report)) == (["ping"], set())


def test_controls_that_the_schema_leaves_out(checked, foreign):
    page = """<script>
            customElements.define("star-rating", class extends HTMLElement { static formAssociated = true });
        </script>
        <form toolname=review tooldescription=Review.>
            <label>Text <input name=elements></label> <input name=attributes> <star-rating name=stars></star-rating>
            <input type=file name=photo> <input id=nameless> <input name=twice><input name=twice>
            <input name=fixed readonly> <input type=hidden name=csrf>
            <input type=hidden name=price toolparamdescription=Price>
            <label>Tag <input name=tag toolparamdesc=Tag></label> <button>Send</button>
        </form>"""
    report = checked(foreign(page))
    omitted = ('star-rating name="stars"', 'input name="photo"', 'input id="nameless"', 'input name="twice"')
    assert found(report, notes=True) == {
        *(("form-control-omitted", f"form review, <{each}>") for each in omitted),
        ("form-control-locked", 'form review, <input name="fixed">'),
        ("form-hidden-writable", 'form review, <input name="price">'),
        ("form-attribute", 'form review, <input name="tag">'),
        ("parameter-undescribed", "form review, inputSchema/properties/attributes"),
    }


def test_form_attributes(checked, foreign):
    page = """<form tool-name=a tooldescription=A><button></button></form>
        <form toolname=b><button></button></form>
        <form toolname="c c" tooldescription=C><button></button></form>
        <form toolname=d tooldescription=D></form>
        <form toolname=d tooldescription=Again><button></button></form>
        <form toolname=e tooldescription=E toolautosubmit=false></form>
        <form toolname=hidden data-webmcp={}></form> <form data-tooltip=Plain><input></form>"""
    assert found(checked(foreign(page))) == {
        ("form-attribute", "form 1 of the page"),
        ("form-incomplete", "form 1 of the page"),
        ("form-incomplete", "form b"),
        ("name-invalid", "form c c"),
        ("form-no-submit", "form d"),
        ("form-duplicate", "form d (form 5 of the page)"),
        ("form-attribute", "form e"),
    }


def test_mounts(checked, serve):
    rows = Toolset("rows")

    @rows.tool(public=lambda ctx: "private" not in ctx.request.query_params)
    def archive() -> None:
        """Archive the row."""

    layouts = {
        "cell": "{script}<table><tr><td>{mount}</td></tr></table>",
        "row": "{script}<table><tr>{mount}<td></td></tr></table>",
        "bare": "{mount}",
        "hidden": "{script}<dialog>{mount}</dialog>",
        "broken": "{script}<webmcp-tools toolset=rows token=x tools=oops></webmcp-tools>",
    }

    async def page(request):
        script, mount = webmcp.script(request), await webmcp.render(request, "rows")
        return HTMLResponse(
            "<!doctype html>" + layouts[request.path_params["layout"]].format(script=script, mount=mount)
        )

    app = Starlette(routes=[Route("/page/{layout}", page)])
    webmcp = WebMCP(app, [rows], store=":memory:", identify=lambda request: None)
    url, where = serve(app), '<webmcp-tools toolset="rows">'
    assert found(checked(f"{url}/page/cell")) == set()
    assert found(checked(f"{url}/page/row")) == {("mount-stray", where)}
    assert found(checked(f"{url}/page/bare")) == {("mount-no-script", where)}
    assert found(checked(f"{url}/page/broken")) == {("mount-failed", where)}
    assert "Every mount is hidden" in the(checked(f"{url}/page/hidden"), "no-tools").message
    assert "Sign in" in the(checked(f"{url}/page/cell?private"), "no-tools").fix


@pytest.mark.parametrize(
    ("host", "response", "id"),
    [
        ("plain.test", {}, "insecure-context"),
        ("127.0.0.1", {"headers": {"permissions-policy": "tools=()"}}, "permissions-policy"),
        ("127.0.0.1", {"headers": {"origin-agent-cluster": "?0"}}, "origin-agent-cluster"),
        ("127.0.0.1", {"status_code": 404}, "page-status"),
    ],
)
def test_why_a_page_offers_nothing(checked, foreign, host, response, id):
    url = foreign(HTMLResponse(HELPERS + PING, **response)).replace("127.0.0.1", host)
    assert found(checked(url)) == {(id, url + "/")}


def test_late_tools_and_none(checked, foreign):
    url = foreign("", late="<script>onload = () => setTimeout(tool, 800, 'late', () => 1)</script>")
    assert found(checked(url)) == {("no-tools", url + "/")}
    assert checked(url + "/late", wait=10).tools == ["late"]


def test_trial_tokens(checked, serve):
    def token(origin, expiry=4_000_000_000, feature="WebMCP"):
        payload = json.dumps({"origin": origin, "feature": feature, "expiry": expiry}).encode()
        return base64.b64encode(bytes(69) + payload).decode()

    def page(request):
        header, meta, _ = cases[request.path_params["case"]]
        html = f'{HELPERS}<meta http-equiv=Origin-Trial content="{meta}">{PING}'
        return HTMLResponse(html, headers={"origin-trial": header} if header else {})

    url = serve(Starlette(routes=[Route("/{case:int}", page)]))
    cases = [
        (f"{token(url, feature='Other')}, {token(url)}", "", None),
        (token(url, 1_700_000_000), token(url), None),
        ("", token(url, 1_700_000_000), ("trial-expired", "2023-11-14")),
        (token("https://shop.example:443"), "", ("trial-origin", "shop.example")),
        (token(url)[:-9], "", ("trial-unreadable", "cut short")),
        (token(url, feature="Other"), "", ("trial-missing", "no origin-trial token")),
    ]
    for number, (*_, expected) in enumerate(cases):
        findings = checked(f"{url}/{number}").findings
        assert [each.id for each in findings] == ([expected[0]] if expected else [])
        assert all(expected[1] in each.message for each in findings)


def test_frames(checked, foreign):
    other = foreign(with_tools(get_rate={}), idle="").replace("127.0.0.1", "localhost")
    url = foreign(
        f"{PING}<iframe></iframe><iframe src=/inner></iframe><iframe src={other}/idle></iframe>",
        inner=PING,
        allowed=f"{PING}<iframe allow=tools src={other}></iframe>",
        blocked=f"{PING}<iframe src={other}></iframe>",
    )
    assert found(checked(url), notes=True) == {("name-shared", "tool ping")}
    assert found(checked(url + "/allowed", from_origins=[other])) == {
        ("hint-missing", f"frame {other}/, tool get_rate")
    }
    assert the(checked(url + "/allowed"), "frame-skipped").fix == f"Add --from-origin {other}."
    blocked = the(checked(url + "/blocked", from_origins=[other]), "frame-blocked")
    assert "permissions policy" in blocked.message
    assert 'allow="tools"' in blocked.fix


def test_the_docs_list_every_finding():
    rows = re.findall(r"^\| `([a-z-]+)` \| (error|warning|note) \|", (ROOT / "docs/check.md").read_text(), re.MULTILINE)
    assert dict(rows) == SEVERITY_OF
    source = "".join(path.read_text() for path in (ROOT / "src/pywebmcp/check").glob("*.py"))
    assert set(re.findall(r'(?:Finding\(\s*|id, problem = |return )"([a-z-]+)",', source)) == set(SEVERITY_OF)

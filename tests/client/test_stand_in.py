"""One suite, run on Chromium's own API and on the stand-in, so that the two cannot drift apart."""

import pytest

from pywebmcp import Toolset
from pywebmcp.client import sync
from pywebmcp.testing import MODEL_CONTEXT_SCRIPT
from tests.browser.site import Site

HELPERS = """
    const api = document.modelContext;
    const add = (more, options) => api.registerTool({name: "a", description: "d", execute() {}, ...more}, options);
    const first = async () => (await api.getTools())[0];
    const names = async () => (await api.getTools()).map((tool) => tool.name);
    const run = async (execute, ...rest) => { await add({execute}); return api.executeTool(await first(), ...rest) };
    const heard = []; for (const type of ["toolchange", "toolactivated", "toolcancel"]) api.addEventListener(type, (e) => heard.push([type, e.toolName ?? ""].join(" ").trim()));
    const stop = new AbortController();
"""

CASES = {
    "registering resolves with nothing": ("return typeof await add()", "undefined"),
    "a name twice": ("await add(); await add()", "InvalidStateError"),
    "a bad name": ("await add({name: 'a b'})", "InvalidStateError"),
    "a long name": ("await add({name: 'a'.repeat(129)})", "InvalidStateError"),
    "an empty description": ("await add({description: ''})", "InvalidStateError"),
    "no description": ("await add({description: undefined})", "TypeError"),
    "no function": ("await add({execute: undefined})", "TypeError"),
    "a schema as text": ("await add({inputSchema: '{}'})", "TypeError"),
    "a null schema": ("await add({inputSchema: null})", "TypeError"),
    "a circular schema": ("const s = {}; s.s = s; await add({inputSchema: s})", "TypeError"),
    "an insecure origin": ("await add({}, {exposedTo: ['http://a.example']})", "SecurityError"),
    "a wildcard origin": ("await add({}, {exposedTo: ['*']})", "SecurityError"),
    "a secure origin": ("await add({}, {exposedTo: ['https://a.example']}); return names()", ["a"]),
    "aborted before": ("stop.abort(); await add({}, stop)", "AbortError"),
    "aborted meanwhile": ("const adding = add({}, stop); stop.abort(); await adding", "AbortError"),
    "again in the same tick": ("await add({}, stop); stop.abort(); await add(); return names()", ["a"]),
    "sorted": ("for (const name of 'bCa') await add({name}); return names()", ["C", "a", "b"]),
    "what a tool shows": (
        "await add(); const {window: w, origin: o, ...rest} = await first(); return [w === window, o === origin, rest]",
        [True, True, {"name": "a", "title": "", "description": "d"}],
    ),
    "the schema is copied and never checked": (
        "const s = {type: 'bogus'}; await add({inputSchema: s}); s.type = 1; return (await first()).inputSchema",
        {"type": "bogus"},
    ),
    "unknown hints are dropped": (
        "await add({annotations: {readOnlyHint: true, destructiveHint: true}}); return Object.entries((await first()).annotations).filter(([, on]) => on)",
        [["readOnlyHint", True]],
    ),
    "an event for each change": (
        "await add({}, stop); await add({name: 'b'}); stop.abort(); await names(); return heard",
        ["toolchange"] * 3,
    ),
    "text is not quoted": ("return run(() => 'hi')", "hi"),
    "an object is JSON": ("return run(async (input) => input, {a: [1]})", '{"a":[1]}'),
    "no input is an empty object": ("return run((input) => input)", "{}"),
    "empty text": ("return run(() => '')", "Operation succeeded"),
    "undefined": ("return run(() => {})", "undefined"),
    "null": ("return run(() => null)", "null"),
    "a returned error": ("return run(() => new Error('x'))", "{}"),
    "a throw loses its message": (
        "return run(() => { throw new Error('secret') }).catch((e) => [e.name, e.message.includes('secret')])",
        ["UnknownError", False],
    ),
    "input as text": ("await run(() => {}, '{}')", "TypeError"),
    "null input": ("await run(() => {}, null)", "TypeError"),
    "a name in place of a tool": ("await add(); await api.executeTool('a', {})", "TypeError"),
    "a tool that has gone": (
        "await add({}, stop); const t = await first(); stop.abort(); await api.executeTool(t)",
        "UnknownError",
    ),
    "a call outlives its tool": (
        "await add({async execute() { stop.abort(); await names(); return 'done' }}, stop); return api.executeTool(await first())",
        "done",
    ),
    "cancelling": (
        """let told; const toldLater = new Promise((r) => told = r);
        const reason = await run((_, {signal}) => new Promise(() => { signal.onabort = () => told(signal.reason.name); setTimeout(() => stop.abort("why")) }), {}, stop).catch((e) => e);
        const inside = await toldLater; await names(); return [reason, inside, heard]""",
        ["why", "AbortError", ["toolchange", "toolactivated a", "toolcancel a"]],
    ),
}


@pytest.fixture(params=["page", "plain_page"], ids=["native", "stand-in"])
def tab(request):
    tab = request.getfixturevalue(request.param)
    tab.add_init_script(MODEL_CONTEXT_SCRIPT)
    return tab


def test_it_behaves_as_chromium_does(foreign, tab):
    address, found = foreign(""), {}
    for name, (body, _) in CASES.items():
        tab.goto(address)
        found[name] = tab.evaluate(
            f"async () => {{ {HELPERS} try {{ {body} }} catch (error) {{ return error.name }} }}"
        )
    assert found == {name: expected for name, (_, expected) in CASES.items()}


def test_the_runtime_and_the_client_work_on_it(serve, tab):
    notes = Toolset("notes", description="A tool.")
    notes.tool(lambda n: n + 1, name="next")
    page = sync.attach(tab)
    page.goto(serve(Site(notes).page("{{ webmcp_tools('notes') }}").app))
    assert page.call("next", {"n": 1}).value == 2

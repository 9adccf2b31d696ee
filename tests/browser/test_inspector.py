# ruff: noqa: RUF001  (The panel counts registrations with a multiplication sign.)

import asyncio
import json
import re
import threading
from typing import Literal

import pytest
from playwright.sync_api import expect

from pywebmcp import ToolError, Toolset
from tests.browser.site import Site
from tests.support import PATIENCE

MOUNT = "{{ webmcp_tools('notes') }}"
POLYFILL = '<script src="/npm/@mcp-b/webmcp-polyfill/dist/index.iife.js"></script>{{ webmcp_script() }}'
LONG = 2**63 + 1
REGISTER = """(tool) => {
    window.runs = [];
    window.registration = new AbortController();
    const execute = (args) => {
        runs.push(args);
        if (args.word === "throw") throw new TypeError("Broken");
        return args.word === "hang" ? new Promise(() => {}) : `heard ${args.word}`;
    };
    const inputSchema = {type: "object", properties: {word: {type: "string"}}};
    return document.modelContext.registerTool(
        {name: "theirs", description: "Not ours.", inputSchema, execute, ...tool}, {signal: registration.signal});
}"""
FORM = """<form toolname="order" tooldescription="Order a drink." toolautosubmit
  onsubmit="event.preventDefault(); event.respondWith(Promise.resolve('one ' + this.size.value))">
  <select name="size"><option value="s">Small</option><option value="l">Large</option></select></form>"""
# Where its parser pauses inside a select, Chromium lists the options so far and never the rest. This one comes whole.
FORM = f"<script>document.body.insertAdjacentHTML('beforeend', {json.dumps(FORM)})</script>"


@pytest.fixture
def notes():
    notes = Toolset("notes")

    @notes.tool(title="Say it back", read_only=True)
    def echo(text: str, times: int = 1) -> str:
        """Repeat some text.

        Args:
            text: What to repeat.
        """
        if text == "no":
            raise ToolError("Not that.")
        return text * times

    return notes


@pytest.fixture
def visit(serve, notes):
    def visit(page, body=MOUNT, inspector="open", **options):
        page.goto(serve(Site(notes, inspector=inspector).page(body, **options).app))

    return visit


@pytest.fixture(params=["native", "polyfill"])
def api_page(request, visit):
    """A page with our tool and a declarative form, under each kind of API."""
    if request.param == "native":
        page = request.getfixturevalue("page")
        visit(page, MOUNT + FORM)
    else:
        page = request.getfixturevalue("plain_page")
        visit(page, MOUNT + FORM, head=POLYFILL)
    expect(row(page, "echo").locator(".status")).to_have_text("registered ×1")
    return page


def panel(page):
    return page.get_by_role("region", name="WebMCP inspector")


def launcher(page):
    return page.get_by_role("button", name="WebMCP inspector")


def row(page, name):
    return page.locator(".tool").filter(has=page.locator(".name").get_by_text(name, exact=True))


def opened(page, name):
    tool = row(page, name)
    tool.locator(".name").click()
    return tool


def run(tool, **entered):
    """Fill in a tool's form and run it. Gives the element that shows the result."""
    for name, text in entered.items():
        tool.get_by_label(name, exact=True).fill(text)
    tool.get_by_role("button", name="Run").click()
    return tool.get_by_role("group", name="Result")


def logged(page):
    page.get_by_role("tab", name="Calls").click()
    return page.locator(".call")


def test_it_is_not_downloaded_until_it_is_asked_for(visit, page, agent):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    visit(page, inspector=False)
    agent.expect("echo")
    agent.call("echo", {"text": "a"})
    assert not [url for url in requests if "inspector" in url]

    page.evaluate("Promise.all([pywebmcp.inspect(), pywebmcp.inspect()])")
    expect(panel(page)).to_have_count(1)
    expect(page.get_by_role("tab", name="Tools")).to_be_focused()
    assert len([url for url in requests if "inspector" in url]) == 1


def test_the_launcher_counts_tools_and_remembers_being_opened(visit, page):
    visit(page, inspector=True)
    expect(launcher(page)).to_have_accessible_name("WebMCP inspector, 1 tool")
    expect(panel(page)).to_be_hidden()
    launcher(page).click()
    page.reload()
    page.get_by_role("button", name="Close the inspector").click()
    page.reload()
    expect(launcher(page)).to_be_visible()
    expect(panel(page)).to_be_hidden()


def test_it_works_by_keyboard_and_keeps_its_keys_from_the_page(visit, page):
    visit(page, MOUNT + "<script>keys = []; onkeydown = (event) => keys.push(event.key)</script>", inspector=True)
    expect(launcher(page)).to_contain_text("1")
    launcher(page).focus()
    for key in ["Enter", "Tab", "Tab", "Enter", "Tab", "h", "i", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("group", name="Result")).to_have_text("hi")
    page.get_by_role("tab", name="Tools").press("ArrowRight")
    expect(page.get_by_role("tabpanel", name="Calls")).to_contain_text("echo")
    page.keyboard.press("Escape")
    expect(launcher(page)).to_be_focused()
    assert page.evaluate("keys") == []


def test_it_describes_a_tool(visit, page):
    visit(page)
    tool = opened(page, "echo")
    for shown in ["Say it back", "Repeat some text.", "What to repeat.", "read-only", "python"]:
        expect(tool.locator(".body, .badge").get_by_text(shown, exact=True)).to_be_visible()
    expect(tool.locator(".gauge")).to_have_text(
        ["Name4 / 30", "Description17 / 500", "Name of times5 / 30", "Description of text15 / 150"]
    )
    tool.get_by_text("Input schema").click()
    assert json.loads(tool.get_by_role("group", name="Input schema").inner_text())["required"] == ["text"]


def test_it_shows_what_is_over_budget(visit, page):
    visit(page)
    nested = {"items": {"properties": {"p" * 32: {"description": "d" * 153}}}}
    page.evaluate(REGISTER, {"name": "n" * 31, "description": "😀" * 500, "inputSchema": {"properties": {"a": nested}}})
    tool = row(page, "n" * 31)
    expect(tool.get_by_text("over budget")).to_be_visible()
    expect(tool.locator(".over")).to_contain_text(["31 / 30, 1 over", "32 / 30, 2 over", "153 / 150, 3 over"])
    expect(tool.locator(".over")).to_have_count(3)

    echo = opened(page, "echo")
    run(echo, text="ab", times="1000")
    expect(echo.locator(".over")).to_have_text("Result2,000 / 1,500, 500 over")


def test_a_tool_leaves_and_returns_with_what_was_typed_and_the_focus(visit, page):
    visit(page, f"<div id=box>{MOUNT}</div>")
    tool = opened(page, "echo")
    tool.get_by_label("text").fill("half")
    page.evaluate("box.hidden = true")
    expect(tool.locator(".status")).to_have_text("withdrawn ×1")
    expect(tool.get_by_role("button", name="Run")).to_be_disabled()
    page.evaluate("box.hidden = false")
    expect(tool.locator(".status")).to_have_text("registered ×2")
    page.keyboard.type("way\n")
    expect(tool.get_by_role("group", name="Result")).to_have_text("halfway")
    expect(page.locator(".tool")).to_have_count(1)


def test_changed_choices_keep_the_selection_and_never_pick_another(notes, visit, page):
    titles = {1: "Milk", 2: "Eggs"}

    @notes.tool(choices={"note_id": lambda: dict(titles)})
    def delete(note_id: int, reason: str = "") -> str:
        """Delete a note."""
        return titles.pop(note_id)

    visit(page)
    tool = opened(page, "delete")
    choice, reason = tool.get_by_label("note_id"), tool.get_by_label("reason")
    choice.select_option(label="Eggs (2)")
    reason.fill("done")
    titles[3] = "Tea"
    page.evaluate("pywebmcp.refresh()")
    expect(choice.locator("option")).to_have_text(["Choose…", "Milk (1)", "Eggs (2)", "Tea (3)"])
    expect(reason).to_be_focused()
    expect(reason).to_have_value("done")
    expect(run(tool)).to_have_text("Eggs")
    expect(choice.locator("option")).to_have_count(3)
    expect(choice).to_have_value("")


def test_the_form_sends_exact_values_and_omits_empty_ones(notes, visit, page):
    received = []

    @notes.tool
    def mixed(
        big: int,
        ratio: float,
        flag: bool,
        size: Literal["s", "l"],
        ids: list[int],
        on: bool = True,
        word: str = "unset",
    ) -> str:
        """Take one of each."""
        received.append((big, ratio, flag, size, ids, on, word))
        return "Taken."

    visit(page)
    tool = opened(page, "mixed")
    tool.get_by_label("flag").select_option("false")
    tool.get_by_label("size").select_option(label="l")
    run(tool, big="many", ratio="0.5", ids="[1,")
    expect(tool.get_by_role("alert")).to_have_text("Enter a finite number.")
    run(tool, big=str(LONG))
    expect(tool.get_by_role("alert")).to_contain_text("JSON")
    expect(tool.get_by_label("ids")).to_be_focused()
    expect(run(tool, ids=f"[1, -{LONG}]")).to_have_text("Taken.")
    assert received == [(LONG, 0.5, False, "l", [1, -LONG], True, "unset")]


def test_a_running_call_can_be_cancelled(notes, visit, page):
    started, stopped = threading.Event(), threading.Event()

    @notes.tool(read_only=True)
    async def wait() -> None:
        """Never finish."""
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    visit(page)
    tool = opened(page, "wait")
    run(tool)
    assert started.wait(PATIENCE)
    tool.get_by_role("button", name="Cancel").click()
    expect(tool.get_by_role("status").locator(".badge")).to_have_text("cancelled")
    expect(tool.get_by_role("button", name="Run")).to_be_focused()
    assert stopped.wait(PATIENCE)


def test_the_log_holds_an_agents_calls(visit, page, agent):
    visit(page)
    expect(row(page, "echo")).to_contain_text("registered")
    page.evaluate(REGISTER, {})
    agent.call("echo", {"text": "yes"})
    agent.call("echo", {"text": "no"})
    agent.start("theirs")
    calls = logged(page)
    expect(calls.locator(".name")).to_have_text(["theirs", "echo", "echo"])
    expect(calls.locator(".badge")).to_have_text(["activated", "failed", "ok"])
    calls.last.locator(".name").click()
    expect(calls.last.get_by_role("group")).to_have_text(['{"text":"yes"}', "yes"])
    expect(calls.last.locator(".gauge")).to_have_text("Result3 / 1,500")
    expect(calls.last.locator(".duration")).to_have_text(re.compile(r"^[\d,]+ ms$"))


def test_the_log_is_bounded_and_can_be_cleared(visit, page):
    visit(page)
    calls = logged(page)
    page.evaluate("async () => { for (let n = 1; n <= 105; n++) await pywebmcp.execute(`absent${n}`) }")
    expect(calls.first.locator(".name")).to_have_text("absent105")
    expect(calls).to_have_count(100)
    page.get_by_role("button", name="Clear").click()
    expect(calls).to_have_count(0)


def test_another_scripts_tool_runs_once_for_each_call(api_page):
    api_page.evaluate(REGISTER, {})
    tool = opened(api_page, "theirs")
    expect(run(tool, word="hello")).to_have_text("heard hello")
    expect(run(tool, word="throw")).to_contain_text("UnknownError")
    run(tool, word="hang")
    api_page.wait_for_function("runs.length === 3")
    tool.get_by_role("button", name="Cancel").click()
    expect(logged(api_page).locator(".badge")).to_have_text(["cancelled", "error", "ok"])
    assert api_page.evaluate("runs") == [{"word": "hello"}, {"word": "throw"}, {"word": "hang"}]


def test_another_scripts_tool_is_seen_to_leave_and_return(api_page):
    status = row(api_page, "theirs").locator(".status")
    api_page.evaluate(REGISTER, {})
    expect(status).to_have_text("registered ×1")
    api_page.evaluate("registration.abort()")
    expect(status).to_have_text("withdrawn ×1")
    api_page.evaluate(REGISTER, {})
    expect(status).to_have_text("registered ×2")
    expect(api_page.locator(".tool .name")).to_have_text(["echo", "order", "theirs"])


def test_a_declarative_form_is_listed_and_called(api_page):
    tool = opened(api_page, "order")
    expect(tool.locator("summary .badge")).to_have_text("form")
    tool.get_by_label("size").select_option(label="Large (l)")
    expect(run(tool)).to_have_text("one l")
    expect(run(opened(api_page, "echo"), text="ours")).to_have_text("ours")
    expect(logged(api_page).locator(".name")).to_have_text(["echo", "order"])


def test_a_frames_tool_is_told_apart_and_goes_with_its_frame(visit, page):
    visit(page, MOUNT + "<iframe srcdoc='<p>Inner'></iframe>")
    page.frames[1].evaluate(REGISTER, {"name": "echo"})
    expect(row(page, "echo").locator("summary .badge")).to_have_text(["python", "frame"])
    page.evaluate("document.querySelector('iframe').remove()")
    expect(row(page, "echo").locator(".status")).to_have_text(["registered ×1", "withdrawn ×1"])


@pytest.mark.parametrize("schema", [[1], {"type": "bogus"}, {"properties": {"a": None, "b": {"anyOf": 3, "enum": 1}}}])
def test_a_nonsense_schema_still_gives_a_form(visit, page, schema):
    visit(page)
    page.evaluate(REGISTER, {"inputSchema": schema})
    expect(run(opened(page, "theirs"))).to_have_text("heard undefined")


def test_it_shows_registration_and_mount_errors(visit, page):
    rival = f"<script>({REGISTER})({{name: 'echo'}})</script>"
    visit(page, rival + MOUNT + "<webmcp-tools toolset=absent></webmcp-tools>")
    expect(row(page, "echo").locator(".status")).to_have_text(["error", "registered ×1"])
    expect(row(page, "echo").first.locator(".brief")).to_contain_text("Duplicate tool name")
    expect(page.locator(".notices")).to_contain_text("Mount “absent”: ")


def test_with_no_api_it_says_how_to_get_one_and_still_runs_tools(visit, plain_page):
    token_only = "<script>for (const name of ['tools', 'rev']) box.firstChild.removeAttribute(name)</script>"
    visit(plain_page, f"<div id=box>{MOUNT}</div>{token_only}", inspector=False)
    assert plain_page.evaluate("pywebmcp.tools()") == []
    plain_page.evaluate("pywebmcp.inspect()")
    expect(panel(plain_page)).to_contain_text("--enable-features=WebMCP")
    tool = opened(plain_page, "echo")
    expect(tool.locator(".status")).to_have_text("offered")
    expect(run(tool, text="ab", times="2")).to_have_text("abab")


def test_it_names_an_insecure_context_as_the_cause(launch, serve, notes):
    address = serve(Site(notes, inspector="open").page(MOUNT).app)
    with launch(
        "--enable-features=WebMCP", "--host-resolver-rules=MAP app.test 127.0.0.1", "--no-proxy-server"
    ) as browser:
        page = browser.new_page()
        page.goto(address.replace("127.0.0.1", "app.test"))
        expect(panel(page)).to_contain_text("not a secure context")


def test_it_works_under_a_strict_policy_and_shows_markup_as_text(visit, page):
    policy = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; form-action 'none'; "
    policy += "require-trusted-types-for 'script'; trusted-types 'none'"
    markup = "<img src=x><b>bold</b>"
    visit(page, head="{{ webmcp_script(inline=False) }}", headers={"content-security-policy": policy})
    page.evaluate(REGISTER, {"title": markup, "description": markup})
    expect(row(page, "theirs").locator(".brief")).to_have_text(markup)
    expect(run(opened(page, "echo"), text=markup)).to_have_text(markup)
    expect(panel(page)).to_have_css("border-radius", "12px")
    expect(page.locator("img, b")).to_have_count(0)
    assert page.console == []


def test_it_fits_a_narrow_window_whatever_the_pages_styles(visit, page):
    page.set_viewport_size({"width": 320, "height": 560})
    styles = "* {font-size: 40px !important; letter-spacing: 9px} html > :not(body) {display: none !important}"
    visit(page, f"<style>{styles}</style>{MOUNT}")
    tool = opened(page, "echo")
    expect(run(tool, text="w" * 200)).to_have_css("letter-spacing", "normal")
    expect(panel(page)).to_have_css("font-size", "13px")
    expect(panel(page)).to_be_in_viewport(ratio=1)
    assert page.get_by_role("tabpanel").evaluate("(list) => list.scrollWidth === list.clientWidth")


@pytest.mark.parametrize(
    ("library", "link"),
    [
        ("htmx2/dist/htmx.js", '<a href="/next" hx-boost="true">Next</a>'),
        ("@hotwired/turbo/dist/turbo.es2017-umd.js", '<a href="/next">Next</a>'),
    ],
    ids=["htmx", "turbo"],
)
def test_it_survives_the_body_being_replaced(serve, notes, page, library, link):
    head = f'<script src="/npm/{library}"></script>{{{{ webmcp_script() }}}}'
    site = Site(notes, inspector="open").page(MOUNT + link, head=head).page("<h1>Arrived</h1>", "/next", head=head)
    page.goto(serve(site.app))
    tool = opened(page, "echo")
    tool.get_by_label("text").fill("kept")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("heading", name="Arrived")).to_be_visible()
    expect(tool.locator(".status")).to_have_text("withdrawn ×1")
    expect(tool.get_by_label("text")).to_have_value("kept")


def test_it_can_call_the_tools_of_a_modal_dialog(visit, page):
    visit(page, f"<dialog id=box>{MOUNT}</dialog>")
    expect(panel(page)).to_be_visible()
    page.evaluate("box.showModal()")
    tool = opened(page, "echo")
    expect(run(tool, text="inside")).to_have_text("inside")
    page.evaluate("box.remove()")
    expect(tool.locator(".status")).to_have_text("withdrawn ×1")
    expect(tool).to_be_visible()

"""What is particular to Python in the page. An interpreter is slow to start, so the tests share one."""

import re
import textwrap

import pytest
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from examples.pyodide_page.build import HERE
from pywebmcp import SetupError
from pywebmcp.pyodide import tool
from tests.conftest import watched_page
from tests.live.hosts.pyodide import STARTING, serving_page
from tests.support import ROOT, Agent, code, text, value

PRELUDE = """
import asyncio, gc, weakref
from pywebmcp import Caller, Confirm
from pywebmcp.pyodide import *
from pywebmcp._adapters.pyodide.api import _session

def new_box():
    return document.body.appendChild(document.createElement("div"))
"""


def python(page, source):
    return page.evaluate("(source) => pyodide.runPythonAsync(source)", textwrap.dedent(source))


@pytest.fixture(scope="module")
def example(browser):
    with serving_page((HERE / "app.py").read_text()) as address:
        for page in watched_page(browser):
            page.goto(address)
            expect(page.get_by_text("Items added by your agent: 0")).to_be_visible(timeout=STARTING)
            python(page, PRELUDE)
            yield page


@pytest.fixture
def page(example):
    yield example
    python(example, "for key in list(_session()._endings)[3:]: _session().end(key)\nclear_list()")
    Agent(example).expect("add_item")


def test_outside_a_page_it_says_what_it_needs():
    with pytest.raises(SetupError, match="needs Pyodide"):
        tool(lambda: None, name="nothing", description="Do nothing.")


def test_the_example(page, agent):
    agent.expect("add_item")
    page.get_by_label("Item").fill("Tent")
    page.get_by_role("button", name="Add").click()
    agent.expect("add_item", "clear_list")
    assert value(agent.call("add_item", {"name": "Map"})) == ["Tent", "Map"]
    expect(page.get_by_role("listitem")).to_have_text(["Tent", "Map"])
    expect(page.get_by_text("Items added by your agent: 1")).to_be_visible()


def test_the_guide_and_a_scope_that_its_own_tool_ends(page, agent):
    guide = "\n".join(re.findall(r"^```py\n(.*?)^```", (ROOT / "docs/pyodide.md").read_text(), re.S | re.M))
    python(
        page, f"guide = {{}}; exec({guide!r}, guide); asking = asyncio.ensure_future(guide['ask_for_destination']()); 0"
    )
    agent.expect("add_item", "choose_destination")
    assert not agent.call("choose_destination", {"city": "Oslo"}).get("isError")
    assert python(page, "await asking") == "Oslo"
    agent.expect("add_item")
    assert "Rope" in python(page, "str(await guide['pack']('Rope'))")
    agent.expect("add_item", "count_items")
    python(page, "guide['items'].clear(); refresh()")
    agent.expect("add_item")
    python(page, "tool(add_item.__wrapped__); 0")


def test_tools_follow_their_element(page, agent):
    python(
        page,
        """
        box = document.createElement("div")
        with inside(box):
            tool(lambda: "old", name="shown", description="Answer.")
            tool(lambda: "new", name="shown", description="Answer.")
            kept = tool(lambda: 1, name="kept", description="Answer.", while_hidden=True)
        """,
    )
    python(page, "document.body.append(box)")
    agent.expect("add_item", "shown", "kept")
    python(page, "new_box().append(box)")
    assert text(agent.call("shown")) == "new"
    python(page, "box.hidden = True")
    agent.expect("add_item", "kept")
    python(page, "box.remove()")
    agent.expect("add_item")
    assert python(page, "kept.group.token in _session().groups") is False


def test_a_page_wide_tool_outlives_its_block_and_sees_local_types(page, agent):
    python(
        page,
        """
        def draw():
            Size = int
            with scope():
                @tool(page_wide=True, description="Double.")
                def double(size: "Size"):
                    return size * 2

                from pywebmcp import Toolset
                from pywebmcp.pyodide import mount

                shelf = Toolset("shelf")
                shelf.tool(lambda: "Found.", name="find", description="Find.")
                mount(shelf, page_wide=True)

        draw()
        """,
    )
    agent.expect("add_item", "double", "find")
    assert value(agent.call("double", {"size": 4})) == 8


def test_it_lists_calls_and_cancels_the_documents_tools(page, agent):
    python(
        page,
        """
        began, ended, listed = asyncio.Event(), asyncio.Event(), asyncio.Event()
        found = registered_tools(on_change=lambda: "stall" in [each.name for each in found.tools] and listed.set())
        await found.refresh()

        @tool(description="Wait.", read_only=True)
        async def stall() -> None:
            began.set()
            try:
                await asyncio.Event().wait()
            finally:
                ended.set()

        await asyncio.wait_for(listed.wait(), 20)
        calling = asyncio.ensure_future(found.execute("stall"))
        await asyncio.wait_for(began.wait(), 20)
        calling.cancel()
        await asyncio.wait_for(ended.wait(), 20)
        """,
    )
    assert python(page, "' '.join(each.name for each in found.tools)") == "add_item stall"
    assert python(page, "calling.cancelled() and stall.state.execution_count == 0") is True


def test_another_origins_tools_are_listed_only_when_named(page, serve):
    ours = page.evaluate("location.origin")
    partner = serve(
        HTMLResponse(f"""<script>document.modelContext.registerTool(
            {{name: "quote", description: "Quote.", execute: ({{of}}) => ({{price: of.length}})}}, {{exposedTo: ["{ours}"]}}
        ).then(() => parent.postMessage("ready", "*"))</script>"""),
        lifespan="off",
    )
    page.evaluate(
        """(src) => new Promise((resolve) => {
            addEventListener("message", () => resolve(), {once: true});
            document.body.append(Object.assign(document.createElement("iframe"), {src, allow: "tools"}));
        })""",
        partner,
    )
    names = "' '.join(each.name for each in found.tools)"
    assert python(page, f"found = registered_tools(); await found.refresh(); {names}") == "add_item"
    assert python(page, f"await found.refresh(from_origins=[{partner!r}]); {names}") == "add_item quote"
    assert python(page, "(await found.execute(found.tools[1], {'of': 'tent'}))['price']") == 4
    page.evaluate("document.querySelector('iframe').remove()")


def test_a_sync_handler_is_told_that_it_cannot_wait(page):
    python(page, "async def later() -> int: return 4\nlater = tool(later, description='Answer.')")
    assert python(page, "await later.aexecute()") == 4
    with pytest.raises(Exception, match="aexecute"):
        page.evaluate("pyodide.runPython('later.execute()')")


def test_a_second_person_approves_with_no_threads(page, agent):
    python(
        page,
        """
        results, manager = [], Caller("8", roles={"manager"})
        with override(on_result=results.append):
            @tool(description="Refund.", confirm=Confirm("Refund?", by=lambda caller: "manager" in caller.roles))
            def refund() -> str:
                return "Refunded."
        """,
    )
    agent.expect("add_item", "refund")
    assert code(agent.call("refund")) == "approval_required"
    python(page, "[request] = await approvals.apending(manager); approvals.approve(request.id, by=manager)")
    assert text(agent.call("refund")) == "Refunded."
    assert value(agent.call("add_item", {"name": "Map"})) == ["Map"]
    assert python(page, "len(results)") == 2


def test_nothing_is_left_after_500_mounts_and_removals(page, agent):
    counts = "str([len(each) for each in (s.groups, s.tasks, s.watchers, s._endings, s._closures, s._listeners)])"
    before = python(page, f"s = _session(); {counts}")
    python(
        page,
        """
        closures = weakref.WeakSet()

        def declare(number):
            def passing() -> int:
                return number
            closures.add(passing)
            tool(passing, name=f"passing_{number}", description="Answer.")
            on_change(passing)

        boxes = [new_box() for _ in range(25)]
        for number in range(250):
            with scope():
                declare(number)
            with inside(boxes[number % 25]):
                declare(number)
        """,
    )
    agent.expect("add_item", *(f"passing_{number}" for number in range(250)))
    python(page, "while boxes: boxes.pop().remove()")
    agent.expect("add_item")
    assert python(page, "gc.collect(); len(closures)") == 0
    assert python(page, counts) == before
    assert page.locator("webmcp-tools").count() == 2

"""What is particular to NiceGUI."""

import time

import pytest

from tests.live.hosts.nicegui import drop_connection, serving
from tests.live.test_contract import press, shows, watch_registrations
from tests.support import NODE_MODULES, PATIENCE, Agent, text, value


@pytest.fixture(scope="module")
def address():
    with serving("tests.live.apps.nicegui_parts") as address:
        yield address


def expect_left(page, address, **wanted):
    deadline = time.monotonic() + PATIENCE
    while (left := page.request.get(f"{address}/left").json()) != wanted:
        assert time.monotonic() < deadline, left


def test_tools_follow_dialogs_tabs_visibility_and_sub_pages(address, page, agent):
    page.goto(f"{address}/containers", timeout=60_000)
    always = ("behind_dialog", "everywhere")
    agent.expect(*always, "one", "home")
    page.get_by_role("tab", name="two").click()
    page.get_by_role("checkbox").click()
    page.get_by_role("link", name="Other").click()
    agent.expect(*always, "two", "in_card", "other")

    for _ in range(2):
        press(page, "Open")
        agent.expect(*always, "two", "in_card", "other", "in_dialog")
        assert agent.tools()["in_dialog"]["description"] == "Shown is True."
        press(page, "Close")
        agent.expect(*always, "two", "in_card", "other")

    page.get_by_role("tab", name="one").click()
    page.get_by_role("checkbox").click()
    page.get_by_role("link", name="Home").click()
    press(page, "Delete dialog")
    agent.expect("everywhere", "one", "home")
    assert text(agent.call("everywhere")).startswith("everywhere for")


def test_tools_run_inside_their_tab_and_their_override(address, page, agent):
    page.goto(f"{address}/context?as=ada", timeout=60_000)
    agent.expect("write", "who", "redraw")
    note = '"😀' * 120_000  # Once escaped, more than NiceGUI's socket takes at a time.
    assert value(agent.call("write", {"note": note})) == len(note)
    shows(page, "Kept")
    assert text(agent.call("read")) == note[-4:]

    watch_registrations(page)
    agent.call("redraw")
    assert text(agent.call("who")) == "who for ada"
    assert page.evaluate("window.changes") == 0
    press(page, "Unmount")
    agent.expect("write", "read", "redraw")

    drop_connection(page)
    assert agent.call("read")["isError"] is True
    page.evaluate("socket.io.opts.query.next_message_id = nextMessageId")  # As NiceGUI does when it reconnects.
    page.evaluate("new Promise((resolve) => socket.once('connect', resolve).connect())")
    assert text(agent.call("read")) == note[-4:]


@pytest.mark.parametrize("api", ["built in", "a late polyfill that takes text"])
def test_python_lists_and_calls_the_pages_tools(address, request, api):
    page = request.getfixturevalue("page" if api == "built in" else "plain_page")
    page.goto(f"{address}/consuming", timeout=60_000)
    if api != "built in":
        press(page, "Run")
        shows(page, 'This page may call no tools named "greet".')
        page.add_script_tag(path=NODE_MODULES / "@mcp-b/webmcp-polyfill/dist/index.iife.js")
    shows(page, "Listed: ['greet']")
    press(page, "Run")
    shows(page, "greet for ada")
    press(page, "Unmount")
    shows(page, "Listed: []")
    press(page, "Run")
    shows(page, 'This page may call no tools named "greet".')


def test_removed_tools_and_closed_tabs_leave_nothing(address, page, agent):
    page.goto(f"{address}/churn", timeout=60_000)
    agent.expect("fill", "stall")
    for _ in range(20):
        agent.call("fill", {"count": 25})
        assert len(agent.names()) == 27
        agent.call("fill", {"count": 0})
    agent.expect("fill", "stall")
    assert page.locator("webmcp-tools").count() == 2
    expect_left(page, address, closures=0, tasks=1, sessions=1)

    for _ in range(3):
        with page.context.new_page() as tab:
            other = Agent(tab)
            tab.goto(f"{address}/churn")
            other.expect("fill", "stall")
            other.start("stall")
            other.call("fill", {"count": 2})
    page.goto("about:blank")
    expect_left(page, address, closures=0, tasks=0, sessions=0)

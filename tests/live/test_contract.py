"""What every live host must do, in real Chromium. Opening a session is slow, so each test checks several things."""

import json

from playwright.sync_api import expect

from tests.support import Agent, code, failure, text, value

MAIN = ("add", "total", "wipe", "stall", "shelf_name", "refund", "be_manager")
PANEL = ("is_newest", "close_panel")


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def shows(page, line):
    expect(page.get_by_text(line, exact=True)).to_be_visible()


def watch_registrations(page):
    page.evaluate("document.modelContext.addEventListener('toolchange', () => window.changes++); window.changes = 0")


def test_tools_follow_their_components_and_the_state(visit, page, agent):
    visit(page)
    agent.expect(*MAIN, *PANEL)
    shows(page, "Registered: True and True")
    assert text(agent.call("shelf_name")) == "top"

    watch_registrations(page)
    assert value(agent.call("add", {"amount": 2})) == 2
    shows(page, "Count: 2")
    press(page, "Add one")
    shows(page, "Count: 3")
    assert value(agent.call("total")) == 3
    assert value(agent.call("is_newest")) is True
    assert page.evaluate("window.changes") == 0

    assert code(agent.call("add", {"amount": "many"})) == "invalid_arguments"
    assert failure(agent.call("add", {"amount": -1}))[1] == "Only upwards."
    shows(page, "Runs: 1 last 2 error Only upwards.")
    press(page, "Reset")
    shows(page, "Runs: 0 last None error None")

    assert text(agent.call("close_panel")) == "Closed."
    agent.expect(*MAIN)
    press(page, "Toggle panel")
    agent.expect(*MAIN, *PANEL)
    assert value(agent.call("is_newest")) is True

    press(page, "Toggle lock")
    agent.expect(*MAIN[1:], *PANEL)
    press(page, "Run add")
    shows(page, "Note: gave 8")
    shows(page, "Runs: 1 last 8 error None")
    press(page, "Run guarded")
    shows(page, "Note: refused 2")
    assert value(agent.call("total")) == 8


def test_every_call_runs_once_and_only_when_it_should(visit, page, agent):
    visit(page)
    agent.expect(*MAIN, *PANEL)
    page.evaluate(
        """async () => {
            const add = (await document.modelContext.getTools()).find((tool) => tool.name === "add");
            window.burst = Promise.all(Array.from({length: 10}, () => document.modelContext.executeTool(add, {amount: 100})));
        }"""
    )
    press(page, "Add one")
    totals = [value(json.loads(each)) for each in page.evaluate("window.burst")]
    assert sorted(each // 100 for each in totals) == list(range(1, 11))
    shows(page, "Count: 1001")

    agent.start("wipe")
    press(page, "Decline")
    assert code(agent.finish()) == "declined"
    assert value(agent.call("total")) == 1001
    agent.start("wipe")
    press(page, "Approve")
    assert text(agent.finish()) == "Wiped."
    shows(page, "Count: 0")

    assert code(agent.call("refund")) == "approval_required"
    text(agent.call("be_manager"))
    assert value(agent.call("refund")) == ["refund"]

    agent.start("stall")
    agent.cancel()
    assert value(agent.call("add")) == 1
    assert value(agent.call("total", {"of": "stalls"})) <= 1


def test_sessions_are_apart_and_a_lost_one_settles_its_calls(host, visit, page, agent):
    visit(page)
    agent.expect(*MAIN, *PANEL)
    assert value(agent.call("add", {"amount": 7})) == 7
    assert text(agent.call("close_panel")) == "Closed."
    with page.context.browser.new_context() as elsewhere:
        other = Agent(elsewhere.new_page())
        visit(other.page)
        other.expect(*MAIN, *PANEL)
        assert value(other.call("add")) == 1
    assert value(agent.call("total")) == 7
    agent.expect(*MAIN)

    if hasattr(host, "drop_connection"):
        agent.start("stall")
        host.drop_connection(page)
        assert agent.finish()["isError"] is True


def test_execute_needs_no_browser_api(visit, plain_page):
    visit(plain_page)
    press(plain_page, "Run add")
    shows(plain_page, "Note: gave 5")
    shows(plain_page, "Registered: False and False")

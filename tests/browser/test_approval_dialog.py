import pytest
from playwright.sync_api import expect

from pywebmcp import Bound, Toolset
from tests.browser.site import Site
from tests.support import code, text

MOUNT = "<main>{{ webmcp_tools('notes', folder=3) }}</main>"
FORM = (
    "<form {{ webmcp_form('notes', 'delete', folder=3, autosubmit=True) }}><input name=title><button>Go</button></form>"
)


@pytest.fixture
def ran():
    return []


@pytest.fixture
def site(ran):
    notes = Toolset("notes")

    @notes.tool(confirm="Delete {title}?", title="Delete a note")
    def delete(folder: Bound[int], title: str):
        """Delete a note."""
        ran.append(title)

    policy = {"content-security-policy": "script-src 'self'; style-src 'none'; require-trusted-types-for 'script'"}
    head = "{{ webmcp_script(inline=False) }}"
    return Site(notes).page(MOUNT, head=head, headers=policy).page(FORM, "/form")


@pytest.fixture
def dialog(serve, page, agent, site):
    page.goto(serve(site.app))
    agent.expect("delete")
    return page.get_by_role("alertdialog")


def test_the_call_waits_for_the_person(page, agent, dialog, ran):
    assert agent.tools()["delete"]["annotations"]["consequentialHint"]
    agent.start("delete", {"title": "<b>Milk</b>"})
    expect(dialog).to_have_accessible_name("Delete <b>Milk</b>?")
    expect(dialog).to_have_accessible_description("folder 3 title <b>Milk</b>")
    expect(page.get_by_role("button", name="Decline")).to_be_focused()
    assert ran == []
    page.get_by_role("button", name="Approve").click()
    assert (text(agent.finish()), ran, dialog.count(), page.console) == ("", ["<b>Milk</b>"], 0, [])


@pytest.mark.parametrize("key", ["Escape", "Enter"])
def test_escape_and_a_stray_key_decline(page, agent, dialog, ran, key):
    agent.start("delete", {"title": "Milk"})
    expect(dialog).to_be_visible()
    page.keyboard.press(key)
    assert (code(agent.finish()), ran) == ("declined", [])


def test_cancelling_closes_the_dialog_and_runs_nothing(page, agent, dialog, ran):
    agent.start("delete", {"title": "Milk"})
    expect(dialog).to_be_visible()
    with page.expect_response("**/call") as freed:
        agent.cancel()
    expect(dialog).to_have_count(0)
    assert (freed.value.json()["code"], ran) == ("declined", [])


def test_leaving_that_part_of_the_page_runs_nothing(page, agent, dialog, ran):
    agent.start("delete", {"title": "Milk"})
    expect(dialog).to_be_visible()
    page.evaluate("document.querySelector('main').remove()")
    page.get_by_role("button", name="Approve").click()
    assert (code(agent.finish()), ran) == ("stale", [])


def test_calls_are_asked_about_one_at_a_time(page, dialog, ran):
    page.evaluate("window.both = Promise.all(['a', 'b'].map((title) => pywebmcp.execute('delete', {title}))); 0")
    first = dialog.get_by_role("heading").inner_text()
    page.get_by_role("button", name="Decline").click()
    expect(dialog.get_by_role("heading")).not_to_have_text(first)
    page.get_by_role("button", name="Approve").click()
    page.evaluate("both")
    assert ran == ["b" if first == "Delete a?" else "a"]


@pytest.mark.parametrize(
    ("confirm", "expected"),
    [
        ("(request) => request.text === 'Delete Milk?' && !request.id", None),
        ("() => 'yes'", "declined"),
        ("() => Promise.reject(new Error('Broken.'))", "declined"),
        ("false", "approval_required"),
    ],
)
def test_the_app_can_supply_its_own_dialog_or_none(page, agent, dialog, ran, confirm, expected):
    page.evaluate(f"pywebmcp.configure({{confirm: {confirm}}})")
    result = agent.call("delete", {"title": "Milk"})
    assert (result.get("structuredContent", {}).get("code"), bool(ran)) == (expected, expected is None)


def test_a_form_for_such_a_tool_asks_too(serve, page, agent, site, ran):
    page.goto(serve(site.app) + "/form")
    agent.expect("delete")
    agent.start("delete", {"title": "Milk"})
    with page.expect_navigation():
        page.get_by_role("button", name="Approve").click()
    assert ran == ["Milk"]


def test_so_does_one_in_a_browser_with_no_api(serve, plain_page, site, ran):
    page, address = plain_page, serve(site.app) + "/form"
    for answer in ("Decline", "Approve"):
        page.goto(address)
        page.fill("input", answer)
        page.click("button")
        expect(page.locator("body")).to_contain_text(f"Delete {answer}?")
        with page.expect_navigation():
            page.get_by_role("button", name=answer).click()
    assert (ran, page.url) == (["Approve"], address)

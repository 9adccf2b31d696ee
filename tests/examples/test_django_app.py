import pytest
from playwright.sync_api import expect

from tests.support import code, failure, text


@pytest.fixture
def sign_in(start_example, page):
    def sign_in(username):
        page.goto(start_example("django_app", "0"))
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill("example")
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("tbody tr")).to_have_count(50)

    return sign_in


def test_fifty_rows_share_one_tool(sign_in, page, agent):
    sign_in("manager")
    agent.expect("add_item", "restock")
    expect(page.locator("webmcp-tools")).to_have_count(1)
    assert text(agent.call("restock", {"item_id": 50, "amount": 5})) == "Bolt M8 x 55: 445 in stock."
    expect(page.locator("#item-50 td")).to_have_text(["Bolt M8 x 55", "445"])
    assert code(agent.call("restock", {"item_id": 51, "amount": 5})) == "invalid_arguments"
    assert page.console == []


def test_a_clerk_cannot_restock_but_submits_the_form_that_the_agent_fills(sign_in, page, agent):
    def add_item(name):
        agent.start("add_item", {"name": name, "quantity": 3})
        expect(page.locator("[data-webmcp-state=agent-active]")).to_be_visible()
        page.get_by_role("button", name="Add", exact=True).click()
        return agent.finish()

    sign_in("clerk")
    agent.expect("add_item")
    reason, message = failure(add_item("Bolt M3 x 10"))
    assert reason == "invalid_arguments"
    assert "already exists" in message
    expect(page.locator(".errorlist")).to_contain_text("already exists")

    agent.expect("add_item")
    assert "Added Washer M4." in text(add_item("Washer M4"))
    expect(page.locator("#item-51 td")).to_have_text(["Washer M4", "3"])

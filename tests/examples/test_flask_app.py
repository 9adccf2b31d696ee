import pytest
from playwright.sync_api import expect

from tests.support import failure, text, value

TOOLS = ("add_project", "log_hours", "total_hours")


@pytest.fixture
def address(start_example):
    return start_example("flask_app", "--port", "0")


def sign_in(page, address):
    page.goto(address)
    page.get_by_label("Username").fill("demo")
    page.get_by_label("Password").fill("example")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("td")).to_have_text(["Website", "0"])


def test_the_agent_adds_a_project_and_logs_time_on_it(address, page, agent):
    sign_in(page, address)
    agent.expect(*TOOLS)
    reason, message = failure(agent.call("add_project", {"name": "Website"}))
    assert reason == "invalid_arguments"
    assert "already have a project" in message
    expect(page.locator(".errorlist")).to_contain_text("already have a project")

    agent.expect(*TOOLS)
    assert "Added Manual." in text(agent.call("add_project", {"name": "Manual"}))
    expect(page.locator(".message")).to_have_text("Added Manual.")

    agent.expect(*TOOLS)
    assert text(agent.call("log_hours", {"project": "Manual", "hours": 1.5})) == "Logged 1.5 h on Manual."
    expect(page.locator("td")).to_have_text(["Website", "0", "Manual", "1.5"])

    agent.expect(*TOOLS)
    assert value(agent.call("total_hours")) == {"Website": 0, "Manual": 1.5}

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Username")).to_be_visible()
    assert agent.names() == []


def test_a_person_logs_time_with_no_webmcp(address, plain_page):
    sign_in(plain_page, address)
    plain_page.get_by_label("Hours").fill("2")
    plain_page.get_by_role("button", name="Log", exact=True).click()
    expect(plain_page.locator(".message")).to_have_text("Logged 2 h on Website.")
    expect(plain_page.locator("td")).to_have_text(["Website", "2"])

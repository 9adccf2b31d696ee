"""The Vue and React examples behave alike."""

import pytest
from playwright.sync_api import expect

from tests.support import failure, text


@pytest.fixture(params=["vue", "react"])
def address(request, start_example):
    return f"{start_example(request.param, '--port', '0')}/{request.param}/"


def test_tools_follow_the_component(address, page, agent):
    page.goto(address)
    agent.expect("add_to_cart")
    assert text(agent.call("add_to_cart", {"quantity": 2})) == "Kettle: 2 in the cart."
    expect(page.locator("dd")).to_have_text(["Offered to the agent", "1", "Kettle: 2 in the cart."])
    _, message = failure(agent.call("add_to_cart", {"quantity": 0}))
    expect(page.locator("dd").last).to_have_text(message)

    page.evaluate("void (window.changed = new Promise((done) => (document.modelContext.ontoolchange = done)))")
    page.get_by_label("Product").select_option(label="Teapot")
    page.evaluate("window.changed.then(() => {})")
    agent.expect("add_to_cart")
    assert agent.tools()["add_to_cart"]["description"] == "Add the Teapot to the cart."
    assert text(agent.call("add_to_cart")) == "Teapot: 1 in the cart."

    page.get_by_label("Product").select_option(label="None")
    agent.expect()
    assert page.console == []


def test_the_button_works_with_no_webmcp(address, plain_page):
    plain_page.goto(address)
    plain_page.get_by_role("button", name="Add to cart").click()
    expect(plain_page.locator("dd")).to_have_text(["Not offered", "1", "Kettle: 1 in the cart."])

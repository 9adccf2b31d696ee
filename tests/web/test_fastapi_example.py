from playwright.sync_api import expect
from starlette.testclient import TestClient

from examples.fastapi_app.app import app
from pywebmcp.testing import FakePage
from tests.support import failure, text, value


def test_an_agent_keeps_the_reading_list_in_a_browser(serve, page, agent):
    page.goto(serve(app))
    agent.expect("add_book", "finish_books", "list_books")
    book = value(agent.call("add_book", {"title": "Emma"}))
    assert failure(agent.call("finish_books", {"book_ids": [book["id"], 0]})) == ("failed", "There is no book 0.")
    assert value(agent.call("list_books")) == [book]
    assert text(agent.call("finish_books", {"book_ids": [book["id"]]})) == ""
    expect(page.locator("li")).to_have_text("Emma ✓")
    with TestClient(app) as other_reader:
        assert value(FakePage(client=other_reader).open("/").call("list_books")) == []

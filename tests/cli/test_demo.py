import httpx
import pytest
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from tests.support import code, failure, text, value

ALWAYS = ("add_note", "delete_note", "search_notes")
SEEDED = ["Groceries", "Weekend hike", "Bike repairs"]


@pytest.fixture
def demo(start):
    return start("demo")


@pytest.fixture
def editing(demo, page, agent):
    """The textarea of note 3's editor."""
    page.goto(demo.url + "/notes/3")
    agent.expect(*ALWAYS, "save_note")
    return page.get_by_label("Note text")


def titles(page):
    return page.locator("#notes h3").all_inner_texts()


def choices(agent):
    listed = agent.tools()["delete_note"]["inputSchema"]["properties"]["note_id"]["anyOf"]
    return {each["const"]: each["title"] for each in listed}


def test_each_agent_action_shows_at_once(demo, page, agent):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    response = page.goto(demo.url)
    agent.expect(*ALWAYS)

    assert value(agent.call("add_note", {"text": "<b>Tea</b>\nGreen"})) == {"id": 4, "text": "<b>Tea</b>\nGreen"}
    assert titles(page) == ["<b>Tea</b>", *SEEDED]
    assert choices(agent) == {4: "<b>Tea</b>", 3: "Groceries", 2: "Weekend hike", 1: "Bike repairs"}

    assert [note["id"] for note in value(agent.call("search_notes", {"query": "MILK basil"}))] == [3]
    assert titles(page) == ["Groceries"]

    assert text(agent.call("delete_note", {"note_id": 4})) == "Deleted note 4."
    assert titles(page) == SEEDED
    assert code(agent.call("delete_note", {"note_id": 4})) == "invalid_arguments"
    assert page.locator("#activity code").all_inner_texts() == ["delete_note", "search_notes", "add_note"]

    assert "default-src 'self'" in response.headers["content-security-policy"]
    assert page.console == []  # Where a breach of that policy would show.
    assert all(url.startswith(demo.url) for url in requested)


def test_delete_is_withdrawn_with_the_last_note(demo, page, agent):
    page.goto(demo.url)
    agent.expect(*ALWAYS)
    for note_id in choices(agent):
        text(agent.call("delete_note", {"note_id": note_id}))
    assert agent.names() == ["add_note", "search_notes"]


def test_save_takes_what_the_person_typed(editing, page, agent):
    assert list(agent.tools()["save_note"]["inputSchema"]["properties"]) == ["text"]
    editing.fill("Market\nPears")
    assert value(agent.call("save_note")) == {"id": 3, "text": "Market\nPears"}
    assert titles(page)[0] == "Market"
    page.get_by_role("link", name="Close").click()
    page.wait_for_url("**/")
    agent.expect(*ALWAYS)


def test_new_text_reaches_the_editor(editing, page, agent):
    for new in ("Market\n</textarea> & pears", "Shop"):
        assert value(agent.call("save_note", {"text": new}))["text"] == new
        assert editing.input_value() == new


def test_no_action_wipes_what_the_person_is_typing(editing, page, agent):
    fields = [page.get_by_label("New note"), page.get_by_label("Search notes"), editing]
    for field in fields:
        field.fill("half a thou")
    text(agent.call("add_note", {"text": "Tea"}))
    text(agent.call("search_notes", {"query": "tea"}))
    text(agent.call("delete_note", {"note_id": 1}))
    assert "unsaved typing" in failure(agent.call("save_note", {"text": "Other"}))[1]
    text(agent.call("save_note"))
    assert [field.input_value() for field in fields] == ["half a thou"] * 3
    expect(editing).to_be_focused()


def test_deleting_the_open_note_closes_its_editor(editing, demo, page, agent):
    text(agent.call("delete_note", {"note_id": 3}))
    assert editing.count() == 0
    assert agent.names() == list(ALWAYS)
    page.reload()
    assert page.url == demo.url + "/"


def test_a_note_saved_by_hand_is_not_mistaken_for_unsaved_typing(editing, demo, page, agent):
    editing.fill("Two\nlines\n")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_label("Edit Two").click()
    page.wait_for_url("**/notes/3")
    agent.expect(*ALWAYS, "save_note")
    assert value(agent.call("save_note", {"text": "One"}))["text"] == "One"


def test_a_person_needs_no_script(demo, plain_browser):
    with plain_browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        shown = expect(page.locator("#notes h3"))
        page.goto(demo.url)
        page.get_by_label("New note").fill("Tea")
        page.get_by_role("button", name="Add").click()
        page.get_by_label("Edit Tea").click()
        page.get_by_label("Note text").fill("Café\nau lait")
        page.get_by_role("button", name="Save").click()
        shown.to_have_text(["Café", *SEEDED])
        page.get_by_label("Search notes").fill("CAFÉ")
        page.get_by_role("button", name="Search").click()
        shown.to_have_text(["Café"])
        page.get_by_label("Delete Café").click()
        shown.to_have_text(SEEDED)


def test_a_form_on_another_site_is_refused(demo, serve, page):
    other = serve(
        HTMLResponse(f'<form method=post action="{demo.url}/notes/3/delete"><button>Go</button></form>'), lifespan="off"
    )
    page.goto(other)
    with page.expect_response("**/delete") as posted:
        page.get_by_role("button").click()
    assert posted.value.status == 403
    assert "Groceries" in httpx.get(demo.url).text


def test_bad_requests_change_nothing(demo):
    with httpx.Client(base_url=demo.url) as client:
        before = client.get("/").text
        for path in ("/notes", "/notes/3"):
            assert client.post(path, data={"text": "x"}, headers={"origin": "null"}).status_code == 403
            for wrong in (" \r\n", "x" * 1001):
                assert client.post(path, data={"text": wrong}).status_code == 422
        assert client.get("/").text.partition("<webmcp-tools")[0] == before.partition("<webmcp-tools")[0]


def test_other_hosts_are_refused(demo):
    for path in ("/", "/webmcp/runtime.js"):
        assert httpx.get(demo.url + path, headers={"host": "notes.example"}).status_code == 400
        assert httpx.get(demo.url + path, headers={"host": f"localhost:{demo.port}"}).status_code == 200


def test_ctrl_c_stops_it_quietly(demo):
    assert httpx.get(demo.url).status_code == 200
    assert demo.interrupt() == (0, "")

import httpx
import pytest
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from tests.support import Agent, code, failure, text, value

ALWAYS = ("add_note", "delete_note", "search_notes")
SEEDED = ["Groceries", "Weekend hike", "Bike repairs"]
WORK = ["Planning meeting", "Release checklist"]


@pytest.fixture
def demo(start):
    return start("demo")


@pytest.fixture
def editing(demo, page, agent):
    """The textarea of note 3's editor."""
    page.goto(demo.url + "/notes/3")
    agent.expect(*ALWAYS, "save_note")
    return page.get_by_label("Note text")


@pytest.fixture
def other_tab(demo, page, agent):
    """A second tab of the same browser, opened once the first listens for notices."""
    with page.expect_response(lambda response: "text/event-stream" in response.headers.get("content-type", "")):
        page.goto(demo.url + "/notes/3")
    agent.expect(*ALWAYS, "save_note")
    tab = page.context.new_page()
    tab.goto(demo.url)
    return tab


def choose(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("button", name=name, exact=True)).to_have_attribute("aria-pressed", "true")
    page.wait_for_load_state()


def delete(agent, note_id, answer="Approve"):
    agent.start("delete_note", {"note_id": note_id})
    agent.page.get_by_role("alertdialog").get_by_role("button", name=answer).click()
    return agent.finish()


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

    assert text(delete(agent, 4)) == "Deleted note 4."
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
        text(delete(agent, note_id))
    assert agent.names() == ["add_note", "search_notes"]


def test_a_delete_waits_for_the_person(demo, page, agent):
    page.goto(demo.url)
    agent.expect(*ALWAYS)
    agent.start("delete_note", {"note_id": 3})
    expect(page.get_by_role("alertdialog", name="Delete “Groceries”?")).to_be_visible()
    page.get_by_role("button", name="Decline").click()
    assert code(agent.finish()) == "declined"
    assert "Groceries" in httpx.get(demo.url).text
    assert text(delete(agent, 3)) == "Deleted note 3."
    assert titles(page) == SEEDED[1:]


def test_notes_belong_to_a_workspace_and_roles_to_a_person_in_it(demo, page, agent):
    page.goto(demo.url)
    choose(page, "Person B")
    agent.expect("search_notes")
    assert titles(page) == SEEDED
    assert page.locator("main").get_by_role("button").all_inner_texts()[6:] == []  # Only the switcher's are left.

    choose(page, "Work")
    agent.expect(*ALWAYS)
    assert list(choices(agent).values()) == WORK
    assert value(agent.call("search_notes", {"query": "milk"})) == []
    assert code(agent.call("delete_note", {"note_id": 3})) == "invalid_arguments"
    text(agent.call("add_note", {"text": "Budget"}))
    assert titles(page) == ["Budget", *WORK]

    choose(page, "Home")
    assert titles(page) == SEEDED
    assert "Budget" not in page.content()


@pytest.mark.parametrize("choice", ["Person B", "Work"])
def test_a_switch_makes_the_old_tab_stale(other_tab, page, agent, choice):
    choose(other_tab, choice)
    # By name, since the tab may have noticed already and withdrawn the tool.
    assert code(page.evaluate("pywebmcp.execute('add_note', {text: 'Misplaced'})")) == "stale"
    agent.expect()

    page.get_by_label("Note text").fill("Misplaced")
    with page.expect_response(lambda response: response.request.is_navigation_request()) as posted:
        page.get_by_role("button", name="Save").click()
    assert posted.value.status == 409
    other_tab.reload()
    assert "Misplaced" not in other_tab.content()


def test_a_role_change_reaches_the_other_tab_with_no_reload(other_tab, page, agent):
    page.get_by_label("Note text").fill("half a thou")
    choose(other_tab, "Viewer")
    agent.expect("search_notes")
    Agent(other_tab).expect("search_notes")
    choose(other_tab, "Editor")
    agent.expect(*ALWAYS, "save_note")
    assert value(agent.call("save_note"))["text"] == "half a thou"
    assert page.console == []


def test_a_viewers_forms_are_refused(demo):
    with httpx.Client(base_url=demo.url, cookies={"person": "b"}) as client:
        for path in ("/notes", "/notes/3", "/notes/3/delete"):
            assert client.post(path, data={"text": "Changed"}).status_code == 403
        assert client.get("/notes/3").headers["location"] == "/"
        assert "Groceries" in client.get("/").text
        assert "Changed" not in client.get("/").text


def test_unknown_cookies_give_a_first_visit(demo):
    strange = httpx.get(demo.url, cookies={"person": "z", "workspace": "moon"})
    assert strange.text.partition("<webmcp-tools")[0] == httpx.get(demo.url).text.partition("<webmcp-tools")[0]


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
    text(delete(agent, 1))
    assert "unsaved typing" in failure(agent.call("save_note", {"text": "Other"}))[1]
    text(agent.call("save_note"))
    assert [field.input_value() for field in fields] == ["half a thou"] * 3
    expect(editing).to_be_focused()


def test_deleting_the_open_note_closes_its_editor(editing, demo, page, agent):
    text(delete(agent, 3))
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
        page.get_by_role("button", name="Keep it").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        shown.to_have_text(["Café"])
        page.get_by_label("Delete Café").click()
        page.get_by_role("button", name="Delete it").click()
        shown.to_have_text(SEEDED)
        choose(page, "Work")
        shown.to_have_text(WORK)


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
        for path in ("/person", "/workspace", "/role"):
            assert client.post(path, data={"choice": "admin"}).status_code == 422
        assert client.post("/role?as=b.home", data={"choice": "viewer"}).status_code == 409
        assert client.get("/").text.partition("<webmcp-tools")[0] == before.partition("<webmcp-tools")[0]


def test_other_hosts_are_refused(demo):
    for path in ("/", "/webmcp/runtime.js"):
        assert httpx.get(demo.url + path, headers={"host": "notes.example"}).status_code == 400
        assert httpx.get(demo.url + path, headers={"host": f"localhost:{demo.port}"}).status_code == 200


def test_ctrl_c_stops_it_quietly_with_a_stream_open(demo, other_tab):
    assert demo.interrupt() == (0, "")  # Had it waited for the stream, uvicorn would have logged its timeout.

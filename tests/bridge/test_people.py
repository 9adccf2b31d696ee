import asyncio

import mcp_types as types
import pytest

from tests.bridge.clients import ERAS, Person, bridged, failed, in_loop, said, words

PAGE = """
<form toolname=book tooldescription="Book a table."><input name=guest><button>Book</button></form>
<dialog>Replace it?
    <form method=dialog><button value=kept>Keep</button><button value=new>Replace</button></form></dialog>
<script>
    window.sent = [];
    const form = document.forms[0], dialog = document.querySelector("dialog");
    form.onsubmit = (event) => {
        event.preventDefault();
        sent.push(form.guest.value);
        event.respondWith(Promise.resolve("Booked."));
    };
    tool("wipe", () => confirm("Wipe all?") ? sent.push("wiped") && "Wiped." : "Kept.");
    tool("greet", () => { alert("Hello"); return prompt("Name?"); });
    tool("replace", () => new Promise((done) => {
        dialog.onclose = () => done(dialog.returnValue);
        dialog.showModal();
    }));
</script>"""


@in_loop
async def test_with_nobody_to_ask_the_answer_is_waiting(foreign):
    async with bridged(foreign(PAGE)) as (client, page):
        for name, quoted in [("book", "guest: Ann"), ("wipe", "Wipe all?"), ("replace", "Replace it?")]:
            status, text = await failed(client, name, {"guest": "Ann"})
            assert (status, quoted in text) == ("waiting", True)
        assert await page.evaluate("[form.guest.value, sent]") == ["Ann", []]


@pytest.mark.parametrize("mode", ERAS)
@in_loop
async def test_only_a_persons_yes_counts(foreign, mode):
    noes = [None, False, "true", types.ElicitResult(action="accept")]
    person = Person(*noes, True, True, "Bo", "Replace")
    async with bridged(foreign(PAGE), mode, person) as (client, page):
        for _ in noes:
            assert (await failed(client, "book", {"guest": "Eve"}))[0] == "cancelled"
        assert await said(client, "book", {"guest": "Ann"}) == "Booked."
        assert "guest: Ann" in person.asked[-1]
        assert await page.evaluate("sent") == ["Ann"]
        assert await said(client, "greet") == "Bo"
        assert await said(client, "replace") == "new"


@in_loop
async def test_an_answer_counts_once_for_its_own_question_and_a_person_is_not_timed(foreign):
    async with bridged(foreign(PAGE), person=Person(), timeout=1) as (client, page):
        asked = await client.session.call_tool("book", {"guest": "Ann"}, allow_input_required=True)
        yes = dict.fromkeys(asked.input_requests, types.ElicitResult(action="accept", content={"answer": True}))

        async def answer(guest, state):
            return words(await client.call_tool("book", {"guest": guest}, input_responses=yes, request_state=state))

        assert "did not run" in (await failed(client, "book", {"guest": "Eve"}))[1]
        assert "not open" in await answer("Eve", asked.request_state)
        assert "not open" in await answer("Ann", "made up")
        assert await answer("Ann", asked.request_state) == "Booked."
        assert "not open" in await answer("Ann", asked.request_state)
        assert await page.evaluate("sent") == ["Ann"]


@in_loop
async def test_a_visible_window_is_left_to_the_person(foreign):
    person = Person()
    async with bridged(foreign(PAGE), person=person, headed=True) as (client, page):
        booking = asyncio.create_task(said(client, "book", {"guest": "Ann"}))
        await page.wait_for_function("form.guest.value === 'Ann'")
        assert not booking.done()
        await page.get_by_role("button", name="Book").click()
        assert await booking == "Booked."
        async with page.expect_event("dialog") as opened:
            wiping = asyncio.create_task(said(client, "wipe"))
        await (await opened.value).accept()
        assert (await wiping, person.asked) == ("Wiped.", [])


@in_loop
async def test_the_demos_approval(start):
    url = start("demo").url
    async with bridged(url, person=(person := Person(False, True))) as (client, _):
        assert (await client.call_tool("delete_note", {"note_id": 1})).structured_content["code"] == "declined"
        await said(client, "delete_note", {"note_id": 1})
        assert "asks for your approval (delete_note)" in person.asked[1]
    async with bridged(url) as (client, page):
        for _ in range(2):
            assert (await failed(client, "delete_note", {"note_id": 2}))[0] == "waiting"
        assert await page.get_by_role("alertdialog").count() == 0

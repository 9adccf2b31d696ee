import time
from datetime import date
from typing import Annotated

import pytest
from pydantic import SecretStr

from pywebmcp import ApprovalError, Bound, Caller, Confirm, Context, FromPage, Limits, SetupError, Toolset
from pywebmcp.testing import FakePage
from tests.browser.site import Site
from tests.support import code, failure, run, text
from tests.web.test_starlette import mount_of, opened, post

MANAGER = Caller("8", tenant="acme", roles={"manager"})


@pytest.fixture
def ran():
    return []


@pytest.fixture
def declare(tools, ran):
    def declare(confirm="Refund {amount}?", **options):
        @tools.tool(confirm=confirm, **options)
        def refund(ctx: Context, amount: int, day: date = date(2027, 1, 2)):
            ran.append((amount, ctx.approval_id))

        return tools

    return declare


def test_a_call_runs_only_when_the_dialog_is_approved(open_page, declare, ran):
    events = []
    page = open_page(declare(choices={"amount": {5: "Postage"}}), on_approval=events.append)
    assert page.tools()[0]["annotations"] == {"consequentialHint": True}
    results = [page.call("refund", {"amount": 5}, approve=answer) for answer in (None, False, True)]
    assert (code(results[0]), code(results[1]), text(results[2])) == ("approval_required", "declined", "")
    assert page.dialogs[0] == {
        "title": "refund",
        "text": "Refund 5?",
        "arguments": [["day", '"2027-01-02"'], ["amount", "5 (Postage)"]],
    }
    assert [each.step for each in events] == ["requested", "declined", "requested", "used"]
    assert ran == [(5, events[-1].id)]
    assert not any(each.id in str(results) for each in events)
    # A dialog proves that something in the page pressed it, so the record names nobody.
    assert {(each.kind, each.by, each.caller, each.args) for each in events} == {("dialog", None, "7", None)}


@pytest.mark.parametrize(("answer", "asks"), [(False, False), (True, True), (None, True), (0, True)])
def test_only_false_spares_a_call(open_page, declare, answer, asks):
    page = open_page(declare(Confirm("Sure?", when=lambda amount: answer)))
    assert bool(page.call("refund", {"amount": 5}).get("isError")) == asks


def test_the_agents_words_cannot_disguise_the_question(open_page, tools):
    tools.tool(lambda to: None, name="send", confirm="Send to {to}?")
    page = open_page(tools)
    page.call("send", {"to": "a\u202eb\n{to}"})
    assert page.dialogs == [
        {"title": "send", "text": "Send to a\\u202eb\\n{to}?", "arguments": [["to", "a\\u202eb\n{to}"]]}
    ]


@pytest.mark.parametrize(
    ("confirm", "complaint"),
    [("Refund {amont}?", "Did you mean 'amount'"), ("Refund {}?", "fields"), ("Refund {amount", "fields")],
)
def test_a_wrong_question_raises(declare, confirm, complaint):
    with pytest.raises(SetupError, match=complaint):
        declare(confirm)


@pytest.fixture
def wire(ran):
    """Sends the page's own messages, to try what no honest page would."""
    notes, price = Toolset("notes", description="A tool."), [1]

    def pay(folder: Bound[int], key: SecretStr, memo: Annotated[str, FromPage("input")]):
        ran.append(key.get_secret_value())

    notes.tool(pay, confirm=lambda: f"Pay {price[0]}?", permission=lambda: price[0] < 100)
    notes.tool(pay, name="other", confirm=lambda: f"Pay {price[0]}?")
    site = Site(notes).page("{{ webmcp_tools('notes', folder=request.query_params.folder | int) }}")
    client, ids = site.client(), iter(range(1000))

    def wire(folder=1, tool="pay", key="a", memo="m", caller=site.caller, **more):
        site.caller = caller
        token = mount_of(client.get(f"/?folder={folder}"))["token"]
        return post(
            client, token, tool, **{"id": str(next(ids)), "args": {"key": key}, "page": {"memo": [memo]}, **more}
        ).json()

    wire.price = price
    return wire


@pytest.mark.parametrize(
    "change",
    [
        {"key": "b"},
        {"memo": "n"},
        {"folder": 2},
        {"tool": "other"},
        {"caller": MANAGER},
        {"caller": Caller("7", tenant="b")},
    ],
)
def test_an_approval_covers_one_exact_call_once(wire, ran, change):
    approval = wire()["approval"]["id"]
    assert wire(approval=approval, **change)["code"] == "approval_required"
    assert ran == []
    assert [wire(approval=approval)["code"] for _ in range(2)] == [None, "approval_required"]
    assert ran == ["a"]


def test_an_approval_covers_the_text_shown_and_every_check_runs_again(wire, ran):
    approval = wire()["approval"]["id"]
    wire.price[0] = 2
    assert wire(approval=approval)["approval"]["text"] == "Pay 2?"
    wire.price[0] = 100
    assert wire(approval=approval)["code"] == "denied"
    assert ran == []


def test_a_declined_expired_or_invented_approval_runs_nothing(wire, ran, monkeypatch):
    declined = wire()["approval"]["id"]
    assert wire(approval=declined, declined=True)["code"] == "declined"
    expired = wire(approval=declined)["approval"]["id"]
    assert wire(approval=expired[:-32] + "0" * 32)["code"] == wire(approval="x")["code"] == "approval_required"
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    assert wire(approval=expired)["code"] == "approval_required"
    assert ran == []


def test_an_approved_call_that_is_sent_twice_is_not_asked_about_again(wire, ran):
    approval = wire()["approval"]["id"]
    wire(approval=approval, id="same")
    again = wire(approval=approval, id="same")
    assert (again["code"], "approval" in again, ran) == ("unknown_outcome", False, ["a"])


def test_waiting_calls_are_capped_for_each_caller(open_page, declare):
    page = open_page(declare(), limits=Limits(approvals=2))
    codes = [code(page.call("refund", {"amount": amount})) for amount in (1, 1, 2, 3)]
    assert codes == ["approval_required"] * 3 + ["denied"]
    page.call("refund", {"amount": 1}, approve=False)
    assert text(page.call("refund", {"amount": 3}, approve=True)) == ""


def may_approve(caller, amount, day):
    return "manager" in caller.roles and amount < 1000 and day.year == 2027


def test_a_second_person_approves_and_the_repeat_runs_once(open_page, declare, ran):
    events = []
    requester = Caller("7", tenant="acme", roles={"manager"})
    page = open_page(declare(Confirm("Refund {amount}?", by=may_approve)), caller=requester, on_approval=events.append)
    for amount in (500, 500, 5000):
        assert code(page.call("refund", {"amount": amount}, approve=True)) == "approval_required"
    assert page.dialogs == []
    [request] = page.approvals.pending(MANAGER)
    assert (request.tool, request.caller, request.text) == ("refund", "7", "Refund 500?")
    assert request.arguments == {"amount": 500, "day": "2027-01-02"}

    for other, complaint in (
        (requester, "their own"),
        (Caller("9", tenant="acme"), "may not"),
        (Caller("8", tenant="acme", roles={"manager"}, simulated=True), "may not"),
        (Caller("8", tenant="globex", roles={"manager"}), "no such request"),
    ):
        assert page.approvals.pending(other) == []
        with pytest.raises(ApprovalError, match=complaint):
            page.approvals.approve(request.id, by=other)

    run(page.approvals.aapprove(request.id, by=MANAGER))
    with pytest.raises(ApprovalError, match="already been answered"):
        page.approvals.reject(request.id, by=MANAGER)
    assert run(page.approvals.apending(MANAGER)) == []
    assert code(page.call("refund", {"amount": 501})) == "approval_required"
    assert text(page.call("refund", {"amount": 500})) == ""
    assert code(page.call("refund", {"amount": 500})) == "approval_required"
    assert ran == [(500, request.id)]
    assert [(each.step, each.by) for each in events if each.id == request.id] == [
        ("requested", None),
        ("approved", "8"),
        ("used", "8"),
    ]


def test_a_rejection_reaches_the_agent(open_page, declare, ran):
    page = open_page(declare(Confirm(by=may_approve)))
    page.call("refund", {"amount": 5})
    page.approvals.reject(page.approvals.pending(MANAGER)[0].id, by=MANAGER)
    assert (code(page.call("refund", {"amount": 5})), ran) == ("declined", [])


def test_a_page_cannot_answer_for_a_second_person(declare, ran):
    events, notes = [], declare(Confirm(by=may_approve))
    notes.name = "notes"
    client, token = opened(notes, on_approval=events.append)
    post(client, token, "refund", id="a", args={"amount": 5})
    reply = post(client, token, "refund", id="b", args={"amount": 5}, approval=events[0].id).json()
    assert (reply["code"], ran) == ("approval_required", [])
    assert events[0].id not in str(reply)


def test_with_no_dialog_the_caller_approves_through_the_app(open_page, declare, ran):
    page = open_page(declare(Confirm("Sure?", dialog=False)))
    assert "on the site" in failure(page.call("refund", {"amount": 5}, approve=True))[1]
    assert page.approvals.pending(MANAGER) == []
    page.approvals.approve(page.approvals.pending(page.caller)[0].id, by=page.caller)
    assert (text(page.call("refund", {"amount": 5})), len(ran)) == ("", 1)


def test_with_the_store_down_approvals_fail_closed_even_for_a_read(declare, ran, tmp_path):
    (tmp_path / "folder").write_text("a file is in the way")
    page = FakePage(Caller("7"), store=tmp_path / "folder" / "store").mount(declare(read_only=True))
    assert "cannot accept changes" in failure(page.call("refund", {"amount": 5}, approve=True))[1]
    assert ran == []

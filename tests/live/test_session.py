"""The session that every adapter shares, with its messages carried by hand."""

import asyncio
import gc
import json
import secrets
import weakref

import pytest

from pywebmcp import Caller, Confirm, Limits, SetupError, ToolError
from pywebmcp._core.context import Cancellation
from pywebmcp._live.host import LiveHost
from pywebmcp._live.session import LiveSession
from tests.support import code, run, text, value


class Tab:
    def __init__(self, host=None, request=None):
        self.sent = []
        self.session = LiveSession(host or LiveHost(), lambda each: self.sent.append(json.loads(each)), request=request)

    def tool(self, function, replacing=None, **options):
        return self.session.declare(function, options, replacing=replacing)

    def lists(self):
        """The names in each list that has changed."""
        self.sent.clear()
        self.session.run(self.session.refresh())
        mounts = [mount for message in self.sent for mount in message["mounts"]]
        return [[each["name"] for each in json.loads(mount["tools"])] for mount in mounts]

    def message(self, tool, args=None, **more):
        body = {"token": tool.group.token, "tool": tool.__name__, "args": args or {}, "id": secrets.token_hex(16)}
        return json.dumps({"op": "call", "n": secrets.token_hex(4), "body": json.dumps(body | more)})

    def receive(self, text):
        if message := self.session.take(text):
            self.session.run(self.session.answer(message, Cancellation()))

    async def areceive(self, text):
        if message := self.session.take(text):
            cancellation = Cancellation()
            await self.session.arun(self.session.answer(message, cancellation), cancellation)

    def reply(self):
        return json.loads(self.sent[-1]["reply"])

    def call(self, tool, args=None, **more):
        self.receive(self.message(tool, args, **more))
        return self.reply()["result"]


def answering(answer):
    def ask(times: int = 1):
        """Give the answer."""
        return answer * times

    return ask


def test_a_new_closure_in_the_same_words_keeps_its_list_and_state_and_is_the_one_that_runs():
    tab = Tab()
    old = tab.tool(answering(1), enabled=lambda: True)
    assert tab.lists() == [["ask"]]
    assert value(tab.call(old)) == 1

    def redeclare(answer, is_on, replacing):
        return tab.tool(answering(answer), replacing=replacing, enabled=lambda: is_on)

    new = redeclare(3, True, redeclare(2, True, old))
    assert tab.lists() == []
    assert value(tab.call(new)) == 3
    assert new.state.execution_count == 2
    off = redeclare(4, False, new)
    assert off.declaration is new.declaration
    assert tab.lists() == [[]]
    assert code(tab.call(off)) == "stale"
    assert off.execute(times=2) == 8


def test_a_call_on_its_way_goes_to_a_redrawn_tool_unless_there_are_two():
    tab = Tab()
    old = tab.tool(answering(1))
    old.unmount()
    assert code(tab.call(old)) == "stale"
    tab.tool(answering(2))
    assert value(tab.call(old)) == 2
    tab.tool(answering(3))
    assert code(tab.call(old)) == "stale"


def test_a_repeated_message_runs_once_and_another_sessions_token_not_at_all():
    host = LiveHost()
    tab, other = Tab(host), Tab(host)
    ask = tab.tool(answering(1))
    other.tool(answering(2))
    message = tab.message(ask)
    tab.receive(message)
    tab.receive(message)
    assert code(other.call(ask)) == "stale"
    assert ask.state.execution_count == 1


def test_a_cancelled_call_that_finishes_late_changes_no_state():
    async def scenario():
        tab, started = Tab(), asyncio.Event()

        async def stubborn():
            """Finish whatever happens."""
            started.set()
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                return "late"

        tool = tab.tool(stubborn, read_only=True)
        message = tab.message(tool)
        call = asyncio.create_task(tab.areceive(message))
        await started.wait()
        tool.reset()
        assert tool.state.is_executing
        await tab.areceive(json.dumps({"op": "cancel", "n": json.loads(message)["n"]}))
        await call
        return tool.state

    state = run(scenario())
    assert (state.is_executing, state.last_result, state.error, state.execution_count) == (False, None, None, 0)


def test_execute_checks_arguments_and_raises_what_the_tool_raised():
    def divide(by: int):
        """Divide."""
        return 1 / by

    tool = Tab().tool(divide)
    with pytest.raises(ZeroDivisionError):
        tool.execute(0)
    with pytest.raises(ToolError, match="by"):
        tool.execute("two")
    with pytest.raises(TypeError, match="once each: by"):
        tool.execute(1, by=2)
    assert tool.execute(2) == 0.5


def test_a_subtree_overrides_the_apps_settings():
    host, seen = LiveHost(), []
    host.configure(on_result=lambda event: seen.append("app"))
    tab = Tab(host)
    outer = tab.tool(answering(1))
    with host.override(on_result=lambda event: seen.append("subtree")):
        inner = tab.tool(answering(2))
    tab.call(outer), tab.call(inner)
    assert seen == ["app", "subtree"]
    with pytest.raises(SetupError, match="on_reslut"):
        host.configure(on_reslut=print)


def test_identify_is_asked_again_on_every_call():
    host, roles = LiveHost(), {"editor"}
    host.configure(identify=lambda request: Caller(request, roles=frozenset(roles)))
    tab = Tab(host, request="editor-1")
    ask = tab.tool(answering(1), permission=lambda caller: "editor" in caller.roles)
    assert tab.lists() == [["ask"]]
    roles.clear()
    assert code(tab.call(ask)) == "denied"
    assert tab.sent[-2]["mounts"][0]["tools"] == "[]"


def test_someone_in_another_session_can_approve():
    host = LiveHost()
    host.configure(identify=lambda request: Caller(request))
    tab = Tab(host, request="clerk")
    ask = tab.tool(answering("x"), confirm=Confirm("Sure?", by=lambda caller: caller.id == "manager"))
    assert code(tab.call(ask)) == "approval_required"
    (request,) = host.approvals.pending(Caller("manager"))
    host.approvals.approve(request.id, by=Caller("manager"))
    assert text(tab.call(ask)) == "x"


def test_a_namesake_with_a_laxer_rule_lets_nobody_approve():
    host = LiveHost()
    host.configure(identify=lambda request: Caller(request))
    tabs = [Tab(host, request=who) for who in ("clerk", "clerk", "stranger")]
    rules = [lambda caller: caller.id == "manager", lambda: True, lambda: True]
    strict, *_ = [
        tab.tool(answering("x"), confirm=Confirm("Sure?", by=by)) for tab, by in zip(tabs, rules, strict=True)
    ]
    assert all(tab.lists() for tab in tabs)
    tabs[0].call(strict)
    assert [len(host.approvals.pending(Caller(who))) for who in ("manager", "stranger")] == [1, 0]
    tabs[0].session.close(), tabs[1].session.close()
    assert host.approvals.pending(Caller("stranger")) == []


@pytest.mark.parametrize("message", ["", "[]", '{"op":1}', '{"op":"status"}', '{"op":"call"}', '{"op":"what"}', None])
def test_a_message_that_cannot_be_read_is_dropped(message):
    tab = Tab()
    tab.receive(message)
    assert tab.sent == []


def test_a_broken_option_withdraws_its_tool_and_is_logged_once(caplog):
    tab = Tab()
    tab.tool(answering(1), enabled=lambda: 1 / 0)
    assert [tab.lists() for _ in range(3)] == [[[]], [], []]
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]


def test_a_call_over_the_limit_is_refused():
    host = LiveHost()
    host.configure(limits=Limits(call_bytes=1000))
    tab = Tab(host)
    assert code(tab.call(tab.tool(answering(1)), {"times": "1" * 1100})) == "too_large"


def test_removed_tools_and_closed_sessions_are_let_go():
    host, left = LiveHost(), weakref.WeakSet()
    tab = Tab(host)
    for number in range(500):
        left.add(closure := answering(number))
        tool = tab.tool(closure)
        tab.call(tool)
        if number % 50:
            tool.unmount()
    del closure, tool
    gc.collect()
    assert len(left) == 10
    tab.session.close()
    gc.collect()
    assert (len(left), len(host.sessions)) == (0, 0)

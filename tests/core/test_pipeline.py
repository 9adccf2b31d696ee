import asyncio
import contextvars
import pickle
import re
import threading

import pytest
from markupsafe import Markup

from pywebmcp import Caller, Context, Page, ToolError
from pywebmcp.testing import FakePage
from tests.support import PATIENCE, code, failure, run, text, value


def raising(error):
    def tool():
        raise error

    return tool


def test_a_tool_error_reaches_the_agent_raised_or_returned(open_page, tools):
    tools.tool(raising(ToolError("no order 7")), name="raises")
    tools.tool(lambda: ToolError("no order 7"), name="returns")
    page = open_page(tools)
    assert (
        page.call("raises")
        == page.call("returns")
        == {
            "content": [{"type": "text", "text": "no order 7"}],
            "isError": True,
            "structuredContent": {"code": "failed"},
        }
    )


@pytest.mark.parametrize("error", [KeyError("password=hunter2"), StopIteration("hunter2"), SystemExit("hunter2")])
@pytest.mark.parametrize("read_only", [True, False])
def test_any_other_exception_is_logged_under_an_id(open_page, tools, caplog, error, read_only):
    tools.tool(raising(error), name="crash", read_only=read_only)
    refused, message = failure(open_page(tools).call("crash"))
    assert refused == "internal"
    assert "hunter2" not in message
    assert "hunter2" in caplog.text
    assert re.search(r"error id (\w+)", message)[1] in caplog.text
    assert ("may have made changes" in message) is not read_only


def test_a_tool_whose_own_await_is_cancelled_fails_cleanly(open_page, tools):
    @tools.tool
    async def confused():
        raise asyncio.CancelledError

    assert code(open_page(tools).call("confused")) == "internal"


@pytest.mark.parametrize("returned", [object(), "x" * 2000])
def test_a_write_whose_result_cannot_be_sent_says_that_it_ran(open_page, tools, returned):
    tools.tool(lambda ctx: ctx.page.emit("saved") or returned, name="save")
    page = open_page(tools)
    assert "did run" in failure(page.call("save"))[1]
    assert len(page.effects) == 1


def test_format_output_and_on_error(open_page, tools):
    errors = []

    @tools.tool(format_output=lambda result, args: f"{args['n']} gives {result}", on_error=errors.append)
    def invert(n: int):
        return 1 / n

    page = open_page(tools)
    assert text(page.call("invert", {"n": 2})) == "2 gives 0.5"
    page.call("invert", {"n": "x"})
    page.call("invert", {"n": 0})
    assert [type(error) for error in errors] == [ZeroDivisionError]


@pytest.mark.parametrize("include_args", [False, True])
def test_hooks_see_every_outcome(open_page, tools, include_args):
    calls, results = [], []

    async def on_result(event):
        results.append(event)

    @tools.tool
    def halve(n: int):
        if n % 2:
            raise ToolError("Odd.")
        return n // 2

    page = open_page(tools, on_call=calls.append, on_result=on_result, include_args=include_args)
    seen = [page.call("halve", {"n": n}) for n in ("4", 3, "x")]
    args = [{"n": n} if include_args else None for n in (4, 3, "x")]
    assert [(each.name, each.toolset, each.caller.id, each.args) for each in calls] == [
        ("halve", "tools", "7", each) for each in args[:2]
    ]
    assert [(each.ok, each.code) for each in results] == [(True, None), (False, "failed"), (False, "invalid_arguments")]
    assert [each.result for each in results] == seen
    assert [each.args for each in results] == args
    assert results[0].error is None
    assert str(results[1].error) == "Odd."
    assert all(0 < each.duration < PATIENCE for each in results)


def test_a_hook_never_changes_a_result(open_page, tools, caplog):
    def meddle(event):
        event.args["n"] = 99
        getattr(event, "result", {}).clear()
        raise RuntimeError("broken hook")

    tools.tool(lambda n: n, name="echo")
    assert value(open_page(tools, on_call=meddle, on_result=meddle, include_args=True).call("echo", {"n": 1})) == 1
    assert caplog.text.count("RuntimeError: broken hook") == 2


@pytest.mark.parametrize("other", [None, Caller("8", tenant="acme"), Caller("7", tenant="globex")])
def test_a_mount_works_only_for_whom_it_was_made(open_page, tools, other):
    tools.tool(lambda: "ran", name="mine", public=True)
    page = open_page(tools)
    owner, page.caller = page.caller, other
    assert page.names() == []
    assert code(page.call("mine")) == "stale"
    page.caller = owner
    assert text(page.call("mine")) == "ran"


def test_context_variables_flow_through_sync_and_async_steps(open_page, tools):
    trail = contextvars.ContextVar("trail", default="")

    def step(letter):
        trail.set(trail.get() + letter)
        return True

    async def permission():
        return step("b")

    async def save():
        step("d")

    tools.tool(save, enabled=lambda: step("a"), permission=permission, format_output=lambda *_: trail.get())
    page = open_page(tools, on_call=lambda event: step("c"))
    assert text(contextvars.copy_context().run(page.call, "save")).endswith("abcd")


def test_sync_code_leaves_the_loop_free_and_shares_one_thread(tools):
    both_running, threads = threading.Barrier(2, timeout=PATIENCE), []

    @tools.tool(enabled=lambda: threads.append(threading.get_ident()) or True)
    def meet():
        both_running.wait()
        return threading.get_ident()

    @tools.tool
    async def on_loop():
        return threading.get_ident()

    async def scenario():
        page = FakePage(Caller("7")).mount(tools)
        met = await asyncio.gather(page.acall("meet"), page.acall("meet"))
        assert value(await page.acall("on_loop")) == threading.get_ident()
        assert threading.get_ident() not in threads
        assert {value(each) for each in met} <= set(threads)

    run(scenario())


def test_sync_calls_work_inside_a_running_loop(tools):
    @tools.tool
    async def ping():
        return "pong"

    async def scenario():
        return FakePage(Caller("7")).mount(tools).call("ping")

    assert text(run(scenario())) == "pong"


@pytest.mark.parametrize("read_only", [True, False])
def test_cancelling_interrupts_a_read_and_lets_a_write_finish(tools, read_only):
    async def scenario():
        started, proceed, ended, seen = asyncio.Event(), asyncio.Event(), asyncio.Queue(), []

        @tools.tool(read_only=read_only)
        async def slow(ctx: Context):
            started.set()
            await proceed.wait()
            seen.append(ctx.cancelled)

        task = asyncio.create_task(FakePage(Caller("7"), on_result=ended.put).mount(tools).acall("slow"))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        proceed.set()
        return (await ended.get()).code, seen

    assert run(scenario()) == (("cancelled", []) if read_only else (None, [True]))


def test_effects_arrive_in_order_and_only_from_a_tool_that_succeeds(open_page, tools):
    @tools.tool
    def show(ctx: Context, fail: bool):
        ctx.page.emit("saved", {"id": 2**60})
        ctx.page.swap("#a", "<b>text</b>")
        ctx.page.swap("#b", Markup("<b>html</b>"))
        ctx.page.navigate("/notes")
        ctx.page.reload()
        if fail:
            raise ToolError("No.")

    page = open_page(tools)
    page.call("show", {"fail": True})
    assert page.effects == []
    page.call("show", {"fail": False})
    assert page.effects == [
        {"type": "emit", "event": "saved", "detail": {"id": str(2**60)}},
        {"type": "swap", "selector": "#a", "html": "&lt;b&gt;text&lt;/b&gt;"},
        {"type": "swap", "selector": "#b", "html": "<b>html</b>"},
        {"type": "navigate", "url": "/notes"},
        {"type": "reload"},
    ]


@pytest.mark.parametrize(
    "url",
    [
        "https://b.example/",
        "//b.example",
        "///b.example",
        "/\\b.example",
        "/\t/b.example",
        " //b.example",
        "http:b.example",
        "https://a.example@b.example",
        "javascript:alert(1)",
    ],
)
def test_navigation_stays_on_this_origin(url):
    with pytest.raises(ValueError, match=r"another origin|not a plain"):
        Page({"origin": "https://a.example"}.get).navigate(url)


def test_navigation_that_is_allowed():
    page = Page({"origin": "https://a.example"}.get)
    page.navigate("https://a.example/notes")
    page.navigate("?page=2")
    page.navigate("https://b.example", external=True)
    with pytest.raises(ValueError, match="not a plain"):
        page.navigate("javascript:alert(1)", external=True)
    assert len(page.effects) == 3


def test_a_caller_refuses_what_would_blur_who_it_is():
    assert Caller(7, tenant=1, roles=["a"]) == Caller("7", tenant="1", roles={"a"})
    assert pickle.loads(pickle.dumps(Caller(7))) == Caller(7)
    with pytest.raises(ValueError, match="needs an id"):
        Caller(None)
    with pytest.raises(TypeError, match="collection"):
        Caller("7", roles="admin")

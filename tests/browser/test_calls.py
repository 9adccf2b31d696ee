import asyncio
import json
import socket
import threading
from decimal import Decimal
from typing import Annotated

import pytest
from markupsafe import Markup
from starlette.middleware import Middleware
from starlette.responses import HTMLResponse, RedirectResponse

from pywebmcp import Bound, Context, FromPage, ToolError, Toolset
from tests.browser.site import Site
from tests.support import PATIENCE, code, failure, listening_socket, text, value

MOUNT = "{{ webmcp_tools('basics') }}"


@pytest.fixture
def show(serve, page, agent, basics):
    def show(body=MOUNT, *more, **settings):
        site = Site(basics, *more, **settings).page(body)
        page.goto(serve(site.app))
        page.wait_for_function("pywebmcp.state('ping')?.isRegistered")
        return site

    return show


def test_the_browser_lists_and_calls_a_python_function(show, page, agent, basics):
    @basics.tool(title="Add", read_only=True, untrusted_content=True, consequential=True)
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    show()
    tool = agent.tools()["add"]
    assert (tool["title"], tool["description"], tool["inputSchema"]["required"]) == (
        "Add",
        "Add two numbers.",
        ["a", "b"],
    )
    assert all(tool["annotations"][hint] for hint in ("readOnlyHint", "untrustedContentHint", "consequentialHint"))
    assert value(agent.call("add", {"a": 2, "b": 3})) == 5
    assert failure(agent.call("add", {"a": 2, "b": "many"})) == ("invalid_arguments", "b: must be a whole number")
    assert page.console == []


def test_values_survive_the_browser_or_are_refused(show, page, agent, basics):
    big = 2**53 + 1
    basics.tool(lambda: {"id": big}, name="raw", raw=True)

    @basics.tool(choices={"id": [big]})
    def echo(id: int, owner: Bound[int], amount: Decimal | None = None, words: str = ""):
        return [id, owner, amount, words]

    show(f"{{{{ webmcp_tools('basics', owner={big}) }}}}")
    [listed] = agent.tools()["echo"]["inputSchema"]["properties"]["id"]["enum"]
    sent = {"id": listed, "amount": "0.10000000000000000001", "words": "\r\n\x00 𝄞"}
    assert value(agent.call("echo", sent)) == [big, big, sent["amount"], sent["words"]]
    assert "rounded" in failure(agent.call("echo", {"id": big}))[1]
    assert "Unicode" in failure(page.evaluate("pywebmcp.execute('echo', {words: '\\ud800'})"))[1]
    assert "finite" in failure(page.evaluate(f"pywebmcp.execute('echo', {{id: {big}n, amount: NaN}})"))[1]
    assert agent.call("raw") == {"id": str(big)}
    assert code(agent.call("echo", {"words": "x" * 2**21})) == "too_large"


def test_a_write_changes_the_list_before_the_agent_sees_its_result(show, page, agent, basics):
    tickets = [1]
    basics.tool(lambda: tickets.pop(), name="close_ticket", enabled=lambda: bool(tickets))
    other = Toolset("other", description="A tool.")
    other.tool(lambda: None, name="reopen", enabled=lambda: not tickets)
    show(MOUNT + "{{ webmcp_tools('other') }}", other)
    page.evaluate("document.body.addEventListener('webmcp:changed', (event) => window.changed = event.detail)")
    agent.call("ping")
    assert page.evaluate("window.changed") is None
    assert value(agent.call("close_ticket")) == 1
    assert agent.names() == ["ping", "reopen"]
    assert page.evaluate("window.changed") == {"toolset": "basics", "tool": "close_ticket"}


def test_after_sign_out_a_call_is_stale_and_the_tools_go(show, agent):
    show().caller = None
    assert code(agent.call("ping")) == "stale"
    assert agent.names() == []


def test_a_tool_that_signs_the_person_out_takes_the_tools_with_it(show, agent, basics):
    basics.tool(lambda: setattr(site, "caller", None), name="sign_out")
    site = show()
    assert text(agent.call("sign_out")) == ""
    assert agent.names() == []


def test_page_values_come_from_the_one_match_in_the_mounts_parent(show, page, agent, basics):
    @basics.tool
    def save(
        body: Annotated[str, FromPage("textarea")],
        pinned: Annotated[bool, FromPage("[type=checkbox]")],
        tags: Annotated[list[str], FromPage("select")],
    ):
        return [body, pinned, tags]

    controls = "<textarea id=own></textarea><input type=checkbox><select multiple><option selected>a<option>b</select>"
    show(f"<textarea>Another</textarea><form>{controls}{MOUNT}</form>")
    page.fill("#own", "milk\neggs")
    assert value(agent.call("save")) == ["milk\neggs", False, ["a"]]
    page.evaluate("own.after(own.cloneNode())")
    assert "several controls match" in failure(agent.call("save"))[1]
    page.evaluate("document.forms[0].querySelectorAll('textarea').forEach((each) => each.remove())")
    assert "no control matches" in failure(agent.call("save"))[1]


def test_groups_and_unfinished_fields_are_read_as_the_person_sees_them(show, page, agent, basics):
    @basics.tool
    def order(
        size: Annotated[int | None, FromPage("[name=size]")],
        extras: Annotated[list[str], FromPage("[name=extra]")],
        count: Annotated[int | None, FromPage("#count")],
    ):
        return [size, extras, count]

    boxes = "".join(f"<input type=radio name=size value={n}><input type=checkbox name=extra value={n}>" for n in "12")
    show(f"{boxes}<input type=number id=count>{MOUNT}")
    assert value(agent.call("order")) == [None, [], None]
    page.check("[name=size][value='2']")
    page.check("[name=extra][value='1']")
    assert value(agent.call("order")) == [2, ["1"], None]
    page.type("#count", "5e")
    assert failure(agent.call("order"))[1].startswith("count: must be a whole number")


def test_effects_show_before_the_result_and_run_no_script(show, page, agent, basics, editor):
    @basics.tool
    async def work(ctx: Context):
        ctx.page.swap("#a", "<img src=x onerror='window.ran = 1'>")
        ctx.page.swap("#missing", "Not on this page.")
        ctx.page.swap("#row", Markup("<tr><td>New<script>window.ran = 1</script></td></tr>"))
        ctx.page.swap("#b", await site.webmcp.render(ctx.request, editor, note_id=4))
        ctx.page.emit("done", {"n": 1})

    site = show(f"<main>{MOUNT}</main><p id=a></p><p id=b></p><table><tr id=row><td>Old</table>", editor)
    page.evaluate("document.querySelector('main').addEventListener('done', (event) => window.detail = event.detail)")
    agent.call("work")
    assert agent.names() == ["ping", "save", "work"]
    assert value(agent.call("save")) == 4
    assert page.evaluate("[window.ran, detail, document.querySelector('td').innerText]") == [None, {"n": 1}, "New"]
    assert "<img src=x" in page.inner_text("body")


def test_navigation_waits_until_the_agent_has_every_result(show, page, agent, basics):
    release = threading.Event()
    basics.tool(lambda ctx: ctx.page.navigate("/?next") or "Going.", name="go")
    basics.tool(lambda: release.wait(PATIENCE), name="slow")
    show()
    agent.start("slow")
    assert text(agent.call("go")) == "Going."
    assert text(agent.call("ping")) == "pong"
    page.evaluate("() => { agentAnswer.then((answer) => sessionStorage.answer = answer) }")
    release.set()
    page.wait_for_url("**/?next")
    assert value(json.loads(page.evaluate("sessionStorage.answer"))) is True


def test_cancelling_interrupts_a_read(show, page, agent, basics):
    started, interrupted = threading.Event(), threading.Event()

    @basics.tool(read_only=True)
    async def slow():
        started.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            interrupted.set()
            raise

    show()
    agent.start("slow")
    assert started.wait(PATIENCE)
    assert page.evaluate("pywebmcp.state('slow').isExecuting")
    agent.cancel()
    assert interrupted.wait(PATIENCE)
    page.wait_for_function("!pywebmcp.state('slow').isExecuting")
    assert page.evaluate("pywebmcp.state('slow').error") is None


def test_a_cancelled_write_is_told_and_left_to_finish(show, page, basics):
    started, finished = threading.Event(), threading.Event()

    @basics.tool
    async def slow(ctx: Context):
        started.set()
        while not ctx.cancelled:  # noqa: ASYNC110
            await asyncio.sleep(0)
        finished.set()

    show()
    page.evaluate("window.stopper = new AbortController(); window.call = pywebmcp.execute('slow', {}, stopper); 0")
    assert started.wait(PATIENCE)
    refused, message = failure(page.evaluate("stopper.abort(), call"))
    assert refused == "cancelled"
    assert "may have run" in message
    assert finished.wait(PATIENCE)


def test_a_refresh_never_disturbs_a_running_call(show, page, agent, basics):
    started, release = threading.Event(), threading.Event()
    basics.tool(lambda: started.set() or release.wait(PATIENCE), name="slow", enabled=lambda: not started.is_set())
    show()
    agent.start("slow")
    assert started.wait(PATIENCE)
    page.evaluate("pywebmcp.refresh({force: true})")
    assert agent.names() == ["ping"]
    release.set()
    assert value(agent.finish()) is True


def test_an_older_list_never_replaces_a_newer_one(show, page, agent, basics):
    done, listing, release = [], threading.Event(), threading.Event()
    hold = []

    def enabled():
        answer = bool(done)
        if hold and hold.pop():
            listing.set()
            release.wait(PATIENCE)
        return answer

    basics.tool(lambda: done.append(1), name="write")
    basics.tool(lambda: None, name="undo", enabled=enabled, description=lambda: f"Undo {len(done)}.")
    show()
    agent.call("write")
    done.clear()
    hold.append(True)
    page.evaluate("window.slowRefresh = pywebmcp.refresh(); 0")
    assert listing.wait(PATIENCE)
    agent.call("write")
    release.set()
    page.evaluate("slowRefresh")
    assert "undo" in agent.names()


@pytest.mark.parametrize(
    ("response", "read", "write"),
    [
        (HTMLResponse("<h1>Traceback</h1>", 500), "internal", "unknown_outcome"),
        (HTMLResponse("<h1>Welcome</h1>"), "internal", "unknown_outcome"),
        (RedirectResponse("/login", 303), "denied", "denied"),
        (HTMLResponse("<h1>Slow down</h1>", 429), "failed", "failed"),
    ],
)
def test_another_answer_from_the_site_is_a_failure_without_its_html(show, agent, basics, response, read, write):
    def intercept(app):
        async def middleware(scope, receive, send):
            await (response if scope.get("method") == "POST" else app)(scope, receive, send)

        return middleware

    basics.tool(lambda: None, name="write")
    show(middleware=[Middleware(intercept)])
    results = [failure(agent.call(name)) for name in ("ping", "write")]
    assert [each[0] for each in results] == [read, write]
    assert "<" not in str(results)


def test_a_write_that_chromium_sends_twice_runs_once(serve, page, agent, basics):
    """A proxy closes a kept-alive connection in place of the first reply to the write."""
    ran, posts = [], []
    basics.tool(lambda: ran.append(1), name="write")
    port = int(serve(Site(basics).page(MOUNT).app).rpartition(":")[2])

    def relay(browser):
        with browser, socket.create_connection(("127.0.0.1", port)) as server:
            swallow = threading.Event()

            def upstream():
                while data := browser.recv(65536):
                    if b'"tool":"write"' in data:
                        posts.append(1)
                        if len(posts) == 1:
                            swallow.set()
                    server.sendall(data)

            threading.Thread(target=upstream, daemon=True).start()
            while (data := server.recv(65536)) and not swallow.is_set():
                browser.sendall(data)
            browser.shutdown(socket.SHUT_RDWR)

    def accept(listener):
        while True:
            threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    listener = listening_socket()
    threading.Thread(target=accept, args=(listener,), daemon=True).start()
    page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}/")
    agent.expect("ping", "write")
    assert text(agent.call("ping")) == "pong"
    assert code(agent.call("write")) == "unknown_outcome"
    assert (posts, ran) == ([1, 1], [1])


def test_page_scripts_see_state_and_can_reset_it(show, page, agent, basics):
    proceed = threading.Event()

    @basics.tool
    def halve(n: int):
        assert proceed.wait(PATIENCE)
        if n % 2:
            raise ToolError("Odd.")
        return n // 2

    show()
    page.evaluate(
        "seen = []; document.addEventListener('webmcp:state', () => seen.push(pywebmcp.state('halve').isExecuting))"
    )
    agent.start("halve", {"n": 4})
    page.wait_for_function("seen.at(-1) === true")
    proceed.set()
    good = agent.finish()
    page.wait_for_function("seen.at(-1) === false")
    page.evaluate("pywebmcp.execute('halve', {n: 3})")
    state = {
        "name": "halve",
        "isSupported": True,
        "isRegistered": True,
        "registrationError": None,
        "registrations": 1,
        "isExecuting": False,
    }
    assert page.evaluate("pywebmcp.state('halve')") == {
        **state,
        "lastResult": good,
        "error": "Odd.",
        "executionCount": 1,
    }
    page.evaluate("pywebmcp.reset('halve')")
    assert page.evaluate("pywebmcp.state('halve')") == {**state, "lastResult": None, "error": None, "executionCount": 0}
    mount = page.evaluate("pywebmcp.state(document.querySelector('webmcp-tools'))")
    assert (mount["isRegistered"], mount["registrationError"], len(mount["tools"])) == (True, None, 2)
    assert code(page.evaluate("pywebmcp.execute('absent')")) == "stale"

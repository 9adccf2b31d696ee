"""What every request host promises, in real Chromium."""

import asyncio
import threading
from typing import Annotated

import pytest

from pywebmcp import Bound, Caller, Context, FromPage, Limits, ToolError, Toolset, Upload
from pywebmcp.testing import FakePage
from tests.hosts.sites import ASGI, WSGI
from tests.support import PATIENCE, code, failure, text, threaded, value
from tests.web.test_starlette import trial_token

MOUNT = "{{ webmcp_tools('notes', folder=3) }}"


@pytest.fixture
def saved():
    return []


@pytest.fixture
def notes(saved):
    notes = Toolset("notes", description="A tool.")

    @notes.tool
    def save(ctx: Context, folder: Bound[int], body: Annotated[str, FromPage("textarea")], tag: str = ""):
        if not body:
            raise ToolError("The note is empty.")
        saved.append([ctx.caller.id, folder, body, tag])
        ctx.page.swap("#count", len(saved))

    async def has_any():
        return bool(saved)

    @notes.tool(read_only=True, enabled=has_any)
    async def last():
        return saved[-1]

    return notes


@pytest.fixture
def show(make_site, serve, page, agent, notes):
    def show(body=f"<textarea>milk</textarea><p><b id=count></b></p>{MOUNT}", *more, **settings):
        site = make_site(notes, *more, **settings).page(body)
        site.response = page.goto(serve(site.app))
        page.wait_for_function("document.modelContext.getTools().then((tools) => tools.length)")
        page.evaluate("pywebmcp.refresh()")
        return site

    return show


def test_sync_and_async_tools_are_listed_called_and_shown(show, page, agent):
    events = []
    site = show(on_call=events.append, on_result=events.append, origin_trial=trial_token("http://127.0.0.1"))
    assert "private" in site.response.headers["cache-control"]
    assert "origin-trial" in site.response.headers
    assert agent.names() == ["save"]
    assert text(agent.call("save", {"tag": "é"})) == ""
    assert value(agent.call("last")) == ["7", 3, "milk", "é"]
    assert page.inner_text("p") == "1"
    assert [(type(each).__name__, each.name) for each in events] == [
        (kind, name) for name in ("save", "last") for kind in ("CallEvent", "ResultEvent")
    ]
    assert page.console == []


def test_failures_are_results(show, page, agent, notes, saved):
    notes.tool(lambda: 1 / 0, name="crash")
    site = show(limits=Limits(call_bytes=2000))
    assert failure(agent.call("save", {"tag": 1})) == ("invalid_arguments", "tag: must be text")
    assert code(agent.call("save", {"tag": "x" * 2000})) == "too_large"
    assert "division" not in failure(agent.call("crash"))[1]
    page.fill("textarea", "")
    assert failure(agent.call("save")) == ("failed", "The note is empty.")
    site.caller = Caller("7", tenant="globex")
    assert code(agent.call("save")) == "stale"
    assert (agent.names(), saved) == ([], [])


def test_a_burst_of_first_writes_each_runs_once(show, page, saved):
    show()
    results = page.evaluate("Promise.all([...'abcdefgh'].map((tag) => pywebmcp.execute('save', {tag})))")
    assert [text(each) for each in results] == [""] * 8
    assert sorted(each[-1] for each in saved) == [*"abcdefgh"]


def test_another_origin_is_refused_and_a_named_one_is_not(make_site, serve, page, agent, saved):
    cart = Toolset("cart", client_mount=True, description="A tool.")
    cart.tool(lambda: saved.append(1), name="add")
    page.route("http://localhost:1/", lambda route: route.fulfill(body="<p>", content_type="text/html"))
    for allowed in ([], ["http://localhost:1"]):
        api = serve(make_site(cart, allow_origins=allowed).app)
        page.context.grant_permissions(["local-network-access"])
        page.goto("http://localhost:1/")
        page.set_content(f'<script src="{api}/webmcp/runtime.js"></script><webmcp-tools toolset="cart"></webmcp-tools>')
        assert bool(page.evaluate("pywebmcp.execute('add')").get("isError")) == (not allowed)
    assert saved == [1]


@threaded
def test_fake_page_works_through_the_frameworks_test_client(make_site, notes):
    site = make_site(notes).page(f"<textarea></textarea>{MOUNT}")
    page = FakePage(client=site.client()).open("/").fill("textarea", "milk")
    assert page.names() == ["save"]
    assert text(page.call("save")) == ""
    assert value(page.call("last")) == ["7", 3, "milk", ""]


@pytest.mark.parametrize("host", ASGI)
@pytest.mark.parametrize("is_async", [False, True])
def test_progress_reaches_the_page_as_it_happens(show, page, agent, notes, is_async):
    proceed = threading.Semaphore(0)

    def work(ctx: Context):
        for done in (1, 2):
            ctx.progress(done, 2, f"<b>Step {done}")
            assert proceed.acquire(timeout=PATIENCE)

    async def work_async(ctx: Context):
        await asyncio.to_thread(work, ctx)

    notes.tool(work_async if is_async else work, name="work")
    show()
    agent.start("work")
    for done in (1, 2):
        page.wait_for_function(f"pywebmcp.state('work').progress?.done === {done}")
        assert page.inner_text("webmcp-progress label") == f"<b>Step {done}"
        assert page.get_by_role("progressbar").evaluate("(bar) => bar.position") == done / 2
        proceed.release()
    assert text(agent.finish()) == ""
    page.wait_for_selector("webmcp-progress", state="detached")
    assert page.evaluate("pywebmcp.state('work').progress") is None


@pytest.mark.parametrize("host", WSGI)
def test_progress_is_harmless_under_wsgi(show, page, agent, notes):
    proceed = threading.Event()
    notes.tool(lambda ctx: ctx.progress(1) or proceed.wait(PATIENCE), name="work")
    show()
    with page.expect_response("**/progress") as asked:
        agent.start("work")
    assert asked.value.json()["progress"] is None
    proceed.set()
    assert value(agent.finish()) is True


@pytest.mark.parametrize("host", ASGI)
@pytest.mark.parametrize("read_only", [True, False])
def test_cancelling_interrupts_a_read_and_lets_a_write_finish(show, agent, notes, read_only):
    started, ended, outcomes = threading.Event(), threading.Event(), []

    @notes.tool(read_only=read_only)
    async def slow(ctx: Context):
        started.set()
        while read_only or not ctx.cancelled:  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    show(on_result=lambda event: outcomes.append(event.code) or ended.set())
    agent.start("slow")
    assert started.wait(PATIENCE)
    agent.cancel()
    assert ended.wait(PATIENCE)
    assert outcomes == ["cancelled" if read_only else None]


ORDER = """<form {{ webmcp_form("orders", "order", shop=5, autosubmit=True) }}>
    <input name=item><input name=count type=number><textarea name=note></textarea><input type=checkbox name=gift>
    <input type=checkbox name=tags value=a><input type=checkbox name=tags value=b><input type=file name=photo>
    <input type=hidden name=source value=web toolparamdescription="Never writable"><button>Order</button></form>"""


@pytest.fixture
def orders(saved):
    orders = Toolset("orders")

    @orders.tool
    def order(
        shop: Bound[int],
        item: str,
        source: str,
        tags: list[str],
        gift: bool = True,
        count: int = 1,
        note: str = "",
        photo: Upload | None = None,
    ):
        """Order an item.

        Args:
            item: What to order.
        """
        if item == "moon":
            raise ToolError("We have no <moon>.")
        saved.append([shop, item, source, tags, gift, count, note, photo and (photo.name, photo.read())])
        return f"Ordered {item}."

    return orders


def test_a_plain_form_serves_the_agent(make_site, serve, page, agent, orders, saved):
    results = []
    page.goto(serve(make_site(orders, on_result=results.append).page(ORDER).app))
    agent.expect("order")
    tool = agent.tools()["order"]
    assert (tool["description"], tool["inputSchema"]["properties"]["item"]["description"]) == (
        "Order an item.",
        "What to order.",
    )
    assert "source" not in tool["inputSchema"]["properties"]
    assert failure(agent.call("order", {"item": "moon", "count": 9, "gift": True})) == ("failed", "We have no <moon>.")
    assert page.get_by_role("alert").inner_text().startswith("We have no <moon>.")
    with page.expect_navigation():
        assert text(agent.call("order", {"item": "tea", "tags": ["a", "b"], "note": "a\nb"})) == "Ordered tea."
    assert saved == [[5, "tea", "web", ["a", "b"], False, 1, "a\nb", None]]
    assert [each.code for each in results] == ["failed", None]


def test_a_plain_form_serves_a_person_with_no_javascript(make_site, serve, plain_browser, orders, saved):
    address = serve(make_site(orders).page(ORDER).app) + "/?from=here"
    with plain_browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(address)
        page.fill("[name=item]", "moon")
        page.click("button")
        assert "We have no <moon>." in page.inner_text("body")
        page.go_back()
        page.fill("[name=item]", "tea")
        page.fill("[name=count]", "2")
        page.check("[name=gift]")
        page.check("[value=b]")
        page.set_input_files("[name=photo]", {"name": "a.bin", "mimeType": "image/png", "buffer": b"\x00\xff"})
        with page.expect_navigation():
            page.click("button")
        assert page.url == address
    assert saved == [[5, "tea", "web", ["b"], True, 2, "", ("a.bin", b"\x00\xff")]]


@threaded
def test_fake_page_submits_a_plain_form(make_site, orders, saved):
    site = make_site(orders).page(ORDER)
    page = FakePage(client=site.client()).open("/")
    assert page.names() == ["order"]
    assert failure(page.call("order", {"item": "tea", "count": "many"}))[1] == "count: must be a whole number"
    assert text(page.call("order", {"item": "tea", "gift": True})) == "Ordered tea."
    site.caller = None
    assert code(page.call("order", {"item": "tea"})) == "stale"
    assert saved == [[5, "tea", "web", [], True, 1, "", None]]
    assert page.open("/").names() == []

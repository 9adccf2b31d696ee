"""`invalidate` in every request host: a stream under ASGI, and short polls under WSGI."""

import subprocess
import sys

import pytest

import pywebmcp.django
from pywebmcp import Caller, Toolset
from tests.support import Agent, threaded

MOUNT = "{{ webmcp_tools('notes') }}"


@pytest.fixture
def site(make_site, tmp_path):
    notes = Toolset("notes", description="A tool.")
    notes.tool(lambda: None, name="read")
    notes.tool(lambda: None, name="edit", permission=lambda caller: "editor" in caller.roles)
    site = make_site(notes, push=True, store=tmp_path / "store").page(MOUNT)
    site.invalidate = getattr(site, "webmcp", pywebmcp.django).invalidate
    return site


def listening(page, address):
    """Open a page, and wait until it has done all the refreshing that connecting causes."""
    lists = []
    page.on("requestfinished", lambda request: request.url.endswith("/list") and lists.append(1))
    page.goto(address)
    while len(lists) < 2:
        page.wait_for_event("requestfinished")


def promote(site, *roles):
    site.caller = Caller("7", tenant="acme", roles=roles)


def test_a_notice_for_a_caller_a_tenant_or_a_toolset_reaches_an_open_tab(site, serve, page, agent):
    listening(page, serve(site.app))
    for roles, about in ((["editor"], {"caller": 7}), ([], {"tenant": "acme"}), (["editor"], {"toolset": "notes"})):
        promote(site, *roles)
        site.invalidate(**about)
        agent.expect("read", *(["edit"] if roles else []))
    assert page.console == []


@pytest.mark.parametrize("host", ["starlette"])
def test_from_another_process_to_ten_tabs_over_one_connection(site, serve, page, agent, tmp_path):
    address, streams = serve(site.app), []
    page.context.on("request", lambda request: request.url.endswith("/events") and streams.append(request))
    listening(page, address)
    tabs = [page.context.new_page() for _ in range(9)]
    for tab in tabs:
        with tab.expect_response("**/list"):
            tab.goto(address)
    promote(site, "editor")
    script = f"""from starlette.applications import Starlette; from pywebmcp.starlette import WebMCP
WebMCP(Starlette(), [], push=True, store={str(tmp_path / "store")!r}).invalidate(caller="7")"""
    subprocess.run([sys.executable, "-c", script], check=True)
    for tab in (page, *tabs):
        Agent(tab).expect("edit", "read")
    assert len(streams) <= 2  # A stream may have reached the end of its life on a slow machine.

    page.close()
    promote(site)
    site.invalidate(caller="7")
    for tab in tabs:
        Agent(tab).expect("read")


@pytest.mark.parametrize("host", ["starlette", "flask"])
def test_a_tab_catches_up_after_a_dropped_connection(site, serve, page, agent):
    page.route("**/events", lambda route: route.abort())
    with page.expect_event("requestfailed"), page.expect_response("**/list"):
        page.goto(serve(site.app))
    promote(site, "editor")
    site.invalidate(caller="7")
    page.unroute("**/events")
    agent.expect("edit", "read")


@pytest.mark.parametrize("host", ["flask"])
@threaded
def test_only_its_own_audience_hears_a_notice(site):
    client = site.client()
    token = client.get("/").text.split('token="')[1].split('"')[0]

    def poll(after):
        lines = client.post("/webmcp/events", json={"token": token, "after": after}).text.splitlines()
        return lines[1].removeprefix("id: "), lines[2].removeprefix("data: ")

    cursor, first = poll("")
    for about in (
        {"caller": "8"},
        {"tenant": "globex"},
        {"caller": "7", "tenant": "globex"},
        {"caller": "7", "toolset": "a"},
    ):
        site.invalidate(**about)
    assert (first, poll(cursor)[1]) == ('["*"]', '["a"]')
    assert client.post("/webmcp/events", json={"token": "forged"}).json["code"] == "stale"


@pytest.mark.parametrize("host", ["starlette"])
def test_push_is_opt_in(make_site, serve, page, agent):
    notes, requests = Toolset("notes", description="A tool."), []
    notes.tool(lambda: None, name="read")
    page.on("request", lambda request: requests.append(request.url))
    page.goto(serve(make_site(notes).page(MOUNT).app))
    agent.expect("read")
    agent.call("read")
    assert not [url for url in requests if "push" in url or "events" in url]

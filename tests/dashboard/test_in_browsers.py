"""The demo, the example and the hosts, in real Chromium."""

import pyarrow as pa
import pytest
from flask import Flask, render_template_string
from playwright.sync_api import expect
from vega_datasets import local_data

from pywebmcp import Caller
from pywebmcp.dashboard import CalculatedField, State
from pywebmcp.flask import WebMCP
from pywebmcp.testing import FakePage
from tests.cli.commands import Server
from tests.dashboard.support import BY_CITY, READING, ask, weather
from tests.live.hosts import streamlit
from tests.support import ROOT, text, value

WIND = {
    "group_by": [{"field": "weather.date", "bucket": "month_of_year"}],
    "measures": [{"field": "weather.wind", "op": "mean"}],
}


@pytest.fixture(scope="module")
def demo():
    server = Server("demo", "--dashboard", "--no-open", "--port", 0)
    try:
        yield server.expect(r"http://127\.0\.0\.1:\d+/")[0]
    finally:
        server.kill()


def expect_in_inspector(page, tool, status, times):
    row = page.locator(".tool").filter(has=page.locator(".name").get_by_text(tool, exact=True))
    expect(row.locator(".status")).to_have_text(f"{status} \N{MULTIPLICATION SIGN}{times}")


def test_the_demo_draws_what_the_agent_adds_and_the_inspector_shows_the_tools_follow(demo, page, agent):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(demo)
    page.evaluate("pywebmcp.inspect()")
    days = local_data.seattle_weather()
    expect(page.locator("[data-widget=hottest] strong")).to_have_text(str(days.temp_max.max()))
    expect(page.locator("[data-widget=days] .point")).to_have_count(len(days))
    expect_in_inspector(page, "view_widget", "registered", 1)

    page.get_by_role("button", name="Blank").click()
    expect_in_inspector(page, "view_widget", "withdrawn", 1)
    title = "<img src=x> Wind"
    text(agent.call("add_widget", {"title": title, "kind": "bar", "query": WIND}))
    expect(page.locator("article .point")).to_have_count(12)
    expect(page.locator("article h2")).to_have_text(title)
    expect_in_inspector(page, "view_widget", "registered", 2)
    shown = value(agent.call("view_widget", {"widget_id": "img-src-x-wind"}))["rows"]
    assert dict(shown) == pytest.approx(days.groupby(days.date.dt.month).wind.mean().to_dict())

    expect_in_inspector(page, "execute_query", "registered", 1)
    page.get_by_role("button", name="Work out the daily range").click()
    expect_in_inspector(page, "execute_query", "registered", 2)
    assert "weather.temp_range" in str(agent.tools()["execute_query"]["inputSchema"])

    label = '<a href="/elsewhere">x</a>'
    text(
        agent.call(
            "add_calculated_field", {"table": "weather", "name": "a", "expression": f"if(wind > 0, '{label}', sky)"}
        )
    )
    query = {**WIND, "group_by": ["weather.a"]}
    text(agent.call("configure_widget", {"widget_id": "img-src-x-wind", "query": query}))
    expect(page.locator("article .xtick")).to_have_text([label])

    page.get_by_role("button", name="Close the inspector").click()
    page.get_by_role("button", name="Read only").click()
    agent.expect(*READING)
    assert page.console == []
    assert all(url.startswith(demo) for url in requested)

    page.context.clear_cookies()  # Another viewer.
    page.reload()
    expect(page.get_by_role("button", name="Temperature")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".chips")).to_have_count(0)


def test_the_example_is_short_and_draws_what_the_agent_adds(page, agent):
    script = ROOT / "examples/dashboard/app.py"
    assert len(script.read_text().splitlines()) < 30
    with streamlit.serving(script) as address:
        page.goto(address)
        expect(page.get_by_text("Ask your browser's agent")).to_be_visible(timeout=60_000)
        page.wait_for_function("window.pywebmcp?.state('add_widget')?.isRegistered")
        assert "view_widget" not in agent.names()
        text(agent.call("add_widget", {"title": "Wind", "kind": "bar", "query": WIND}))
        expect(page.get_by_test_id("stVegaLiteChart").locator("svg, canvas").first).to_be_visible()
        page.wait_for_function("pywebmcp.state('view_widget')?.isRegistered")
        assert len(value(agent.call("view_widget", {"widget_id": "wind"}))["rows"]) == 12


def flask_app(board, **settings):
    app = Flask(__name__)
    app.secret_key = "for this test only, and long enough"
    WebMCP(
        app, [board.toolset(writable=settings.pop("writable", False))], identify=lambda request: Caller("7"), **settings
    )
    app.get("/")(
        lambda: render_template_string('<head>{{ webmcp_script() }}</head><body>{{ webmcp_tools("dashboard") }}')
    )
    return app


def test_an_open_tab_follows_the_state_and_the_data_with_no_wiring(serve, page, agent):
    board = weather()
    page.goto(serve(flask_app(board, push=True)))
    agent.expect(*READING)
    board.state = State(calculated_fields=[CalculatedField(table="weather", name="range", expression="tmax - tmin")])
    agent.expect(*READING[:-1])
    board.set_data({"tides": pa.table({"height": [1.5]})})
    page.wait_for_function(
        "pywebmcp.state('execute_query').registrations === 3 && pywebmcp.state('execute_query').isRegistered"
    )
    assert value(agent.call("execute_query", {"query": {"fields": ["tides.height"]}}))["rows"] == [[1.5]]


def test_a_request_host_that_keeps_edits_in_memory_is_told_once(caplog):
    page = FakePage(client=flask_app(weather(), writable=True).test_client()).open("/")
    assert len(value(ask(page, **BY_CITY))["rows"]) == 3
    for title in "ab":
        text(page.call("add_page", {"title": title}))
    assert caplog.text.count("give it load and save") == 1

import pytest

from pywebmcp.client import UnknownTool, sync


def test_frames_that_begin_blank_are_always_listed(foreign, page):
    frames = "".join(f"<iframe src='/inner?{number}'></iframe>" for number in range(4))
    address = foreign(
        f"{frames}<script>for (const each of document.querySelectorAll('iframe')) each.contentWindow.document</script>",
        inner="<script>tool(`inner_${location.search.slice(1)}`, () => 'ok')</script>",
    )
    tab = sync.attach(page)
    for _ in range(5):
        tab.goto(address)
        # About once in a hundred loads, Chromium itself loses one of these frames' tools.
        known = page.evaluate("async () => (await document.modelContext.getTools()).map((tool) => tool.name)")
        assert known
        assert [tool.name for tool in tab.tools()] == known


def test_a_frame_that_has_no_page_yet_is_left_alone(foreign, page):
    """Reading its API can crash the tab."""
    page.add_init_script(
        """const {get} = Object.getOwnPropertyDescriptor(Document.prototype, "modelContext");
        Object.defineProperty(Document.prototype, "modelContext", {get() { window.firstRead ??= document.documentElement ? "in the page" : "too soon"; return get.call(this) }})"""
    )
    tab = sync.attach(page)
    home = "<iframe></iframe><iframe src=/inner></iframe><script>tool('outer', () => 'ok')</script>"
    tab.goto(foreign(home, inner="<p>Inner"))
    assert [tool.name for tool in tab.tools(fresh=True)] == ["outer"]
    assert page.evaluate("[frames[0].firstRead, frames[1].firstRead]") == [None, "in the page"]


def test_a_frame_whose_api_never_answers_does_not_hold_up_the_others(foreign, page):
    page.add_init_script("if (window !== top) ModelContext.prototype.getTools = () => new Promise(() => {})")
    tab = sync.attach(page)
    tab.goto(foreign("<iframe src=/inner></iframe><script>tool('outer', () => 'ok')</script>", inner="<p>Silent"))
    assert tab.call("outer").text == "ok"
    assert [tool.name for tool in tab.tools(fresh=True)] == ["outer"]


def test_arguments_never_reach_a_namesake_on_another_site(foreign, page):
    html = "<script>tool('pay', (input) => (window.given = input))</script>"
    tab = sync.attach(page)
    tab.goto(foreign(html))
    (pay,) = tab.tools()
    tab.goto(foreign(html))
    with pytest.raises(UnknownTool):
        tab.call(pay, {"card": "4000"})
    assert page.evaluate("window.given") is None

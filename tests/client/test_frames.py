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
        assert [tool.name for tool in tab.tools()] == [f"inner_{number}" for number in range(4)]


def test_arguments_never_reach_a_namesake_on_another_site(foreign, page):
    html = "<script>tool('pay', (input) => (window.given = input))</script>"
    tab = sync.attach(page)
    tab.goto(foreign(html))
    (pay,) = tab.tools()
    tab.goto(foreign(html))
    with pytest.raises(UnknownTool):
        tab.call(pay, {"card": "4000"})
    assert page.evaluate("window.given") is None

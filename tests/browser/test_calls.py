from pywebmcp import Toolset
from tests.browser.site import Site
from tests.support import value


def test_the_browser_lists_and_calls_a_python_function(serve, page, agent):
    maths = Toolset("maths")

    @maths.tool
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    page.goto(serve(Site(maths).page("{{ webmcp_tools('maths') }}").app))
    agent.expect("add")
    assert value(agent.call("add", {"a": 2, "b": 3})) == 5
    assert page.console == []

import pytest

from pywebmcp import Caller, Toolset
from pywebmcp.testing import FakePage
from tests.support import run


class AsyncDrivenPage(FakePage):
    def tools(self):
        return run(self.atools())

    def call(self, *args, **options):
        return run(self.acall(*args, **options))


@pytest.fixture(params=[FakePage, AsyncDrivenPage], ids=["sync", "async"])
def open_page(request):
    """Mounts a toolset. Every test that uses this runs through both drivers."""

    def open_page(toolset, bound=None, caller=Caller("7", tenant="acme"), **settings):  # noqa: B008
        return request.param(caller, **settings).mount(toolset, **(bound or {}))

    return open_page


@pytest.fixture
def tools():
    return Toolset("tools", description="A tool.")


@pytest.fixture
def echo(open_page):
    """Declares a tool of one parameter, `x`, and gives its schema and a way to see what the function receives."""

    def declare(annotation, **settings):
        toolset, received = Toolset("echo"), []

        @toolset.tool(read_only=True, description="Echo.")
        def echo(x: annotation):
            received.append(x)

        page = open_page(toolset, **settings)

        def send(sent):
            result = page.call("echo", {"x": sent})
            return result if result.get("isError") else received.pop()

        send.schema = page.tools()[0]["inputSchema"]
        return send

    return declare

import pytest

from pywebmcp import Bound, Toolset


@pytest.fixture
def basics():
    basics = Toolset("basics", description="A tool.")
    basics.tool(lambda: "pong", name="ping", read_only=True)
    return basics


@pytest.fixture
def editor():
    editor = Toolset("editor")

    @editor.tool
    def save(note_id: Bound[int]):
        """Save."""
        return note_id

    return editor


@pytest.fixture
def tool_changes(page):
    """Counts `toolchange` events since it was last asked."""
    page.add_init_script("window.changes = 0; document.modelContext?.addEventListener('toolchange', () => changes++)")
    # `getTools` goes through the browser, so every event of an earlier change has fired once it answers.
    return lambda: page.evaluate(
        "async () => { await document.modelContext.getTools(); return [changes, changes = 0][0] }"
    )

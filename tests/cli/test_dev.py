import httpx
import pytest
from playwright.sync_api import expect

from tests.support import PATIENCE, code, text, value

HEAD = """\
from decimal import Decimal
from typing import Annotated
from pywebmcp import Bound, Caller, FromPage, Toolset

tools = Toolset("tools")
"""

EDITOR = '''
editor = alias = Toolset("editor")

@editor.tool
def save(
    note_id: Bound[int],
    zip_code: Bound[str],
    body: Annotated[str, FromPage("#note > textarea.body")],
    count: Annotated[int, FromPage("input[name='count']")],
    pinned: Annotated[bool, FromPage(".pinned")],
    tags: Annotated[list[str], FromPage("select")],
    price: Bound[Decimal] = Decimal(0),
) -> list:
    """Save."""
    return [note_id, zip_code, body, count, pinned, tags, str(price)]
'''


def tool(name, result="'done'", parameters="", options=""):
    return f'\n@tools.tool({options})\ndef {name}({parameters}):\n    """Do it."""\n    return {result}\n'


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project" / "tools.py"


@pytest.fixture
def dev(start, file, page):
    def dev(source, *args):
        file.write_bytes(source.encode())
        server = start("dev", file, *args)
        page.goto(server.url)
        return server

    return dev


def shows(locator, content):
    expect(locator).to_contain_text(content, timeout=PATIENCE * 1000)


def test_calls_come_from_the_development_caller(dev, page, agent):
    who = tool("who", "[caller.id, caller.tenant, sorted(caller.roles)]", "caller: Caller")
    denied = tool("purge", options="permission=lambda caller: 'admin' in caller.roles")
    server = dev(HEAD + who + denied, "--caller", "7", "--tenant", "acme", "--role", "b", "--role", "a")
    agent.expect("who")
    assert value(agent.call("who")) == ["7", "acme", ["a", "b"]]
    server.expect(r"who: ok \(\d+ ms\)")
    assert page.locator("script[data-inspector=open][data-debug]").count() == 1


def test_a_tool_that_raises_is_traced_in_the_terminal(dev, agent):
    server = dev(HEAD + tool("divide", "1 / 0"))
    agent.expect("divide")
    assert code(agent.call("divide")) == "internal"
    server.expect("ZeroDivisionError")


def test_the_person_supplies_bound_and_page_values(dev, file, page, agent):
    dev(HEAD + tool("first") + EDITOR)
    agent.expect("first")
    editor = page.get_by_role("region", name="editor", exact=True)
    shows(editor, "Give note_id and zip_code")

    editor.get_by_label("note_id").fill("seven")
    editor.get_by_label("zip_code").fill("10115")
    editor.get_by_label("zip_code").press("Enter")
    shows(editor.get_by_role("alert"), "note_id")

    editor.get_by_label("note_id").fill("7")
    editor.get_by_label("price").fill("1.10")
    editor.get_by_label("price").press("Enter")
    page.wait_for_url("**note_id=7*")
    editor.get_by_label("#note > textarea.body").fill("milk")
    editor.get_by_label("input[name='count']").fill("3")
    editor.get_by_label(".pinned").check()
    editor.get_by_label("select").fill("a\nb\n")
    agent.expect("first", "save")
    supplied = [7, "10115", "milk", 3, True, ["a", "b"], "1.10"]
    assert value(agent.call("save")) == supplied

    with page.expect_event("load"):
        file.write_text(HEAD + tool("second") + EDITOR)
    agent.expect("second", "save")
    assert value(agent.call("save")) == supplied


@pytest.mark.parametrize(
    ("broken", "said"),
    [
        (HEAD + "def oops(:\n", "SyntaxError"),
        (HEAD + tool("oops", options="colour='<red>'"), "Tool 'oops' in toolset 'tools'"),
        (HEAD + "twin = Toolset('tools')", "Two toolsets are named"),
        ("raise SystemExit(4)", "SystemExit: 4"),
        ("x = 1", "has no Toolset"),
    ],
    ids=["syntax", "declaration", "set-up", "exit", "empty"],
)
def test_an_error_is_shown_until_the_next_save(dev, file, page, agent, broken, said):
    server = dev(broken)
    shows(page.get_by_role("alert"), said)
    assert "importlib" not in page.get_by_role("alert").inner_text()
    server.expect(said)
    with page.expect_event("load"):
        file.write_text(HEAD + tool("mended"))
    agent.expect("mended")
    assert text(agent.call("mended")) == "done"


def test_the_page_follows_a_neighbour_through_a_bad_save(dev, file, page, agent):
    neighbour = file.with_name("words.py")
    neighbour.write_text("WORD = 'one'")
    dev("import words\n" + HEAD + tool("word", "words.WORD"))
    agent.expect("word")
    assert text(agent.call("word")) == "one"

    with page.expect_event("load"):
        neighbour.write_text("WORD = 'two")
    shows(page.get_by_role("alert"), 'words.py", line 1')
    assert agent.names() == []

    with page.expect_event("load"):
        neighbour.write_text("WORD = 'two'")
    agent.expect("word")
    assert text(agent.call("word")) == "two"


def test_a_module_of_a_package_may_import_relatively(start, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").touch()
    (tmp_path / "shop/cart.py").write_text(HEAD + tool("empty_cart"))
    (tmp_path / "shop/main.py").write_text("from .cart import tools\nif __name__ == '__main__':\n    1 / 0")
    assert "empty_cart" in httpx.get(start("dev", "shop/main.py", cwd=tmp_path).url, timeout=PATIENCE).text


def test_a_file_from_windows_reads_the_same(dev, agent):
    dev("\ufeff" + (HEAD + tool("greet", '"""café\nau lait"""')).replace("\n", "\r\n"))
    agent.expect("greet")
    assert text(agent.call("greet")) == "café\nau lait"


def test_other_hosts_are_refused(start, file):
    file.write_text(HEAD)
    with httpx.Client(base_url=start("dev", file).url, timeout=PATIENCE) as client:
        assert client.get("/").status_code == 200
        assert client.get("/", headers={"host": "tools.example"}).status_code == 400
        assert client.post("/webmcp/call", json={}, headers={"host": "tools.example"}).status_code == 400


def test_ctrl_c_stops_it_and_the_page_says_so(dev, page):
    server = dev(HEAD)
    assert server.interrupt() == (0, "Loaded tools\n")
    expect(page.get_by_text("The server has stopped.")).to_be_visible(timeout=PATIENCE * 1000)

"""The manual's Python examples run, each page's in order, and its links lead somewhere."""

import re
import sys
import types

import pytest
from starlette.testclient import TestClient

from pywebmcp.testing import FakePage
from tests.support import ROOT, value

SKILL = ROOT / "src/pywebmcp/.agents/skills/pywebmcp/SKILL.md"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", SKILL, *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run_examples(page, monkeypatch):
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    for example in examples(page):
        exec(compile(example, page.name, "exec"), vars(module))
    return module


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, monkeypatch):
    run_examples(page, monkeypatch)


def test_the_first_example_works_in_a_browser(monkeypatch, serve, page, agent):
    app = run_examples(PAGES[0], monkeypatch).app
    assert FakePage(client=TestClient(app)).open("/").names() == ["add"]
    page.goto(serve(app))
    agent.expect("add")
    assert value(agent.call("add", {"a": 2, "b": 3})) == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_each_security_guarantee_names_tests_that_exist():
    written = {
        name
        for path in (ROOT / "tests").rglob("*.py")
        for name in re.findall(r"^def (test_\w+)", path.read_text(), re.MULTILINE)
    }
    rows = (ROOT / "docs/security.md").read_text().split("|---|---|\n")[1].splitlines()
    assert len(rows) > 20
    for row in rows:
        assert set() < set(re.findall(r"`(test_\w+)`", row)) <= written, row

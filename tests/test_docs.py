"""The manual's Python examples run, each page's in order, and its links lead somewhere."""

import importlib
import os
import re
import sys
import types
from typing import get_args

import pytest
from starlette.testclient import TestClient

import pywebmcp
from pywebmcp._core.errors import Code
from pywebmcp._core.options import ToolOptions
from pywebmcp._web.site import SiteSettings
from pywebmcp.cli._parser import build_parser
from pywebmcp.testing import FakePage
from tests.cli.commands import finished
from tests.support import ROOT, value

SKILL = ROOT / "src/pywebmcp/.agents/skills/pywebmcp/SKILL.md"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", SKILL, *sorted((ROOT / "docs").glob("*.md"))]


def read(name):
    return (ROOT / "docs" / name).read_text()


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


def test_the_django_guide_makes_a_project_whose_test_passes(tmp_path):
    env = {name: each for name, each in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}

    def python(*args):
        ended = finished(*args, program=[sys.executable], cwd=tmp_path, env=env)
        assert ended.returncode == 0, ended.stderr
        return ended.stderr

    python("-m", "django", "startproject", "mysite", ".")
    python("manage.py", "startapp", "blog")
    for name, lines in re.findall(r"^\{?# (\S+/\S+)[^\n]*\n(.*?)^```", read("django.md"), re.DOTALL | re.MULTILINE):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with (tmp_path / name).open("a") as file:
            file.write(lines)
    python("manage.py", "makemigrations")
    assert "Ran 1 test" in python("manage.py", "test")


def test_the_reference_has_every_public_name():
    reference = read("reference.md")
    rows = dict(re.findall(r"^\| \[`(pywebmcp\.[\w.]+)`(.*)", reference, re.MULTILINE))
    public = {path.stem for path in (ROOT / "src/pywebmcp").glob("[a-z]*") if path.is_dir() or path.suffix == ".py"}
    assert {name.split(".")[1] for name in rows} == public - {"cli", "demo"}
    for module, text in {"pywebmcp": reference, **rows}.items():
        assert set(importlib.import_module(module).__all__) <= set(re.findall(r"`(\w+)", text)), module


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("Options", ToolOptions.__optional_keys__),
        ("Settings", SiteSettings.__optional_keys__),
        ("Error codes", get_args(Code)),
        ("Limits", pywebmcp.Limits._fields),
    ],
    ids=["options", "settings", "codes", "limits"],
)
def test_the_reference_has_a_row_for_each(heading, names):
    section = read("reference.md").split(f"## {heading}\n")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\| ([^|]*)", section.split("---|\n")[1], re.MULTILINE)
    assert set(re.findall(r"`(\w+)", " ".join(first_cells))) == set(names)


def test_every_command_and_option_is_documented():
    [commands] = build_parser()._subparsers._group_actions
    manual = "".join(page.read_text() for page in PAGES)
    for name, command in commands.choices.items():
        assert f"[`{name}" in read("cli.md")
        assert set(re.findall(r"--[a-z-]+", command.format_usage())) <= set(re.findall(r"--[a-z-]+", manual))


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
    rows = read("security.md").split("|---|---|\n")[1].splitlines()
    assert len(rows) > 20
    for row in rows:
        assert set() < set(re.findall(r"`(test_\w+)`", row)) <= written, row

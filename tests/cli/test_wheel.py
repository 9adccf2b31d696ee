"""The package as people get it: built, and installed away from the checkout."""

import subprocess
import sys

import httpx
import pytest

from tests.cli.commands import finished
from tests.support import PATIENCE, ROOT, value


@pytest.mark.timeout(300)  # With an empty cache, this downloads every dependency.
def test_the_installed_wheel_runs(tmp_path, start, page, agent):
    def uv(*args):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *args], cwd=tmp_path, check=True)

    def install(requirement):
        uv("pip", "install", "--python", tmp_path / "venv", "--constraint", ROOT / "constraints.txt", requirement)

    uv("build", ROOT, "--out-dir", tmp_path)  # By way of the sdist, so that a file missing from either is noticed.
    (wheel,) = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, "venv")
    installed = {"program": [tmp_path / "venv/bin/pywebmcp"], "cwd": tmp_path}

    install(wheel)
    assert finished("--help", **installed).returncode == 0
    assert finished("skill", **installed).stdout.startswith("---\nname: pywebmcp\n")
    for command in (["demo"], ["dev", "tools.py"]):
        refused = finished(*command, **installed)
        assert refused.returncode == 1
        assert refused.stderr.endswith('Run: pip install "pywebmcp[cli]"\n')
        assert refused.stderr.count("\n") == 1

    install(f"{wheel}[cli]")
    demo = start("demo", **installed)
    page.goto(demo.url + "/notes/1")
    agent.expect("add_note", "delete_note", "save_note", "search_notes")
    assert value(agent.call("save_note", {"text": "From a wheel"})) == {"id": 1, "text": "From a wheel"}
    assert value(agent.call("search_notes", {"query": "wheel"})) == [{"id": 1, "text": "From a wheel"}]
    assert httpx.post(demo.url + "/notes", data={"text": "By form"}).status_code == 303
    assert page.console == []  # A missing style sheet or script would show here.

    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/tools.py").write_text("from pywebmcp.demo.tools import notes")
    page.goto(
        start("dev", "tools/tools.py", "--tenant", "home", "--role", "editor", **installed).url, timeout=PATIENCE * 1000
    )
    agent.expect("add_note", "delete_note", "search_notes")
    assert page.console == []

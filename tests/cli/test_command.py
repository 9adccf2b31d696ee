import os
import sys

import httpx
import pytest

from pywebmcp import _chrome
from tests.cli.commands import finished
from tests.support import listening_socket


def one_line(result, code):
    assert (result.returncode, result.stdout) == (code, "")
    (line,) = result.stderr.splitlines()
    return line


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def test_help_lists_the_commands_and_loads_no_server():
    result = finished("--help", program=(sys.executable, "-X", "importtime", "-m", "pywebmcp"))
    assert result.returncode == 0
    assert {"demo", "dev"} <= set(result.stdout.split())
    assert not {"uvicorn", "starlette", "jinja2", "watchfiles"} & set(result.stderr.split())


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([], "required: COMMAND"),
        (["serve"], "invalid choice"),
        (["dev"], "required: FILE.py"),
        (["demo", "--port", "65536"], "from 0 to 65535"),
        (["demo", "--port", "http"], "from 0 to 65535"),
        (["dev", "tools.py", "--caller", ""], "must not be empty"),
    ],
)
def test_wrong_usage(args, said):
    assert said in one_line(finished(*args), 2)


@pytest.mark.parametrize("command", [["demo"], ["dev", __file__]], ids=["demo", "dev"])
def test_port_in_use(command):
    with listening_socket() as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in one_line(finished(*command, "--port", port, "--no-open"), 1)


def test_missing_file(tmp_path):
    assert one_line(finished("dev", "gone.py", cwd=tmp_path), 1) == "pywebmcp dev: gone.py does not exist."
    assert "is not a file" in one_line(finished("dev", tmp_path), 1)


def test_opens_the_browser_with_webmcp_on_in_its_own_profile(start, tmp_path):
    record = tmp_path / "arguments"
    browser = script(tmp_path / "bin/chromium", f"printf '%s\\n' \"$@\" > '{record}'; exit 3")
    server = start("demo", browse=True, env={"PATH": str(tmp_path / "bin"), "PYWEBMCP_BROWSER": ""})
    server.expect(f"{browser} stopped with exit code 3")
    arguments = record.read_text().splitlines()
    assert arguments[-1] == server.url + "/"
    assert "--enable-features=WebMCP" in arguments
    assert any(each.startswith("--user-data-dir=") and "pywebmcp" in each for each in arguments)


def test_without_a_browser_it_says_what_to_do_and_keeps_serving(start, tmp_path):
    server = start("demo", browse=True, env={"PYWEBMCP_BROWSER": str(tmp_path / "nothing")})
    server.expect("PYWEBMCP_BROWSER is .* not a program")
    server.expect(f"Open {server.url}/ in a Chrome started with --enable-features=WebMCP")
    assert httpx.get(server.url).status_code == 200


@pytest.mark.parametrize(("user", "unsandboxed"), [(0, True), (1000, False)])
def test_only_root_loses_the_sandbox(monkeypatch, tmp_path, user, unsandboxed):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    assert ("--no-sandbox" in _chrome.launch_flags(tmp_path)) is unsandboxed


def test_the_setting_wins_over_path(monkeypatch, tmp_path):
    script(tmp_path / "chromium", "")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYWEBMCP_BROWSER", script(tmp_path / "chosen", ""))
    assert _chrome.find_browser() == str(tmp_path / "chosen")


def test_no_browser_anywhere(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PYWEBMCP_BROWSER", raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.raises(_chrome.BrowserNotFound, match="Install one, or set PYWEBMCP_BROWSER"):
        _chrome.find_browser()


@pytest.mark.parametrize(
    ("platform", "variable", "place"),
    [
        ("darwin", "HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("win32", "LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
    ],
)
def test_the_usual_places_are_searched(monkeypatch, tmp_path, platform, variable, place):
    installed = script(tmp_path / place, "")
    monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.delenv("PYWEBMCP_BROWSER", raising=False)
    monkeypatch.setattr(_chrome.shutil, "which", {installed: installed}.get)
    monkeypatch.setattr(sys, "platform", platform)
    assert _chrome.find_browser() == installed

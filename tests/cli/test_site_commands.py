import io
import json
import os
import pty
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock

import pytest
from starlette.responses import HTMLResponse

from pywebmcp.cli import main
from pywebmcp.cli._terminal import safe
from pywebmcp.demo.app import app as demo
from tests.cli.commands import PYWEBMCP, Server, finished
from tests.client.conftest import foreign  # noqa: F401
from tests.support import PATIENCE, in_thread, listening_socket

HOSTILE = r"\x1b[2J\x9b\u202e\r\x07"
SITE = f"""<form toolname=order tooldescription="Order it."
        onsubmit="event.preventDefault(); event.respondWith('sent')">
        <label>Item <input name=item></label><button>Order</button></form>
    <iframe></iframe>
    <script>
        tool("echo", (input) => input, {{annotations: {{readOnlyHint: true}}, inputSchema: {{type: "object",
            required: ["size"], properties: {{size: {{enum: ["S", "M"], description: "How big."}}}}}}}});
        tool("fail", () => {{ throw new Error("no order 7\\n{HOSTILE}") }}, {{description: "Bad\\n{HOSTILE}"}});
        tool("hang", () => new Promise(() => {{}}));
        tool("wipe", () => confirm("Wipe it?") ? "wiped" : "kept");
    </script>"""


@pytest.fixture
def site(foreign):  # noqa: F811
    return foreign


def run(*args, input=""):
    """In this process, which spares each test the imports."""
    with (
        mock.patch("sys.stdin", io.StringIO(input)),
        redirect_stdout(io.StringIO()) as output,
        redirect_stderr(io.StringIO()) as errors,
    ):
        code = in_thread(main, list(map(str, args)))
    return subprocess.CompletedProcess(args, code, output.getvalue(), errors.getvalue())


def complaint(result, code):
    assert result.returncode == code, result
    (line,) = result.stderr.splitlines()
    return line


def at_a_terminal(*args, early=b"", answer):
    """Run with a terminal for input, answer the question, and give the exit code, the question and the output."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, early)
    with subprocess.Popen(
        [*PYWEBMCP, *args], stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            asked = b""
            while not asked.endswith(b"[y/N] "):
                asked += (more := os.read(process.stderr.fileno(), 4096))
                assert more, asked
            os.write(keyboard, answer)
            output, _ = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
    return process.returncode, asked.decode(), output.decode()


def test_help_does_not_load_the_client():
    result = finished("call", "--help", program=(sys.executable, "-X", "importtime", "-m", "pywebmcp"))
    assert "--from-origin" in result.stdout
    assert "playwright" not in result.stderr


def test_safe_text():
    assert safe("a\x1b[2J\x9b\u202e\u2066\ud800\r\x7f") == r"a\x1b[2J\x9b\u202e\u2066\ud800\r\x7f"
    assert safe("café 👩‍💻\r\n\tnext") == "café 👩‍💻 next"
    assert safe("a\r\nb\rc", newlines=True) == "a\nb\\rc"


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["list", "localhost:1"], "does not start with http://"),
        (["list", "file:///x", "--wait", "nan"], "not a number of seconds"),
        (["list", "file:///x", "--timeout", "0"], "more than 0"),
        (["list", "file:///x", "--profile", "a", "--cdp", "b"], "not allowed with"),
        (["call", "file:///x", "t", "{a: 1}"], "not JSON"),
        (["call", "file:///x", "t", '{"a": 1e999}'], "not a finite number"),
        (["call", "file:///x", "t", "--json", "[1]"], "must be a JSON object"),
    ],
)
def test_wrong_usage(args, said, capsys):
    with pytest.raises(SystemExit) as stopped:
        sys.exit(main(args))
    (line,) = capsys.readouterr().err.splitlines()
    assert (stopped.value.code, said in line) == (2, True), line


def test_a_wrong_origin_or_no_browser(monkeypatch):
    monkeypatch.setenv("PYWEBMCP_BROWSER", "/x")
    assert "not one origin" in complaint(run("list", "file:///x", "--from-origin", "*"), 2)
    assert "not a program" in complaint(run("check", "file:///x"), 3)


def test_list_is_readable_and_safe(site):
    url = site(SITE)
    result = run("list", url)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith('echo  [read-only]\n  The echo tool.\n  - size ("S" | "M", required): How big.\n')
    assert f"fail\n  Bad {HOSTILE}\n" in result.stdout
    assert "order  [form, a person submits]" in result.stdout
    assert result.stdout.endswith(f"5 tools at {url}/\n")


def test_list_waits_for_a_late_tool(site):
    late = "<script>onload = () => setTimeout(tool, 800, 'late', () => 1)</script>"
    url = site(late, both=late + "<script>tool('early', () => 1)</script>")
    assert [each["name"] for each in json.loads(run("list", url, "--json").stdout)] == ["late"]
    assert "2 tools" in run("list", url + "/both", "--wait", 1.5).stdout


def test_list_of_frames(site):
    allowed, blocked = (site(f"<script>tool('{name}', () => 1)</script>") for name in ("allowed", "blocked"))
    url = site(f"<iframe allow=tools src={allowed}></iframe><iframe src={blocked}></iframe>")
    result = run("list", url, "--json", "--from-origin", allowed, "--from-origin", blocked)
    assert [(each["name"], each["origin"]) for each in json.loads(result.stdout)] == [("allowed", allowed)]
    assert f'No tools from {blocked}. Has its <iframe> allow="tools"?' in complaint(result, 0)


def test_no_api_differs_from_no_tools(site):
    url = site("", off=HTMLResponse("Off", headers={"permissions-policy": "tools=()"}))
    empty = run("list", url, "--json", "--wait", 0)
    assert "has WebMCP, but offered no tools within 0 s" in complaint(empty, 5)
    assert json.loads(empty.stdout) == []
    assert "No WebMCP here" in complaint(run("list", url + "/off", "--wait", 0), 4)


def test_call_reads_standard_input_with_a_byte_order_mark(site):
    result = finished("call", site(SITE), "echo", "-", input='\ufeff{"size": "é\\u009b"}', encoding="utf-8")
    assert (result.returncode, result.stdout, result.stderr) == (0, '{"size":"é\\x9b"}\n', "")


def test_a_call_that_does_not_complete_is_not_zero(site):
    url = site(SITE)
    failed = run("call", url, "fail", "--json")
    assert complaint(failed, 1) == f"pywebmcp call: fail failed: no order 7 {HOSTILE}"
    assert json.loads(failed.stdout)["content"][0]["text"] == "no order 7\n\x1b[2J\x9b\u202e\r\x07"
    assert "It offers: echo" in complaint(run("call", url, "ehco", "--wait", 0), 5)
    assert "No answer in 4 s" in complaint(run("call", url, "hang", "--timeout", 4), 7)


def test_a_pipe_cannot_approve(site):
    url = site(SITE)
    assert "Nothing has been sent" in complaint(finished("call", url, "order", input="y\n"), 6)
    dismissed = run("call", url, "wipe", input="y\n")
    assert (dismissed.returncode, dismissed.stdout) == (6, "kept\n")


def test_a_person_at_a_terminal_is_asked(site):
    url = site(SITE)
    code, asked, output = at_a_terminal("call", url, "order", '{"item": "tea"}', answer=b"y\n")
    assert (code, output) == (0, "sent\n")
    assert "item: tea" in asked
    assert at_a_terminal("call", url, "wipe", answer=b"yes\n")[::2] == (0, "wiped\n")


def test_typing_ahead_does_not_approve(serve):
    args = ("call", serve(demo), "delete_note", '{"note_id": 1}', "--json")
    code, asked, output = at_a_terminal(*args, early=b"y\n", answer=b"\n")
    assert (code, json.loads(output)["structuredContent"]["code"]) == (6, "declined")
    assert "Delete" in asked


def test_a_person_at_the_window_is_waited_for(site, launch):
    with listening_socket() as free:
        port = free.getsockname()[1]
    browser = launch("--enable-features=WebMCP", f"--remote-debugging-port={port}")
    address = f"http://127.0.0.1:{port}"
    command = Server("call", site(SITE), "order", "--headed", "--cdp", address)
    try:
        command.expect("Waiting for you in the browser's window: Order it.")
        [window] = browser.browser_type.connect_over_cdp(address).contexts[0].pages
        window.evaluate("setTimeout(() => document.querySelector('button').click())")
        command.expect("^sent$")
        assert command.process.wait(PATIENCE) == 0
    finally:
        command.kill()
        browser.close()


def test_check_gives_an_exit_code_for_ci(site):
    url = site("<script>tool('ping', () => 1)</script>", bad=f"<script>tool('{HOSTILE}', () => 1)</script>")
    passed = run("check", url)
    assert passed.returncode == 0
    assert passed.stdout.endswith("Checked 1 tool: 0 errors, 1 warning, 1 note (--notes shows them).\n")
    strict = run("check", url, "--strict", "--json")
    report = json.loads(strict.stdout)
    assert (strict.returncode, report["ok"]) == (1, False)
    assert [list(each) for each in report["findings"]] == [["id", "severity", "where", "message", "fix"]] * 2
    failed = run("check", url + "/bad", "--wait", 0)
    assert failed.returncode == 1
    assert failed.stdout.startswith(f"error registration-refused  tool {HOSTILE} ({url}/bad:")

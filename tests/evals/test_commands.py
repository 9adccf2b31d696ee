import io
import json
import os
import pty
import subprocess

import pytest

from pywebmcp.cli import main
from tests.cli.commands import PYWEBMCP
from tests.support import PATIENCE, in_thread


@pytest.fixture
def finished(capsys):
    """Runs the command in this process, as importing pydantic-ai afresh takes seconds."""
    return lambda *args: subprocess.CompletedProcess(args, in_thread(main, [*map(str, args)]), *capsys.readouterr())


@pytest.fixture
def evals(tmp_path):
    def evals(**cases):
        listed = [
            {"name": name, "messages": [{"role": "user", "content": "Go"}], "expectedCall": steps}
            for name, steps in cases.items()
        ]
        (tmp_path / "evals.json").write_text(json.dumps(listed))
        return tmp_path / "evals.json"

    return evals


def test_a_missing_tool_fails_naming_case_step_and_tool(shop, evals, finished):
    add = {"functionName": "add", "arguments": {"count": {"$gt": 2}}}
    file = evals(Pay=[add, {"functionName": "pay"}], Break=[{"functionName": "broken"}], Nothing=None)
    ran = finished("eval", shop, file, "--wait", "0.1")
    assert (ran.returncode, ran.stderr) == (1, "")
    missing, chose, _, skipped, total = ran.stdout.splitlines()
    assert missing.startswith("""FAIL case 1 "Pay", step 2 (pay): The page has no tool named 'pay'.""")
    assert chose.strip() == 'replay chose arguments.count, and called add {"count": 3}'
    assert skipped.startswith('SKIP case 3 "Nothing"')
    assert total == "0 passed, 2 failed, 1 skipped; 1 of 3 required steps met"
    assert "\x1b" not in ran.stdout


def test_a_models_score_as_json(foreign, evals, finished):
    url = foreign("<script>tool('ping', () => 'Pong')</script>")
    ran = finished("eval", url, evals(Ping=[{"functionName": "ping"}]), "--json", "--model", "test")
    report = json.loads(ran.stdout)
    assert (ran.returncode, report["passed"], report["matched"]) == (0, 1, 1)
    assert report["cases"][0]["calls"][0]["result"]["content"] == [{"type": "text", "text": "Pong"}]


def test_a_bad_file_or_model_is_one_line(shop, evals, finished):
    file = evals(Add=[{"functionName": "add", "arguments": {"item": {"$like": "T"}}}])
    for args, message in [
        (("eval", shop, file), 'case 1 "Add", step 1 (add), arguments.item: unknown operator $like'),
        (("ask", shop, "Go", "--model", "nonsense"), "Unknown model: nonsense"),
    ]:
        ran = finished(*args)
        [line] = ran.stderr.splitlines()
        assert (ran.returncode, ran.stdout) == (2, "")
        assert message in line


def test_with_no_terminal_the_answer_is_no(shop, finished, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\ny\ny\n"))
    ran = finished("ask", shop, "Go", "--model", "test")
    assert ran.returncode == 6
    assert ran.stderr.count("there is no terminal to ask on") == 2
    assert '> basket.list {}\n  completed: {"items":[]}' in ran.stderr
    assert "Out of stock \\x1b[2J" in ran.stderr
    assert "\x1b" not in ran.stdout + ran.stderr


def test_the_person_at_the_terminal_decides(shop):
    ours, theirs = pty.openpty()
    command = [*PYWEBMCP, "ask", shop, "Go", "--model", "test"]
    os.write(ours, b"\ny\nYes\n")  # Enter alone for add; yes to filling in the order, and to submitting it.
    env = {name: value for name, value in os.environ.items() if name not in ("CI", "PYTEST_VERSION")}
    ran = subprocess.run(
        command, env=env, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, text=True, timeout=PATIENCE * 3
    )
    os.close(theirs)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    assert (ran.returncode, "Ordered" in ran.stdout) == (6, True)
    assert "size" not in ran.stdout
    assert shown.startswith("\r\ny\r\nYes\r\n> ")  # The echo, and then no banner.
    assert shown.count("Allow it? [y/N]") == 2
    assert "Submit the form? [y/N]" in shown

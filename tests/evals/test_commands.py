import io
import json
import os
import pty
import select
import signal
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


def ask_at_a_terminal(url, *answers, early=b""):
    """Answer each question once it is put, with Ctrl+C for `None`. Gives the exit code, the screen and the output."""
    ours, theirs = pty.openpty()
    os.write(ours, early)
    with subprocess.Popen(
        [*PYWEBMCP, "ask", url, "Go", "--model", "test"],
        env={name: value for name, value in os.environ.items() if name not in ("CI", "PYTEST_VERSION")},
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run started in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown = b""
        try:
            for number, answer in enumerate(answers, 1):
                while shown.count(b"[y/N] ") < number:
                    shown += os.read(ours, 65536)
                if answer is None:
                    os.killpg(process.pid, signal.SIGINT)
                else:
                    os.write(ours, answer)
            output, _ = process.communicate(timeout=PATIENCE)
            while select.select([ours], [], [], 0)[0]:
                shown += os.read(ours, 65536)
        except OSError:  # Everything has been read.
            pass
        finally:
            process.kill()
            os.close(ours)
    return process.returncode, shown.decode(), output


def test_the_person_at_the_terminal_decides(shop):
    # Enter alone for add; yes to filling in the order, and to submitting it.
    code, shown, output = ask_at_a_terminal(shop, b"\n", b"y\n", b"Yes\n", early=b"y\n")
    assert (code, "Ordered" in output) == (6, True)
    assert "size" not in output
    assert shown.startswith("y\r\n> ")  # The echo, and then no banner.
    assert shown.count("Allow it? [y/N]") == 2
    assert "Submit this form? [y/N]" in shown


def test_ctrl_c_at_a_question_is_quiet(shop):
    code, shown, output = ask_at_a_terminal(shop, None)
    assert (code, shown.partition("[y/N] ")[2].strip(), output) == (130, "", "")

"""Runs the command as a person does: in a process of its own."""

import os
import queue
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from tests.support import PATIENCE

PYWEBMCP = (sys.executable, "-m", "pywebmcp")


def finished(*args, program=PYWEBMCP, **options):
    return subprocess.run([*program, *map(str, args)], capture_output=True, text=True, timeout=PATIENCE, **options)


class Server:
    """A command that serves until it is stopped. `lines` holds the output read so far, from both streams."""

    def __init__(self, *args, program=PYWEBMCP, env=None, cwd=None):
        self.process = subprocess.Popen(
            [*program, *map(str, args)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={**os.environ, "PYTHONUNBUFFERED": "", **(env or {})},
            cwd=cwd,
            start_new_session=True,
            # A test run started in the background hands down an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.lines = []
        self._unread = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self._unread.put(line)
        self._unread.put(None)

    def expect(self, pattern):
        """Wait for the next line that matches."""
        with suppress(queue.Empty):
            while (line := self._unread.get(timeout=PATIENCE)) is not None:
                self.lines.append(line)
                if match := re.search(pattern, line):
                    return match
        raise AssertionError(f"No line matched {pattern!r} in:\n{''.join(self.lines)}")

    def interrupt(self):
        """Press Ctrl+C, and give the exit code and the rest of the output."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(PATIENCE), "".join(iter(lambda: self._unread.get(timeout=PATIENCE), None))

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait(PATIENCE)

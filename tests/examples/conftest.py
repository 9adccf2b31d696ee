import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cli.commands import Server
from tests.support import NODE_MODULES, ROOT


@pytest.fixture
def start_example(tmp_path, monkeypatch):
    """Runs the commands of an example's README in a copy, on a free port, and gives the address."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("dist", "db.sqlite3"))
    shutil.copy(ROOT / "tsconfig.json", tmp_path)
    shutil.copy(ROOT / "package.json", tmp_path)
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)  # Other tests set it for their own project.

    def start(name, *port_arguments):
        folder = tmp_path / "examples" / name
        readme = (folder / "README.md").read_text()
        cwd = folder if "From this folder" in readme else tmp_path
        lines = re.search(r"```sh\n(.*?)```", readme, re.DOTALL)[1].splitlines()
        *steps, last = [shlex.split(line) for line in lines if not line.startswith(("pip install", "npm install"))]
        for step in steps:
            subprocess.run(step, cwd=cwd, check=True)
        server = Server(*port_arguments, program=last, cwd=cwd, env={"PYTHONUNBUFFERED": "1"})
        servers.callback(server.kill)
        return server.expect(r"http://127\.0\.0\.1:\d+")[0]

    with ExitStack() as servers:
        yield start

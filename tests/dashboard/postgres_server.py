"""A real PostgreSQL, reachable only through a socket in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

# None of these is what the library would choose, so an answer that leaned on the session's settings would be wrong.
SETTINGS = "-c fsync=off -c timezone=Asia/Kathmandu -c standard_conforming_strings=off -c listen_addresses=''"


@contextmanager
def running():
    """Gives a connection string."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
    assert found, "No PostgreSQL was found. scripts/test installs one."
    programs = Path(found[-1]).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    # Not under pytest's own folder, which another user cannot enter and whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="pywebmcp-pg-", dir="/tmp") as folder:

        def run(program, *args):
            command = [programs / program, "-D", f"{folder}/data", *args]
            done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        if user:
            shutil.chown(folder, user)
        run("initdb", "--no-sync", "--auth=trust", "--username=tests", "--encoding=UTF8", "--locale=C.UTF-8")
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", f"{SETTINGS} -k {folder} -p 5432")
        try:
            yield f"host={folder} port=5432 user=tests dbname=postgres"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")

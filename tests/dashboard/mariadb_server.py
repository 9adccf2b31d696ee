"""A real MariaDB, reachable only through a socket in a folder of its own."""

import getpass
import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

# The first three are not what the library would choose, so an answer that leaned on them would be wrong.
SETTINGS = [
    "--default-time-zone=+05:45",
    "--sql-mode=NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY,HIGH_NOT_PRECEDENCE,PAD_CHAR_TO_FULL_LENGTH,STRICT_ALL_TABLES",
    "--collation-server=utf8mb4_general_ci",
    "--character-set-server=utf8mb4",
    "--skip-networking",
    "--skip-grant-tables",
    "--innodb-log-file-size=4M",
    "--innodb-flush-log-at-trx-commit=0",
]


@contextmanager
def running():
    """Gives the keywords for `pymysql.connect`."""
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "No MariaDB was found. scripts/test installs one."
    # Not under pytest's own folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="pywebmcp-maria-", dir="/tmp") as folder:
        Path(folder, "tests").mkdir()  # A folder is a database.
        own = [f"--datadir={folder}", f"--tmpdir={folder}", f"--socket={folder}/socket", f"--user={getpass.getuser()}"]
        server = subprocess.Popen([program, "--no-defaults", *own, *SETTINGS], stderr=subprocess.PIPE, text=True)
        drain = threading.Thread(target=server.stderr.read)
        try:
            log = ""
            while "ready for connections" not in log:
                line = server.stderr.readline()
                assert line, log
                log += line
            drain.start()
            yield {"unix_socket": f"{folder}/socket", "user": "tests", "database": "tests"}
        finally:
            server.kill()
            server.wait()
            if drain.is_alive():
                drain.join()
            server.stderr.close()

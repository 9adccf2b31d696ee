"""A real redis-server on loopback, which can be stopped and started again at the same address."""

import shutil
import socket
import subprocess
from pathlib import Path
from typing import Self


class RedisServer:
    def __init__(self, folder: Path, *, durable: bool = True) -> None:
        program = shutil.which("redis-server")
        assert program, "No redis-server was found. scripts/test installs one."
        # Bound but not listening: it keeps the port ours while the server is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        port = self._reservation.getsockname()[1]
        self.url = f"redis://127.0.0.1:{port}/0"
        self._command = [program, "--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder), "--save", ""]
        self._command += ["--appendonly", "yes" if durable else "no"]

    def start(self) -> None:
        self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, text=True)
        said = ""
        for line in self.process.stdout or ():
            if "Ready to accept connections" in line:
                return
            said += line
        self.stop()
        raise AssertionError(f"redis-server did not start:\n{said}")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        if self.process.stdout:
            self.process.stdout.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        self._reservation.close()

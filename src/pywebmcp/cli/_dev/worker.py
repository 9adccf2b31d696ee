"""The process that serves one version of the file."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

from pywebmcp import Caller
from pywebmcp.cli._dev.app import create_app
from pywebmcp.cli._dev.loading import describe, load_toolsets
from pywebmcp.cli._serving import serve


def serve_file(file: Path, caller: Caller, listener: socket.socket) -> None:
    with suppress(KeyboardInterrupt):  # The next save may come while this one is still loading.
        try:
            toolsets = load_toolsets(file)
            app = create_app(file, caller, toolsets)
        except (Exception, SystemExit) as error:
            problem = describe(error)
            app = create_app(file, caller, [], problem)
            print(f"{problem}\nWaiting for the next save.", file=sys.stderr, flush=True)
        else:
            print(f"Loaded {', '.join(toolset.name for toolset in toolsets)}", flush=True)
        # Ctrl+C arrives twice, from the terminal and from the watcher, which would cut a lifespan short noisily.
        serve(app, listener, lifespan="off")

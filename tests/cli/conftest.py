from contextlib import ExitStack

import pytest

from tests.cli.commands import Server


@pytest.fixture
def start():
    """Start a serving command on a free port, and wait for its address."""
    with ExitStack() as servers:

        def start(*args, browse=False, **options):
            server = Server(*args, "--port", 0, *([] if browse else ["--no-open"]), **options)
            servers.callback(server.kill)
            server.url, server.port = server.expect(r"(http://127\.0\.0\.1:(\d+))/").groups()
            return server

        yield start

"""Helpers for the tests of stores."""

import multiprocessing
import time

from tests.support import PATIENCE

# Forking the test process would copy its threads' locks, and spawning would import everything again for each worker.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["tests.stores.worker", "redis"])

BRIEF = 0.05


def eventually(condition):
    """Wait for expiry, which gives no signal and runs on the store's own clock."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)

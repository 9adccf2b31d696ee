"""Mutates valid input for everything that is parsed. Each target also runs alone, as `fuzz.TARGET`."""

import importlib

from stress.run import Run

TARGETS = ("messages", "forms", "tokens", "arguments", "limits", "live", "evals", "dashboard")


def stress(run: Run) -> None:
    for name in TARGETS:
        importlib.import_module(f"{__name__}.{name}").stress(run)

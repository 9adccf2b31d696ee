"""Run Chrome Labs' WebMCP evals against a live page, by replaying them or by letting a model choose the calls."""

from pywebmcp.evals._cases import Call, Case, EvalsError, Outcome
from pywebmcp.evals._reading import load
from pywebmcp.evals._running import run_case

__all__ = ["Call", "Case", "EvalsError", "Outcome", "load", "run_case"]

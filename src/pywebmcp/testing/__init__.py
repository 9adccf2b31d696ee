"""Test tools as the agent sees them."""

from importlib.resources import files

from pywebmcp.testing._fake_page import FakePage

__all__ = ["MODEL_CONTEXT_SCRIPT", "FakePage"]

MODEL_CONTEXT_SCRIPT: str = (files(__name__) / "stand_in.js").read_text("utf-8")
"""An init script that gives a browser with no WebMCP a stand-in `document.modelContext`."""

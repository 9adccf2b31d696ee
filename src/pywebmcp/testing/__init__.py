"""Test tools as the agent sees them."""

from pywebmcp.testing._fake_page import FakePage

__all__ = ["FakePage"]

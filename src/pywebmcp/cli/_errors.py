"""Failures that the person can put right."""


class CommandError(Exception):
    """Shown as one line, with no traceback. The exit code is 1."""

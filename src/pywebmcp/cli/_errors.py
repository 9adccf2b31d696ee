"""Failures that the person can put right, and the exit codes that tell them apart."""

import sys
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    BROWSER = 3
    NO_API = 4
    NO_TOOL = 5
    NOT_APPROVED = 6
    TIMEOUT = 7


class CommandError(Exception):
    """Shown as one line, with no traceback."""

    def __init__(self, message: str, code: Exit = Exit.FAILED) -> None:
        super().__init__(message)
        self.code = code


def exit_code(error: Exception) -> Exit | None:
    """`None` for an error that is a bug, and so deserves its traceback."""
    if isinstance(error, CommandError):
        return error.code
    if isinstance(error, ModuleNotFoundError):
        return Exit.FAILED
    # Importing the client loads Playwright, and a command that has not imported it cannot have raised its errors.
    if client := sys.modules.get("pywebmcp.client._errors"):
        kinds = {client.NoWebMCP: Exit.NO_API, client.BrowserError: Exit.BROWSER, client.UnknownTool: Exit.NO_TOOL}
        return next((code for kind, code in kinds.items() if isinstance(error, kind)), None)
    return None

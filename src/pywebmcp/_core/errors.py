"""A developer's mistake raises; an agent's mistake becomes a result that it can act on."""

from typing import Literal

Code = Literal[
    "invalid_arguments", "denied", "stale", "cancelled", "too_large", "failed", "internal", "unknown_outcome"
]


class SetupError(ValueError):
    """A mistake in a declaration, a mount or a setting."""

    __module__ = "pywebmcp"


class ToolError(Exception):
    """A failure whose message is written for the agent. No other exception's message reaches it."""

    __module__ = "pywebmcp"
    code: Code = "failed"


class Refusal(ToolError):
    """A failure that the library itself found."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code

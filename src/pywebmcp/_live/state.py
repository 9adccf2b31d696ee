"""What the UI can show of a tool, or of a group of them."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class ToolState:
    """
    Attributes:
        is_supported: The browser has the API.
        is_registered: The browser has accepted the tool.
        registration_error: Why it has not.
        is_executing: A call is running.
        last_result: What the function returned in its latest success.
        error: What the latest call failed with.
        execution_count: Successful calls since the last reset.
    """

    is_supported: bool = False
    is_registered: bool = False
    registration_error: str | None = None
    is_executing: bool = False
    last_result: Any = None
    error: Exception | None = None
    execution_count: int = 0

    def reset(self) -> None:
        self.last_result, self.error, self.execution_count = None, None, 0


@dataclass(eq=False)
class GroupState:
    """
    Attributes:
        is_supported: The browser has the API.
        is_registered: Every tool that is on offer is registered.
        registration_error: The first among its tools.
        by_name: Each tool's state, by its declared name.
    """

    is_supported: bool = False
    is_registered: bool = False
    registration_error: str | None = None
    by_name: dict[str, ToolState] = field(default_factory=dict)

    @property
    def error(self) -> Exception | None:
        """The first among its tools' latest calls."""
        return next((each.error for each in self.by_name.values() if each.error), None)

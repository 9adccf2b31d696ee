"""What one query may cost."""

from dataclasses import dataclass

from pywebmcp._core import budgets
from pywebmcp._core.errors import SetupError


@dataclass(frozen=True, kw_only=True)
class QueryLimits:
    """
    Attributes:
        seconds: How long a query may run.
        memory_bytes: The working memory of the embedded engine, which its running queries share.
        rows: The most rows in any answer.
        characters: Where an answer for the agent is cut. The default is Chrome's budget for a result.
    """

    seconds: float = 10
    memory_bytes: int = 1024**3
    rows: int = 10_000
    characters: int = budgets.RESULT

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < float("inf"):
                raise SetupError(f"QueryLimits({name}=...) must be a positive number, not {value!r}.")

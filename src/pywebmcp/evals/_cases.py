"""What an evals file asks for, and what came of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pywebmcp.client import Result


class EvalsError(ValueError):
    """The file is not a usable evals file. The message names the cause and the place."""


@dataclass(frozen=True, eq=False)
class Step:
    """One expected call. `number` counts a case's steps as they are written, from 1."""

    number: int
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    optional: bool = False
    # Empty or one value, since `null` is a result that can be expected.
    result: tuple[Any, ...] = ()

    def __str__(self) -> str:
        return f"step {self.number} ({self.tool})"


@dataclass(frozen=True, eq=False)
class Group:
    ordered: bool
    members: tuple["Step | Group", ...]

    def steps(self) -> Iterator[Step]:
        for member in self.members:
            yield from member.steps() if isinstance(member, Group) else [member]


@dataclass(frozen=True)
class Message:
    """`content` is the text of a `message`, a call's arguments or a response."""

    type: Literal["message", "functioncall", "functionresponse"]
    from_user: bool
    name: str
    content: Any


@dataclass(frozen=True)
class Case:
    number: int
    name: str
    messages: tuple[Message, ...]
    expected: Group

    def __str__(self) -> str:
        return label(self.number, self.name)


def label(number: int, name: str) -> str:
    return f'case {number} "{name}"' if name else f"case {number}"


@dataclass(frozen=True)
class Call:
    """A call that was made.

    Attributes:
        result: `None` if it never reached the page, as when a model names a tool that is not there.
        chosen: The arguments for which replay picked a value, because the file gives an operator.
    """

    tool: str
    arguments: Any
    result: Result | None = None
    chosen: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        result = self.result and self.result.as_dict()
        return {"tool": self.tool, "arguments": self.arguments, "chosen": list(self.chosen), "result": result}


@dataclass(frozen=True)
class Outcome:
    """How a case went.

    Attributes:
        problem: Why it did not pass.
        step: The step at fault, if one is.
        matched: How many of its required steps were met.
    """

    case: Case
    status: Literal["passed", "failed", "skipped"]
    calls: tuple[Call, ...] = ()
    matched: int = 0
    problem: str = ""
    step: Step | None = None

    @property
    def required(self) -> int:
        return sum(not step.optional for step in self.case.expected.steps())

    def __str__(self) -> str:
        place = f"{self.case}, {self.step}" if self.step else str(self.case)
        return f"{place}: {self.problem}" if self.problem else place

    def as_dict(self) -> dict[str, Any]:
        return {
            "case": self.case.number,
            "name": self.case.name,
            "status": self.status,
            "step": self.step and self.step.number,
            "tool": self.step and self.step.tool,
            "problem": self.problem or None,
            "matched": self.matched,
            "required": self.required,
            "calls": [call.as_dict() for call in self.calls],
        }

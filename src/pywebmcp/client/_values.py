"""Tools and results, in one shape however the site made them."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pywebmcp._core.results import is_shaped

Status = Literal["completed", "failed", "waiting", "timeout", "cancelled"]

# What a browser gives for a tool that returns nothing, or empty text.
_NOTHING = (None, "undefined", "null", "Operation succeeded")


@dataclass(frozen=True)
class Tool:
    """A tool that a page offers. All of its text is the site's, and so is untrusted.

    Attributes:
        hints: Its annotations, such as `readOnlyHint`, where they are true.
        form: For a declarative form, whether it is `"manual"` (a person submits) or `"autosubmit"`.
        frame: The Playwright frame that it lives in.
    """

    name: str
    title: str
    description: str
    input_schema: Any
    hints: frozenset[str]
    origin: str
    form: Literal["manual", "autosubmit"] | None
    in_top_frame: bool
    frame: Any = field(repr=False)

    @property
    def read_only(self) -> bool:
        return "readOnlyHint" in self.hints

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": self.input_schema,
            "annotations": dict.fromkeys(sorted(self.hints), True),
            "origin": self.origin,
            "form": self.form,
        }


@dataclass(frozen=True)
class Navigation:
    """Where a call took the page. `status` is `None` where the request failed or was not HTTP."""

    url: str
    status: int | None
    json_ld: list[Any]


@dataclass(frozen=True)
class Prompt:
    """What a call is waiting for a person to do.

    Attributes:
        kind: A `form` that the agent has filled, a pywebmcp `approval`, or some other `dialog` of the page's.
        text: What the person would read.
        fields: The form's values, or the arguments to approve.
    """

    kind: Literal["form", "approval", "dialog"]
    text: str
    fields: list[list[str]]


@dataclass(frozen=True)
class Result:
    """How a call ended, or that it is waiting.

    Attributes:
        status: Only `completed` is a success.
        content: MCP content blocks. A plain value or a thrown message is one text block.
        structured: The `structuredContent` of an MCP-shaped result.
        navigation: Set if the call took the page somewhere.
        prompt: Set while it is `waiting`.
    """

    status: Status
    content: list[dict[str, Any]]
    structured: Any = None
    navigation: Navigation | None = None
    prompt: Prompt | None = None
    call: Any = field(default=None, repr=False, compare=False)

    @property
    def ok(self) -> bool:
        return self.status == "completed"

    @property
    def text(self) -> str:
        return "\n".join(str(block.get("text", "")) for block in self.content if block.get("type") == "text")

    @property
    def value(self) -> Any:
        """The text, parsed if it is JSON; `None` if there is none."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return self.text or None

    @property
    def code(self) -> str | None:
        """The failure's code, if the site gives one as pywebmcp does."""
        code = self.structured.get("code") if isinstance(self.structured, dict) and not self.ok else None
        return code if isinstance(code, str) else None

    def as_dict(self) -> dict[str, Any]:
        """An MCP result, with `status` and whichever of `navigation` and `prompt` apply."""
        more = {
            "structuredContent": self.structured,
            "navigation": self.navigation and asdict(self.navigation),
            "prompt": self.prompt and asdict(self.prompt),
        }
        present = {name: each for name, each in more.items() if each is not None}
        return {"status": self.status, "isError": not self.ok, "content": self.content, **present}


def saying(status: Status, text: str, **more: Any) -> Result:
    return Result(status, [{"type": "text", "text": text}], **more)


def result_of(answer: str | None) -> Result:
    """From the text that `executeTool` gives. It is passed on as it is, so no number is rounded."""
    if answer in _NOTHING:
        return Result("completed", [])
    assert answer is not None
    try:
        shaped = (
            json.loads(answer) if answer.startswith("{") and ('"content"' in answer or '"isError"' in answer) else {}
        )
    except (ValueError, RecursionError):
        shaped = {}
    status: Status = "failed" if shaped.get("isError") is True else "completed"
    if is_shaped(shaped):
        return Result(status, shaped["content"], shaped.get("structuredContent"))
    return saying(status, answer)

"""What the app-wide hooks receive."""

from typing import Any, Literal, NamedTuple

from pywebmcp._core.caller import Caller
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function
from pywebmcp._core.log import log_fault


class CallEvent(NamedTuple):
    """A call that passed every check and is about to run. `args` is `None` unless `include_args=True`."""

    name: str
    toolset: str
    caller: Caller | None
    args: dict[str, Any] | None


class ResultEvent(NamedTuple):
    """How a call ended, refusals included.

    Attributes:
        name: The tool's declared name; empty if the call was refused before it could be read.
        toolset: The toolset's name; empty if the call had no valid mount.
        caller: Who called, as far as it is known.
        ok: Whether the agent got a success.
        code: The failure's code.
        duration: Seconds from the first check to the result.
        result: The result as the agent sees it.
        error: What was raised.
        args: With `include_args=True`, the validated arguments, or the agent's own if they were refused.
    """

    name: str
    toolset: str
    caller: Caller | None
    ok: bool
    code: str | None
    duration: float
    result: Any
    error: BaseException | None
    args: dict[str, Any] | None


class DecisionEvent(NamedTuple):
    """Whether a call's permissions allowed it. `action` is the policy's, where there is one."""

    name: str
    toolset: str
    caller: Caller | None
    allowed: bool
    reason: str
    action: str | None
    args: dict[str, Any] | None


class ApprovalEvent(NamedTuple):
    """One step in the life of an approval.

    Attributes:
        step: What happened.
        id: The same for every step of one approval.
        name: The tool.
        toolset: Its toolset.
        caller: The id of the person whose agent asked.
        tenant: Their tenant.
        kind: Who answers: the page's `dialog`, the `caller` through the app, or some `other` person.
        by: The id of whoever answered through the app. Never set for a dialog, which an agent can press too.
        text: With `include_args=True`, what was shown.
        args: With `include_args=True`, the arguments.
    """

    step: Literal["requested", "approved", "rejected", "declined", "used"]
    id: str
    name: str
    toolset: str
    caller: str | None
    tenant: str | None
    kind: Literal["dialog", "caller", "other"]
    by: str | None
    text: str | None
    args: dict[str, Any] | None


def notify(hook: Function, event: object) -> Flow[None]:
    try:
        yield hook, (event,), NO_KEYWORDS
    except Exception as error:
        log_fault("A hook", error)

"""What the app-wide `on_call` and `on_result` hooks receive."""

from typing import Any, NamedTuple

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


def notify(hook: Function, event: object) -> Flow[None]:
    try:
        yield hook, (event,), NO_KEYWORDS
    except Exception as error:
        log_fault("A hook", error)

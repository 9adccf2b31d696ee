"""`pywebmcp ask`: has a model do a task with a page's tools."""

import asyncio
import json
import signal
import sys
from argparse import Namespace
from typing import Any

import pydantic_ai
from pydantic_ai import Agent, AgentRunError, UserError
from pydantic_ai.models import Model, infer_model

from pywebmcp.ai import PageToolset, instructions
from pywebmcp.cli._errors import CommandError, Exit
from pywebmcp.cli._site import connect_options
from pywebmcp.cli._terminal import safe
from pywebmcp.client import Page, Result, Tool, connect

_LONGEST_RESULT_SHOWN = 300
_RETRIES = 3


def run(args: Namespace) -> int:
    return asyncio.run(_ask(args, model_named(args.model)))


def model_named(name: str) -> Model:
    """Finds a wrong name, a missing provider package or a missing key before the browser starts."""
    pydantic_ai.BANNER_ENABLED = False  # It would come between the command's own lines.
    try:
        return infer_model(name)
    except (UserError, ImportError) as error:
        raise CommandError(str(error), Exit.USAGE) from None


async def _ask(args: Namespace, model: Model) -> int:
    async with connect(args.url, **connect_options(args)) as page:
        if not await page.tools(wait=args.wait):
            raise CommandError("The page offers no tools.", Exit.NO_TOOL)
        person = _Person(page, has_window=args.headed or bool(args.cdp), timeout=args.timeout)
        toolset = PageToolset(
            page,
            approve=person.approve,
            on_waiting=person.answer,
            on_call=person.see_call,
            on_result=person.see_result,
            timeout=args.timeout,
        )
        try:
            ran = await Agent(model, instructions=instructions(), toolsets=[toolset], retries=_RETRIES).run(args.task)
        except (AgentRunError, UserError) as error:
            raise CommandError(f"The model did not finish: {error}") from None
    print(safe(ran.output, newlines=True))
    return Exit.NOT_APPROVED if person.refused else Exit.OK


class _Person:
    """Talks on standard error, so that standard output holds the answer alone."""

    def __init__(self, page: Page, *, has_window: bool, timeout: float) -> None:
        self._page, self._has_window, self._timeout = page, has_window, timeout
        self.refused = False

    def see_call(self, tool: Tool, arguments: dict[str, Any]) -> None:
        _say(f"> {tool.name} {json.dumps(arguments, ensure_ascii=False)}")

    def see_result(self, tool: Tool, arguments: dict[str, Any], result: Result) -> None:
        self.refused |= result.status == "cancelled"
        text = result.text[:_LONGEST_RESULT_SHOWN] + "…" * (len(result.text) > _LONGEST_RESULT_SHOWN)
        _say(f"  {result.status}: {text}" if text else f"  {result.status}")

    def approve(self, tool: Tool, arguments: dict[str, Any]) -> bool:
        return _confirm(f"  This may change something at {tool.origin}. Allow it?")

    async def answer(self, waiting: Result) -> Result:
        assert waiting.prompt is not None
        _say(f"  The page asks: {waiting.prompt.text}")
        for field in waiting.prompt.fields:
            _say(f"    {': '.join(map(str, field))}")
        if self._has_window:
            _say("  Answer it in the browser's window.")
            return await self._page.wait_for_person(waiting)
        if waiting.prompt.kind == "dialog":
            _say("  It can be answered only in a window. Run with --headed.")
            return waiting
        accepted = _confirm("  Submit the form?" if waiting.prompt.kind == "form" else "  Approve it?")
        self.refused |= not accepted
        return await self._page.answer(waiting, accepted, timeout=self._timeout)


def _say(text: str, end: str = "\n") -> None:
    print(safe(text), end=end, file=sys.stderr, flush=True)


def _confirm(question: str) -> bool:
    # With standard error sent elsewhere, the person would be answering a question that they cannot see.
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        _say(f"{question} No: there is no terminal to ask on.")
        return False
    # asyncio's handler only cancels the task, which would leave the read waiting.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        try:
            _say(f"{question} [y/N] ", end="")
            return sys.stdin.readline().strip().lower() in ("y", "yes")
        finally:
            signal.signal(signal.SIGINT, handler)
    except KeyboardInterrupt:
        signal.raise_signal(signal.SIGINT)
        return False

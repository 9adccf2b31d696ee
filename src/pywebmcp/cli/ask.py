"""`pywebmcp ask`: has a model do a task with a page's tools."""

import asyncio
import json
import sys
from argparse import Namespace
from typing import Any

import pydantic_ai
from pydantic_ai import Agent, AgentRunError, UserError
from pydantic_ai.models import Model, infer_model

from pywebmcp.ai import PageToolset, instructions
from pywebmcp.cli._errors import CommandError, Exit
from pywebmcp.cli._person import Person
from pywebmcp.cli._site import connect_options
from pywebmcp.cli._terminal import is_terminal, safe, say
from pywebmcp.client import Result, Tool, connect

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
    # With standard error sent elsewhere, the person would be allowing a call that they cannot see.
    person = Person(has_window=args.headed, has_terminal=is_terminal(sys.stdin, sys.stderr))
    statuses = set()

    def show_result(tool: Tool, arguments: dict[str, Any], result: Result) -> None:
        statuses.add(result.status)
        text = result.text[:_LONGEST_RESULT_SHOWN] + "…" * (len(result.text) > _LONGEST_RESULT_SHOWN)
        say(f"  {result.status}: {text}" if text else f"  {result.status}")

    async def see_through(waiting: Result) -> Result:
        result = await person.see_through(page, waiting, args.timeout)
        if result.prompt is not None:
            say(f"The page asks: {result.prompt.text}", "It can be answered only in a window. Run with --headed.")
        return result

    async with connect(args.url, **connect_options(args)) as page:
        if not await page.tools(wait=args.wait):
            raise CommandError("The page offers no tools.", Exit.NO_TOOL)
        page.playwright.on("dialog", person.answer_box)
        toolset = PageToolset(
            page,
            approve=lambda tool, _: person.agrees(f"  This may change something at {tool.origin}. Allow it?"),
            on_waiting=see_through,
            on_call=lambda tool, arguments: say(f"> {tool.name} {json.dumps(arguments, ensure_ascii=False)}"),
            on_result=show_result,
            timeout=args.timeout,
        )
        try:
            ran = await Agent(model, instructions=instructions(), toolsets=[toolset], retries=_RETRIES).run(args.task)
        except (AgentRunError, UserError) as error:
            raise CommandError(f"The model did not finish: {error}") from None
    print(safe(ran.output, newlines=True))
    return Exit.NOT_APPROVED if person.refusal or "cancelled" in statuses else Exit.OK

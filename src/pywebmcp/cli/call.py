"""`pywebmcp call`: run one of a page's tools, once."""

import asyncio
import json
import math
import sys
from argparse import Namespace
from typing import Any

from pywebmcp.cli._errors import CommandError, Exit
from pywebmcp.cli._person import Person
from pywebmcp.cli._site import connect_options, explaining_no_api, waits
from pywebmcp.cli._terminal import is_terminal, print_json, safe, say
from pywebmcp.client import Result, connect

_EXITS = {
    "completed": Exit.OK,
    "failed": Exit.FAILED,
    "waiting": Exit.NOT_APPROVED,
    "cancelled": Exit.NOT_APPROVED,
    "timeout": Exit.TIMEOUT,
}


def run(args: Namespace) -> int:
    arguments, person = _read(args.arguments), Person(has_window=args.headed, has_terminal=is_terminal(sys.stdin))
    with explaining_no_api():
        result = asyncio.run(_call(args, arguments, person))
    code = Exit.NOT_APPROVED if person.refusal or result.code == "declined" else _EXITS[result.status]
    if args.json:
        print_json(result.as_dict())
    elif result.ok:
        _show(result)
    if code is not Exit.OK:
        raise CommandError(person.refusal or _why(args.name, result), code)
    return code


async def _call(args: Namespace, arguments: dict[str, Any], person: Person) -> Result:
    async with connect(args.url, **connect_options(args)) as page:
        tool = await page.wait_for(args.name, timeout=sum(waits(args)))
        page.playwright.on("dialog", person.answer_box)
        return await person.see_through(page, await page.call(tool, arguments, timeout=args.timeout), args.timeout)


def _read(given: str | None) -> dict[str, Any]:
    if given is None:
        return {}
    try:
        # From bytes, `json` reads a byte order mark, and the UTF-16 that PowerShell writes.
        source = sys.stdin.buffer.read() if given == "-" else given.removeprefix("\ufeff")
        arguments = json.loads(source, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise CommandError(f"The arguments are not JSON: {error}", Exit.USAGE) from None
    if not isinstance(arguments, dict):
        raise CommandError("""The arguments must be a JSON object, such as '{"query": "tea"}'.""", Exit.USAGE)
    return arguments


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _show(result: Result) -> None:
    if sys.stdout.isatty() and isinstance(result.value, dict | list):
        print(safe(json.dumps(result.value, indent=2, ensure_ascii=False), newlines=True))
    elif result.text:
        print(safe(result.text, newlines=True))
    elif result.structured is not None:
        print_json(result.structured)
    if others := [str(block.get("type")) for block in result.content if block.get("type") != "text"]:
        say(f"Not shown: {', '.join(others)}. Use --json.")
    if result.navigation and result.navigation.url not in result.text:
        say(f"The page went to {result.navigation.url}.")


def _why(name: str, result: Result) -> str:
    if result.prompt is not None:
        how = "Use --headed" if result.prompt.kind == "dialog" else "Run this in a terminal, or with --headed"
        return f'{result.text} {how}, to answer "{result.prompt.text}"'
    if result.status == "failed":
        return f"{name} failed{f' ({result.code})' if result.code else ''}: {result.text or 'it gave no reason.'}"
    return result.text

"""`pywebmcp list`: the tools that a page offers."""

import asyncio
import json
from argparse import Namespace
from typing import Any

from pywebmcp._core.checks import check_origins
from pywebmcp.cli._errors import CommandError, Exit
from pywebmcp.cli._site import connect_options, explaining_no_api, waits
from pywebmcp.cli._terminal import counted, print_json, safe, say, styled, wrapped
from pywebmcp.client import Tool, connect

_HINTS = {"readOnlyHint": "read-only", "untrustedContentHint": "untrusted output", "consequentialHint": "consequential"}
_FORMS = {"manual": "form, a person submits", "autosubmit": "form, submits itself"}
_MOST_CHOICES = 8


def run(args: Namespace) -> int:
    with explaining_no_api():
        url, status, tools = asyncio.run(_list(args))
    if args.json:
        print_json([tool.as_dict() for tool in tools])
    elif tools:
        for tool in tools:
            _show(tool)
        print(f"{counted(len(tools), 'tool')} at {safe(url)}")
    for origin in check_origins(args.from_origins, "--from-origin"):
        if all(tool.origin != origin for tool in tools):
            say(f'pywebmcp list: No tools from {origin}. Has its <iframe> allow="tools"?')
    if not tools:
        why = f"answered HTTP {status}, and" if status >= 400 else "has WebMCP, but"
        waited = f"{sum(waits(args)):g} s (see --wait, and pywebmcp check)"
        raise CommandError(f"{url} {why} offered no tools within {waited}.", Exit.NO_TOOL)
    return Exit.OK


async def _list(args: Namespace) -> tuple[str, int, list[Tool]]:
    wait, linger = waits(args)
    async with connect("about:blank", **connect_options(args)) as page:
        arrival = await page.goto(args.url, timeout=args.timeout)
        await asyncio.sleep(linger)
        tools = await page.tools(wait=wait)
        return page.url, arrival.status or 0, tools


def _show(tool: Tool) -> None:
    marks = [_HINTS.get(hint, hint) for hint in sorted(tool.hints)]
    marks += [_FORMS[tool.form]] if tool.form else []
    marks += [] if tool.in_top_frame else [f"in a frame of {tool.origin}"]
    heading = [styled(tool.name, "bold"), safe(tool.title), styled(f"[{'; '.join(marks)}]", "dim") if marks else ""]
    print("  ".join(filter(None, heading)))
    print(wrapped(tool.description))
    schema = tool.input_schema if isinstance(tool.input_schema, dict) else {}
    properties, required = schema.get("properties"), schema.get("required")
    for name, each in properties.items() if isinstance(properties, dict) else ():
        need = ", required" if isinstance(required, list) and name in required else ""
        about = each.get("description") if isinstance(each, dict) else None
        print(wrapped(f"- {name} ({_kind(each)}{need})" + (f": {about}" if about else ""), hanging=2))
    print()


def _kind(schema: Any, depth: int = 0) -> str:
    if not isinstance(schema, dict) or depth > 3:
        return "any"
    if "const" in schema:
        label = schema.get("title", schema["const"])
        return json.dumps(schema["const"], ensure_ascii=False) + ("" if label == schema["const"] else f" = {label}")
    if isinstance(members := schema.get("anyOf") or schema.get("oneOf"), list):
        return _either(list(dict.fromkeys(_kind(each, depth + 1) for each in members)))
    if isinstance(schema.get("enum"), list):
        return _either([json.dumps(each, ensure_ascii=False) for each in schema["enum"]])
    kind = schema.get("format") or schema.get("type", "any")
    if kind == "array":
        return f"array of {_kind(schema.get('items'), depth + 1)}"
    return " | ".join(map(str, kind)) if isinstance(kind, list) else str(kind)


def _either(choices: list[str]) -> str:
    more = len(choices) - _MOST_CHOICES
    return " | ".join(choices[:_MOST_CHOICES] + ([f"{more} more"] if more > 0 else []))

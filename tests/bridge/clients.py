"""The official MCP client, joined to a bridge."""

import asyncio
import functools
from contextlib import asynccontextmanager

import mcp_types as types
from mcp import Client

from pywebmcp.bridge import Bridge
from pywebmcp.client import connect
from tests.support import PATIENCE, run

ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
FIXED = LIST, CALL, OPEN = "webmcp_list_tools", "webmcp_call_tool", "webmcp_open_page"


def in_loop(test):
    return functools.wraps(test)(lambda **fixtures: run(asyncio.wait_for(test(**fixtures), PATIENCE * 3)))


@asynccontextmanager
async def bridged(url, mode="auto", person=None, **options):
    """A client of a bridge in this process, and the Playwright page behind it."""
    async with connect(url, from_origins=options.get("from_origins", ())) as page:
        bridge = await Bridge.start(page, url, **options)
        async with Client(bridge.server, mode=mode, elicitation_callback=person) as client:
            yield client, page.playwright


class Person:
    """Gives each of `answers` in turn. `None` declines."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        answer = self.answers.pop(0)
        if isinstance(answer, types.ElicitResult):
            return answer
        if answer is None:
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content={"answer": answer})


async def tools(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools if tool.name not in FIXED}


def words(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


async def said(client, name, args=None):
    result = await client.call_tool(name, args)
    assert not result.is_error, result
    return words(result)


async def failed(client, name, args=None):
    result = await client.call_tool(name, args)
    assert result.is_error, result
    return result.structured_content["status"], words(result)

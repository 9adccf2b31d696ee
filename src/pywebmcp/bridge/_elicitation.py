"""Puts questions to an MCP client's user, in the way of each protocol era."""

import asyncio
import secrets
from collections.abc import Callable, Coroutine
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from pywebmcp.bridge._questions import Ask, Question, answer_in
from pywebmcp.bridge._results import failure

Work = Callable[[Ask | None], Coroutine[Any, Any, types.CallToolResult]]
Reply = types.CallToolResult | types.InputRequiredResult

_FORMS = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))
_KEY = "person"


class _Conversation:
    """A call that outlives its request. The client repeats the request with the answer, and nothing runs twice."""

    def __init__(self, params: types.CallToolRequestParams, work: Work) -> None:
        self.request = (params.name, params.arguments or {})
        self.question: asyncio.Future[Question] = asyncio.Future()
        self.answer: asyncio.Future[object] = asyncio.Future()
        self.task = asyncio.create_task(work(self._ask))

    async def _ask(self, question: Question) -> object:
        self.answer = asyncio.Future()
        self.question.set_result(question)
        return await self.answer


class Elicitation:
    def __init__(self) -> None:
        self._open: dict[str, _Conversation] = {}

    async def run(self, ctx: ServerRequestContext[Any], params: types.CallToolRequestParams, work: Work) -> Reply:
        if params.request_state is not None:
            return await self._resume(params.request_state, params)
        if not ctx.session.check_client_capability(_FORMS):
            return await work(None)
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return await self._next(_Conversation(params, work))

        async def ask(question: Question) -> object:
            form = question.as_params()
            try:
                return answer_in(await ctx.session.elicit_form(form.message, form.requested_schema, ctx.request_id))
            except (MCPError, ValueError):
                return None

        return await work(ask)

    async def _resume(self, state: str, params: types.CallToolRequestParams) -> Reply:
        talk = self._open.get(state)
        if talk is None or talk.answer.done() or talk.request != (params.name, params.arguments or {}):
            return failure("failed", "That question is not open, so this answer was not used.")
        del self._open[state]
        talk.question = asyncio.Future()
        talk.answer.set_result(answer_in((params.input_responses or {}).get(_KEY)))
        return await self._next(talk)

    async def _next(self, talk: _Conversation) -> Reply:
        either: list[asyncio.Future[Any]] = [talk.task, talk.question]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            talk.task.cancel()
            raise
        if talk.task.done():
            return talk.task.result()
        state = secrets.token_urlsafe()
        self._open[state] = talk
        talk.task.add_done_callback(lambda _: self._open.pop(state, None))
        asked = types.ElicitRequest(params=talk.question.result().as_params())
        return types.InputRequiredResult(input_requests={_KEY: asked}, request_state=state)

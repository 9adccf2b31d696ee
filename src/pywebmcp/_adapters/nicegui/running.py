"""Runs application code as NiceGUI runs its handlers: on the event loop, inside its own tab."""

import inspect
from collections.abc import Awaitable
from typing import Any

from nicegui import Client

from pywebmcp._core.flow import Flow, Function, Step
from pywebmcp._core.framework import Framework
from pywebmcp._core.tool import Tool


class InsideTab(Framework):
    """NiceGUI keeps the current slot for each task, and the pipeline may await code in a task of its own."""

    def run_option(self, step: Step, request: Client) -> Flow[Any]:
        return (yield _inside(request, step))

    def run_tool(self, tool: Tool, step: Step, request: Client) -> Flow[Any]:
        return self.checked((yield _inside(request, step)))


def _inside(client: Client | None, step: Step) -> Step:
    function, args, kwargs = step
    if function.quick or client is None:  # Who may approve is asked outside any call.
        return step

    async def finish(pending: Awaitable[Any]) -> Any:
        with client:
            return await pending

    def call() -> Any:
        with client:
            value = function.call(*args, **kwargs)
        return finish(value) if inspect.isawaitable(value) else value

    return Function(call, function.on_cancel), (), {}

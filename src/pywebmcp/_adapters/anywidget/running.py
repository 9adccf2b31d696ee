"""Runs a flow where a widget's own callback would run.

The hosts tie state and output to the thread and the message that is being handled. So sync code runs there and then,
and only what follows the first async step becomes a task, which leaves the kernel free to hear a cancellation.
"""

import asyncio
import contextvars

from pywebmcp._core.context import Cancellation
from pywebmcp._core.drivers import run_async, run_sync
from pywebmcp._core.flow import Flow, Step
from pywebmcp._core.threads import inline


def start(flow: Flow[None], cancellation: Cancellation) -> asyncio.Task[None] | None:
    """Gives the task that will finish the flow, if it has not finished already."""
    context = contextvars.copy_context()
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        loop = None
    if loop is None:
        context.run(run_sync, flow)
        return None
    step = context.run(run_sync, _until_async(flow))
    return None if step is None else loop.create_task(run_async(flow, cancellation, inline, step), context=context)


def _until_async(flow: Flow[None]) -> Flow[Step | None]:
    try:
        step = next(flow)
        while not step[0].is_async:
            try:
                value = yield step
            except Exception as error:
                step = flow.throw(error)
            else:
                step = flow.send(value)
    except StopIteration:
        return None
    except GeneratorExit:
        flow.close()
        raise
    return step

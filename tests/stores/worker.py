"""One worker process of an app whose tools need approval."""

import os
import signal

import uvicorn
from starlette.applications import Starlette
from starlette.responses import HTMLResponse

from pywebmcp import Caller, Confirm, Context, Toolset
from pywebmcp.starlette import WebMCP


def build(address, runs, dies_at=None):
    """Each run adds a line to the file `runs`. The process is killed when a call reaches the stage `dies_at`."""

    def reach(stage):
        if stage == dies_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return True

    def pay(ctx: Context):
        with runs.open("a") as file:
            file.write(f"{ctx.approval_id}\n")
        reach("running")

    async def page(request):
        return HTMLResponse(await webmcp.render(request, tools))

    tools = Toolset("payments", description="Pay.")
    tools.tool(pay, name="dialog", confirm=Confirm("Pay?", when=lambda: reach("checking")))
    tools.tool(pay, name="second", confirm=Confirm("Pay?", when=lambda: reach("checking"), by=lambda caller: True))
    app = Starlette()
    app.add_route("/", page)
    webmcp = WebMCP(
        app,
        [tools],
        store=address,
        identify=lambda request: Caller("7", tenant="acme"),
        on_approval=lambda event: reach(event.step),
        on_call=lambda event: reach("claimed"),
        on_result=lambda event: event.ok and reach("finished"),
    )
    return app, webmcp


def serve(listener, *options):
    uvicorn.Server(uvicorn.Config(build(*options)[0], log_config=None, access_log=False, ws="none")).run([listener])

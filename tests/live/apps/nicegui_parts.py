"""A page for each part of NiceGUI that tools have to follow."""

import asyncio
import gc
import weakref

from fastapi import FastAPI
from nicegui import app, ui

from pywebmcp import Caller, Context, ToolError
from pywebmcp.nicegui import override, registered_tools, tool

site = FastAPI()
closures, sessions = weakref.WeakSet(), weakref.WeakSet()
ui.button.default_props("no-caps")


def named(name, **options):
    def answer(ctx: Context) -> str:
        """Say who is asking."""
        return f"{name} for {ctx.caller.id}"

    return tool(answer, name=name, **options)


@ui.page("/containers")
@ui.page("/containers/other")
def containers():
    with ui.dialog().props("transition-duration=0") as dialog, ui.card():
        named("in_dialog", description=lambda: f"Shown is {shown.value}.")
        named("behind_dialog", while_hidden=True)
        ui.button("Close", on_click=dialog.close)
    ui.button("Open", on_click=dialog.open)
    with ui.tabs().props("no-caps") as tabs:
        ui.tab("one")
        ui.tab("two")
    with ui.tab_panels(tabs, value="one", animated=False):
        for name in ("one", "two"):
            with ui.tab_panel(name):
                named(name)
    shown = ui.checkbox("Shown")
    with ui.card().bind_visibility_from(shown, "value"):
        named("in_card")

    def home():
        named("home")
        named("everywhere", page_wide=True)

    ui.sub_pages({"/containers": home, "/containers/other": lambda: named("other")})
    ui.link("Other", "/containers/other")
    ui.link("Home", "/containers")
    ui.button("Delete dialog", on_click=dialog.delete)


@ui.page("/context", reconnect_timeout=60)
async def context():
    await ui.context.client.connected()

    async def has_note():
        return "note" in app.storage.tab

    @tool
    async def write(note: str) -> int:
        """Keep a note."""
        await asyncio.sleep(0)
        app.storage.tab["note"] = app.storage.user["note"] = note
        ui.notify("Kept")
        return len(note)

    @tool(enabled=has_note, read_only=True)
    def read() -> str:
        """Read the end of the note."""
        return app.storage.tab["note"][-2:] + app.storage.user["note"][-2:]

    @ui.refreshable
    def inner():
        ui.button("Unmount", on_click=named("who").unmount)

    with override(identify=lambda client: Caller(client.request.query_params["as"])):
        inner()

    @tool
    def redraw() -> None:
        """Draw the inner part again."""
        inner.refresh()


@ui.page("/consuming")
def consuming():
    said = ui.label()

    async def run(name):
        try:
            said.text = (await tools.execute(name, {}))["content"][0]["text"]
        except ToolError as error:
            said.text = str(error)

    tools = registered_tools(on_change=lambda: listed.set_text(f"Listed: {[each.name for each in tools.tools]}"))
    listed = ui.label()
    with override(identify=lambda client: Caller("ada")):
        ui.button("Unmount", on_click=named("greet").unmount)
    ui.button("Run", on_click=lambda: run("greet"))


@ui.page("/churn")
def churn():
    box = ui.column()

    @tool
    def fill(count: int) -> None:
        """Replace the tools in the box."""
        with box.clear():
            for number in range(count):
                closures.add(named(f"tool_{number}", while_hidden=number % 2 == 0).__wrapped__)

    @tool(read_only=True)
    async def stall() -> None:
        """Wait until cancelled."""
        await asyncio.Event().wait()

    sessions.add(stall.group.session)


@site.get("/left")
async def left():
    gc.collect()
    return {
        "closures": len(closures),
        "tasks": sum(task.get_name().startswith("pywebmcp") for task in asyncio.all_tasks()),
        "sessions": len(sessions),
    }


ui.run_with(site, storage_secret="test", reconnect_timeout=1)

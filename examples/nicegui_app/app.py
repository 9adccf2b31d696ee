"""A packing list that the person and their agent share. Run: python examples/nicegui_app/app.py"""

from nicegui import ui

from pywebmcp import ToolError
from pywebmcp.nicegui import configure, tool

configure(inspector=True)


@ui.page("/")
def index() -> None:
    packed = {"Passport": True, "Charger": False}

    @ui.refreshable
    def items() -> None:
        for name in packed:
            ui.checkbox(name).bind_value(packed, name)

    @tool(read_only=True)
    def list_items() -> dict[str, bool]:
        """List every item, and whether it is packed."""
        return packed

    with ui.card().classes("mx-auto mt-8 w-96"):
        ui.label("Packing list").classes("text-xl font-medium")
        items()
        may_edit = ui.switch("Let the agent edit", value=True)

        @tool(enabled=lambda: may_edit.value)
        def add_item(name: str) -> str:
            """Add an item to the packing list."""
            if not name.strip() or name in packed:
                raise ToolError("Give a name that is not on the list yet.")
            packed[name] = False
            items.refresh()
            return f"Added {name}."

        @tool(enabled=lambda: may_edit.value and not all(packed.values()))
        def pack(name: str) -> str:
            """Tick an item off."""
            if name not in packed:
                raise ToolError(f"The list has only: {', '.join(packed)}.")
            packed[name] = True
            return f"Packed {name}."

        with ui.expansion("Start again").classes("w-full"):

            @tool(confirm="Remove every item?")
            def clear_list() -> None:
                """Remove every item. Offered only while "Start again" is open."""
                packed.clear()
                items.refresh()

            ui.button("Remove every item", on_click=lambda: clear_list())

        added = ui.label().classes("text-sm text-gray-600")
        added.bind_text_from(add_item.state, "execution_count", "Added by the agent: {}".format)


if __name__ == "__main__":
    ui.run(title="Packing list", host="127.0.0.1", reload=False, show=False)

"""A packing list that the person and their agent share, all in the page."""

from typing import Any

from js import document
from pyodide.ffi.wrappers import add_event_listener

from pywebmcp.pyodide import on_change, tool

items: list[str] = []
form, shown, status = (document.querySelector(each) for each in ("form", "ul", "#status"))


@tool
def add_item(name: str) -> list[str]:
    """Add something to the packing list, and give the whole list."""
    items.append(name)
    row = document.createElement("li")
    row.textContent = name
    shown.append(row)
    return items


@tool(enabled=lambda: bool(items), confirm="Empty the packing list?")
def clear_list() -> None:
    """Remove everything from the packing list."""
    items.clear()
    shown.replaceChildren()


def submit(event: Any) -> None:
    event.preventDefault()
    add_item(form.elements[0].value)
    form.reset()


def show_status() -> None:
    state = add_item.state
    status.textContent = (
        f"Items added by your agent: {state.execution_count}" if state.is_supported else "This browser has no WebMCP."
    )


add_event_listener(form, "submit", submit)
on_change(show_status)

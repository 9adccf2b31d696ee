"""The contract's board, drawn with the DOM alone."""

from board import Board
from js import document
from pyodide.ffi.wrappers import add_event_listener

from pywebmcp import pyodide as webmcp
from pywebmcp.pyodide import inside, mount, on_change, tool


def add(tag, parent, text=""):
    element = parent.appendChild(document.createElement(tag))
    element.textContent = text
    return element


def show_lines():
    lines.replaceChildren()
    for line in board.lines():
        add("p", lines, line)


def redraw():
    panel.replaceChildren()
    if board.is_open:
        with inside(add("section", panel, "Panel")):
            board.declare_panel(tool)
    show_lines()


document.body.replaceChildren()
lines, panel = add("div", document.body), add("div", document.body)
board = Board(redraw)
for label, handler in board.buttons.items():
    add_event_listener(add("button", document.body, label), "click", lambda event, handler=handler: handler())
board.declare_main(tool, mount, webmcp)
on_change(show_lines)
redraw()

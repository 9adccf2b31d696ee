"""The board, in ipywidgets."""

import ipywidgets
from IPython.display import display

from pywebmcp import anywidget as webmcp
from tests.live.board import Board

lines, panel = ipywidgets.HTML(), ipywidgets.VBox()


def redraw():
    lines.value = "".join(f"<div>{line}</div>" for line in board.lines())
    if board.is_open and not panel.children:
        tools = webmcp.Tools()
        board.declare_panel(tools.tool)
        panel.children = [tools]
    elif panel.children and not board.is_open:
        (tools,), panel.children = panel.children, []
        tools.close()


def button(label, action):
    made = ipywidgets.Button(description=label)
    made.on_click(lambda _: action())
    return made


board = Board(redraw)
main = webmcp.Tools(on_change=redraw)
board.declare_main(main.tool, main.mount, webmcp)
redraw()
display(ipywidgets.VBox([lines, ipywidgets.HBox([button(*each) for each in board.buttons.items()]), main, panel]))

"""The contract suite's board, on NiceGUI."""

from fastapi import FastAPI
from nicegui import ui

from pywebmcp import nicegui as webmcp
from pywebmcp.nicegui import mount, tool
from tests.live.board import Board


@ui.page("/")
def index():
    @ui.refreshable
    def panel():
        if board.is_open:
            board.declare_panel(tool)

    board = Board(panel.refresh)
    board.declare_main(tool, mount, webmcp)
    panel()
    for index in range(len(board.lines())):
        ui.label().bind_text_from(board, "lines", lambda lines, index=index: lines()[index])
    for label, handler in (board.buttons | board.async_buttons).items():
        ui.button(label, on_click=handler).props("no-caps")


site = FastAPI()
ui.run_with(site)

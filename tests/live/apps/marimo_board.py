import marimo

app = marimo.App()


@app.cell
def _():
    import marimo as mo

    from pywebmcp import anywidget as webmcp
    from tests.live.board import Board

    get_lines, set_lines = mo.state(["Count: 0"])
    get_open, set_open = mo.state(True)

    def redraw():
        set_lines(board.lines())
        if get_open() != board.is_open:
            set_open(board.is_open)

    board = Board(redraw)
    main = webmcp.Tools(on_change=redraw)
    board.declare_main(main.tool, main.mount, webmcp)
    buttons = [mo.ui.button(label=label, on_change=lambda _, act=act: act()) for label, act in board.buttons.items()]
    mo.vstack([mo.hstack(buttons), main])
    return board, get_lines, get_open, mo, webmcp


@app.cell
def _(get_lines, mo):
    mo.Html("".join(f"<div>{line}</div>" for line in get_lines()))


@app.cell
def _(board, get_open, mo, webmcp):
    mo.stop(not get_open())
    panel = webmcp.Tools()
    board.declare_panel(panel.tool)
    mo.output.replace(panel)

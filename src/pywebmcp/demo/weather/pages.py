"""The page, and what the person can do on it."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from pywebmcp import ToolError
from pywebmcp.dashboard import Answer, Filter, State, View, Widget
from pywebmcp.demo.security import POLICY
from pywebmcp.demo.weather import figures, viewers
from pywebmcp.demo.weather.board import DATE, YEARS, board, tools

templates = Environment(loader=PackageLoader("pywebmcp.demo.weather"), autoescape=True)
templates.globals.update(figure=figures.figure, heading=figures.heading, shown=figures.shown)

# Plotly writes its own style sheet into the page.
_HEADERS = {"content-security-policy": f"{POLICY}; style-src 'self' 'unsafe-inline'", "cache-control": "no-store"}
_YEAR_FILTERS = {
    str(year): Filter(field=DATE, op="between", value=[f"{year}-01-01", f"{year}-12-31"]) for year in YEARS
}


def home(request: Request) -> Response:
    response = _draw(request, "page.html")
    response.set_cookie(viewers.COOKIE, viewers.identify(request).id, httponly=True)
    return response


def contents(request: Request) -> Response:
    return _draw(request, "board.html")


def _draw(request: Request, template: str) -> Response:
    caller = viewers.identify(request)
    view = board.view(caller)
    widgets = [(widget, _answer(view, widget)) for widget in view.state.page.widgets]
    values: dict[str, Any] = {"state": view.state, "is_editing": viewers.is_editing(caller), "years": _YEAR_FILTERS}
    return HTMLResponse(templates.get_template(template).render(values, widgets=widgets), headers=_HEADERS)


def _answer(view: View, widget: Widget) -> Answer | str:
    try:
        return view.answer(widget)
    except ToolError as error:
        return str(error)


def select_page(request: Request) -> Response:
    return _edit(request, lambda state: state.replace(selected_page=request.path_params["id"]))


def choose_year(request: Request) -> Response:
    def change(state: State) -> State:
        others = [each for each in state.page.filters if each.field != DATE]
        chosen = filter(None, [_YEAR_FILTERS.get(request.path_params["year"])])
        return state.with_page(state.page.replace(filters=[*others, *chosen]))

    return _edit(request, change)


def clear_filters(request: Request) -> Response:
    return _edit(request, lambda state: state.with_page(state.page.replace(filters=[])))


def start_over(request: Request) -> Response:
    return _edit(request, lambda state: board.state)


def set_mode(request: Request) -> Response:
    caller = viewers.identify(request)
    (viewers.only_viewing.discard if request.path_params["mode"] == "edit" else viewers.only_viewing.add)(caller.id)
    request.app.state.webmcp.invalidate(caller=caller, toolset=tools)  # The mode is the app's own, so it says so.
    return Response(status_code=204)


def _edit(request: Request, change: Callable[[State], State]) -> Response:
    """The open tabs' tools follow by themselves."""
    try:
        board.edit(change, viewers.identify(request))
    except ValueError:
        raise HTTPException(409, "The dashboard has changed in another tab.") from None
    return Response(status_code=204)


routes = [
    Route("/", home),
    Route("/board", contents),
    Route("/pages/{id}", select_page, methods=["POST"]),
    Route("/years/{year}", choose_year, methods=["POST"]),
    Route("/clear-filters", clear_filters, methods=["POST"]),
    Route("/start-over", start_over, methods=["POST"]),
    Route("/modes/{mode}", set_mode, methods=["POST"]),
]

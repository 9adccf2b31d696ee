"""An ordinary Starlette app, and the one call that gives it the dashboard's tools."""

from plotly.offline import get_plotlyjs
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from pywebmcp.demo.security import middleware
from pywebmcp.demo.weather import pages
from pywebmcp.demo.weather.board import tools
from pywebmcp.demo.weather.viewers import identify
from pywebmcp.starlette import WebMCP


def plotly(request: Request) -> Response:
    """The copy in Plotly's own package, so that the demo needs no network."""
    return Response(get_plotlyjs(), media_type="text/javascript", headers={"cache-control": "max-age=3600"})


app = Starlette(routes=[*pages.routes, Route("/plotly.js", plotly)], middleware=middleware)
app.mount("/weather", StaticFiles(packages=[("pywebmcp.demo.weather", "static")]))

app.state.webmcp = WebMCP(
    app, [tools], identify=identify, templates=pages.templates, store=":memory:", push=True, inspector=True
)

"""An ordinary Starlette app, and the one call that gives it tools."""

from starlette.applications import Starlette
from starlette.staticfiles import StaticFiles

from pywebmcp.demo import pages, switcher
from pywebmcp.demo.access import identify
from pywebmcp.demo.rendering import templates
from pywebmcp.demo.security import middleware
from pywebmcp.demo.tools import editor, notes
from pywebmcp.starlette import WebMCP

app = Starlette(routes=[*pages.routes, *switcher.routes], middleware=middleware)
app.mount("/static", StaticFiles(packages=[("pywebmcp.demo", "static")]))

# The store is in memory because the notes are. Leave it out in an app that keeps its data or has several workers.
app.state.webmcp = WebMCP(
    app, [notes, editor], identify=identify, templates=templates, store=":memory:", push=True, inspector=True
)

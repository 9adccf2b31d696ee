"""An ordinary Starlette app, and the one line that gives it tools."""

from starlette.applications import Starlette
from starlette.staticfiles import StaticFiles

from pywebmcp.demo.pages import routes
from pywebmcp.demo.rendering import templates
from pywebmcp.demo.security import middleware
from pywebmcp.demo.tools import editor, notes
from pywebmcp.starlette import WebMCP

app = Starlette(routes=routes, middleware=middleware)
app.mount("/static", StaticFiles(packages=[("pywebmcp.demo", "static")]))

# The store is in memory because the notes are. Leave it out in an app that keeps its data or has several workers.
webmcp = WebMCP(app, [notes, editor], templates=templates, store=":memory:", inspector=True)

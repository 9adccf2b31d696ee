"""A Starlette app whose pages a test writes as Jinja text."""

from jinja2 import DictLoader, Environment
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.testclient import TestClient

from pywebmcp import Caller
from pywebmcp.starlette import WebMCP
from tests.support import NODE_MODULES

LAYOUT = "<!doctype html><html><head><meta charset=utf-8><title>Test</title>{head}</head><body>{body}</body></html>"


class Site:
    """`site.caller` is who is signed in. Libraries from npm are served under `/npm`."""

    App, Host = Starlette, WebMCP

    def __init__(self, *toolsets, middleware=None, **settings):
        self.caller = Caller("7", tenant="acme")
        self.pages = {}
        self.jinja = Environment(loader=DictLoader(self.pages), autoescape=True)
        self.app = self.App(middleware=middleware)
        self.app.mount("/npm", StaticFiles(directory=NODE_MODULES))
        self.app.add_route("/favicon.ico", lambda request: Response(status_code=204))
        settings.setdefault("identify", lambda request: self.caller)
        self.webmcp = self.Host(self.app, toolsets, templates=self.jinja, **settings)

    def client(self):
        return TestClient(self.app)

    def page(self, body, path="/", head="{{ webmcp_script() }}", headers=None):
        return self.fragment(LAYOUT.format(head=head, body=body), path, headers)

    def fragment(self, source, path, headers=None):
        def endpoint(request):
            return HTMLResponse(self.jinja.get_template(path).render(request=request), headers=headers)

        self.pages[path] = source
        self.app.add_route(path, endpoint, methods=["GET", "POST"])
        return self

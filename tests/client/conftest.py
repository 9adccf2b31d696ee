import pytest
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tests.support import NODE_MODULES

HELPERS = """<!doctype html><link rel=icon href=data:,><script>
    const tool = (name, execute, more, options) =>
        document.modelContext.registerTool({name, description: `The ${name} tool.`, execute, ...more}, options).catch(() => {});
</script>"""


@pytest.fixture
def foreign(serve):
    """Serves a site that knows nothing of pywebmcp, and gives its address.

    Each page is HTML in which `tool(name, execute)` registers, or a whole response. `/go/PATH` redirects.
    """

    def foreign(home, **pages):
        def route(path, page):
            response = page if isinstance(page, Response) else HTMLResponse(HELPERS + page)
            return Route(path, response)

        routes = [route("/", home), *(route(f"/{name}", page) for name, page in pages.items())]
        routes.append(
            Route("/go/{to}", lambda request: RedirectResponse(f"/{request.path_params['to']}", 303), methods=["POST"])
        )
        return serve(Starlette(routes=[*routes, Mount("/npm", StaticFiles(directory=NODE_MODULES))]))

    return foreign

"""One page that mounts every toolset of the file."""

import secrets
import sys
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.staticfiles import StaticFiles

from pywebmcp import Caller, ResultEvent, Toolset
from pywebmcp.cli._dev.loading import describe
from pywebmcp.cli._dev.stand_ins import bound_parameters, bound_values, page_controls
from pywebmcp.starlette import WebMCP

_HERE = Path(__file__).parent
_HEADERS = {"cache-control": "no-store", "content-security-policy": "frame-ancestors 'none'"}


def create_app(file: Path, caller: Caller, toolsets: list[Toolset], problem: str | None = None) -> Starlette:
    """With a `problem`, the page shows that and waits for the next version."""
    version = secrets.token_hex(8)
    template = Environment(loader=FileSystemLoader(_HERE / "templates"), autoescape=True).get_template("page.html")
    app = Starlette(debug=True, middleware=[Middleware(TrustedHostMiddleware, ["127.0.0.1", "localhost"])])
    webmcp = WebMCP(app, toolsets, identify=lambda request: caller, store=":memory:", inspector="open", on_result=_log)

    async def section(request: Request, toolset: Toolset) -> dict[str, Any]:
        parameters = bound_parameters(toolset)
        typed = {name: request.query_params.get(f"{toolset.name}.{name}", "") for name in parameters}
        shown: dict[str, Any] = {"toolset": toolset, "bound": typed, "controls": page_controls(toolset)}
        shown["missing"] = [name for name, each in parameters.items() if each.required and not typed[name]]
        if not shown["missing"]:
            try:
                shown["mount"] = await webmcp.render(request, toolset, **bound_values(parameters, typed))
            except Exception as error:
                shown["problem"] = describe(error)
                print(shown["problem"], file=sys.stderr, flush=True)
        return shown

    async def page(request: Request) -> Response:
        html = template.render(
            file=file,
            caller=caller,
            version=version,
            problem=problem,
            script="" if problem else webmcp.script(request),
            sections=[await section(request, toolset) for toolset in toolsets],
        )
        return HTMLResponse(html, headers=_HEADERS)

    async def current_version(request: Request) -> Response:
        return PlainTextResponse(version, headers=_HEADERS)

    app.add_route("/", page)
    app.add_route("/version", current_version)
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    return app


def _log(event: ResultEvent) -> None:
    print(f"{event.name or 'A call'}: {event.code or 'ok'} ({event.duration * 1000:.0f} ms)", flush=True)

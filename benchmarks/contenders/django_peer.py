"""webmcp-django under WSGI, with no middleware and a bare view that validates nothing."""

import json

from a2wsgi import WSGIMiddleware
from bs4 import BeautifulSoup
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template import engines
from django.urls import path
from starlette.routing import Mount, Router
from starlette.staticfiles import StaticFiles
from webmcp_django import manifest
from webmcp_django.tools import Tool

from benchmarks.browser import Site
from benchmarks.contenders.django_app import DjangoApp
from benchmarks.in_process import Request, Subject, wsgi_client
from benchmarks.workload import SCHEMA, Tools, add_sync, document

NAME = "webmcp-django"

_TEMPLATE = "{% load webmcp %}" + document("{% webmcp_csrf_meta %}{% webmcp_runtime %}", "{{ manifest }}")
_REFRESH = """(async () => {
    const fresh = new DOMParser().parseFromString(await (await fetch("/")).text(), "text/html");
    document.querySelector("#webmcp-manifest").textContent = fresh.querySelector("#webmcp-manifest").textContent;
    await WebMCPRuntime.handle.refresh();
})()"""


def _app(tools: Tools) -> DjangoApp:
    def declare(name: str) -> Tool:
        return Tool(name, tools.descriptions[name], SCHEMA, {"path": "/add", "method": "POST"})

    rest = [declare(name) for name in tools.names[1:]]
    template = engines["django"].from_string(_TEMPLATE)

    def index(request: HttpRequest) -> HttpResponse:
        # What its `webmcp_manifest` tag does, without the process-wide registry that several apps would share.
        tag = manifest.to_script_tag(manifest.build([declare(tools.first), *rest]))
        return HttpResponse(template.render({"manifest": tag}, request))

    def add(request: HttpRequest) -> HttpResponse:
        return JsonResponse(add_sync(**json.loads(request.body)), safe=False)

    return DjangoApp([path("add", add), path("", index)])


def site(tools: Tools) -> Site:
    static = StaticFiles(packages=[("webmcp_django", "static")])
    app = Router([Mount("/static", static), Mount("", WSGIMiddleware(_app(tools)))])
    return Site(app, tools, lambda text: json.loads(text).get("data"), _REFRESH)


def page(tools: Tools) -> Subject:
    def read(body: bytes) -> list[str]:
        text = BeautifulSoup(body, "html.parser").find(id="webmcp-manifest").string
        return [tool["name"] for tool in json.loads(text)["tools"]]

    return Subject(wsgi_client(_app(tools)), lambda: Request("/"), read)

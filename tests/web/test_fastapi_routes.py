import json
from typing import Annotated, Literal

import pytest
from fastapi import APIRouter, Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, Request, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse
from pydantic import BaseModel, Field
from starlette.middleware.sessions import SessionMiddleware
from starlette.testclient import TestClient

from pywebmcp import Caller, Limits, SetupError, Toolset
from pywebmcp.fastapi import WebMCP
from pywebmcp.testing import FakePage
from tests.support import code, failure, text, value


class Shop:
    def __init__(self, identify=lambda: Caller("7"), **settings):
        self.app, self.tools, self.bound = FastAPI(), Toolset("shop"), {}
        self.webmcp = WebMCP(self.app, [self.tools], identify=identify, **settings)
        self.client = TestClient(self.app)

        @self.app.get("/", response_class=HTMLResponse)
        async def index(request: Request):
            return self.webmcp.script(request) + await self.webmcp.render(request, self.tools, **self.bound)

    def expose(self, endpoint, **options):
        self.webmcp.expose(self.tools, endpoint, **options)
        return FakePage(client=self.client).open("/")


@pytest.fixture
def shop():
    return Shop()


class Size(BaseModel):
    unit: Literal["cm"]


class Change(BaseModel):
    title: str | None = Field(None, description="Its title.")
    stock: int = Field(5, ge=0)
    size: Size | None = None


class Public(BaseModel):
    name: str


class Node(BaseModel):
    id: int
    children: list["Node"] = []


def test_an_included_route_runs_with_its_routers_dependencies_and_the_callers_credentials(shop):
    def staff(x_role: Annotated[str, Header()] = "", region: str = "eu"):
        if x_role != "staff":
            raise HTTPException(403, "Staff only.")

    inner, outer = APIRouter(prefix="/items"), APIRouter()

    @inner.get("/{name}", response_model=Public, include_in_schema=False)
    def read_item(name: str, theme: Annotated[str, Cookie()] = ""):
        """Read an item.

        Args:
            name: Which one.
        """
        return {"name": f"{name} {theme}", "cost": "secret"}

    inner.delete("/{name}")(lambda name: None)
    outer.include_router(inner, dependencies=[Depends(staff)])
    shop.app.include_router(outer, prefix="/v1")
    page = shop.expose(read_item)
    [tool] = page.tools()
    assert (tool["name"], tool["description"]) == ("read_item", "Read an item.")
    assert tool["annotations"] == {"readOnlyHint": True}
    assert tool["inputSchema"]["properties"] == {
        "name": {"type": "string", "description": "Which one."},
        "region": {"type": "string", "default": "eu"},
    }
    assert failure(page.call("read_item", {"name": "a"})) == ("denied", "Staff only.")
    assert code(page.call("read_item", {"name": "a", "x_role": "staff"})) == "invalid_arguments"
    shop.client.headers.update({"x-role": "staff", "cookie": "theme=dark"})
    assert value(page.call("read_item", {"name": "é ?#%2F{x}"})) == {"name": "é ?#%2F{x} dark"}


def test_a_body_is_flattened_and_omitted_fields_stay_omitted(shop):
    @shop.app.patch("/items/{item_id}")
    def change(item_id: int, change: Change, tags: Annotated[list[str], Query(alias="from")] = (), dry: bool = False):
        return [item_id, change.model_dump(exclude_unset=True), tags, dry]

    page = shop.expose(change)
    [tool] = page.tools()
    schema = tool["inputSchema"]
    assert "annotations" not in tool
    assert list(schema["properties"]) == ["item_id", "from_", "dry", "title", "stock", "size"]
    assert schema["required"] == ["item_id"]
    assert schema["properties"]["title"] == {"type": "string", "description": "Its title."}
    assert schema["properties"]["size"]["properties"] == {"unit": {"type": "string", "enum": ["cm"]}}
    assert value(page.call("change", {"item_id": 1})) == [1, {}, [], False]
    sent = {"item_id": "1", "title": None, "from_": ["a&b", "c"], "dry": True}
    assert value(page.call("change", sent)) == [1, {"title": None}, ["a&b", "c"], True]
    refused, message = failure(page.call("change", {"item_id": 1, "stock": -1}))
    assert (refused, message.startswith("stock: ")) == ("invalid_arguments", True)


def test_a_body_keeps_its_own_key_where_names_clash_or_it_is_not_an_object(shop):
    @shop.app.put("/nodes/{id}")
    def put(id: int, node: Node):
        return [id, node.children[0].id]

    @shop.app.post("/sum")
    def total(numbers: list[int]):
        return sum(numbers)

    shop.expose(put)
    page = shop.expose(total)
    assert "$ref" not in json.dumps(page.tools())
    assert value(page.call("put", {"id": 1, "body": {"id": 2, "children": [{"id": 3}]}})) == [1, 3]
    assert value(page.call("total", {"body": [1, 2]})) == 3


def test_a_mount_binds_a_routes_arguments_and_a_permission_names_them(shop):
    @shop.app.post("/carts/{cart}")
    def add(cart: int, count: int = 9):
        return [cart, count]

    shop.bound = {"cart": 4}
    page = shop.expose(add, permission=lambda cart, count: cart == 4 and count < 5)
    assert value(page.call("add", {"count": "2"})) == [4, 2]
    assert code(page.call("add")) == "denied"
    assert code(page.call("add", {"cart": 5, "count": 2})) == "invalid_arguments"


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("items", "export"),
        ("items", "a/wipe"),
        ("items", ""),
        ("items", ".."),
        ("items", None),
        ("static", "a"),
        ("webmcp", "call"),
    ],
)
def test_a_path_argument_never_reaches_another_route(shop, kind, name):
    reached, router = [], APIRouter(prefix="/items")
    router.post("/export")(lambda: reached.append("export"))
    router.post("/{name}/wipe")(lambda name: reached.append("wipe"))
    shop.app.include_router(router)
    shop.app.mount("/static", FastAPI())

    @shop.app.post("/{kind}/{name}")
    def touch(kind: str, name: str):
        reached.append(name)

    page = shop.expose(touch)
    assert code(page.call("touch", {"kind": kind, "name": name})) == "invalid_arguments"
    assert text(page.call("touch", {"kind": "items", "name": "fine"})) == "null"
    assert reached == ["fine"]


def test_one_path_argument_cannot_spill_into_another(shop):
    @shop.app.get("/files/{owner}-{rest:path}")
    def read(owner: str, rest: str):
        return [owner, rest]

    page = shop.expose(read)
    assert value(page.call("read", {"owner": "ann", "rest": "a/b"})) == ["ann", "a/b"]
    assert code(page.call("read", {"owner": "ann", "rest": "marie-b"})) == "invalid_arguments"


def test_middleware_applies_and_cookies_come_back(shop):
    @shop.app.middleware("http")
    async def closed(request, call_next):
        if request.query_params.get("day") == "sunday":
            return JSONResponse({"title": "Closed", "detail": "Try Monday."}, 409, None, "application/problem+json")
        return await call_next(request)

    shop.app.add_middleware(GZipMiddleware, minimum_size=1)
    shop.app.add_middleware(SessionMiddleware, secret_key="for tests")

    @shop.app.post("/visit")
    def visit(request: Request, response: Response, day: str):
        response.set_cookie("day", day)
        request.session["visits"] = request.session.get("visits", 0) + 1
        return request.session["visits"]

    page = shop.expose(visit)
    assert [value(page.call("visit", {"day": "monday"})) for _ in range(3)] == [1, 2, 3]
    assert shop.client.cookies["day"] == "monday"
    assert failure(page.call("visit", {"day": "sunday"})) == ("failed", "Closed: Try Monday.")


@pytest.mark.parametrize("error", [ValueError("secret"), HTTPException(500, "secret")])
def test_a_server_error_keeps_its_text(shop, error):
    shop.app.debug = True

    @shop.app.get("/broken")
    def broken():
        raise error

    refused, message = failure(shop.expose(broken).call("broken"))
    assert (refused, "secret" in message) == ("internal", False)


def test_identifys_dependencies_close_before_the_route_opens_its_own():
    in_use = []

    def connection():
        in_use.append(1)
        yield len(in_use)
        in_use.pop()

    def identify(_: Annotated[int, Depends(connection)]):
        return Caller("7")

    shop = Shop(identify)

    @shop.app.get("/count")
    def count(connections: Annotated[int, Depends(connection)]):
        return connections

    assert value(shop.expose(count).call("count")) == 1


def test_an_endless_response_is_cut_off():
    shop = Shop(limits=Limits(result_bytes=1000))

    @shop.app.get("/endless")
    def endless():
        return StreamingResponse(iter(lambda: b"x" * 4000, None), media_type="text/plain")

    assert code(shop.expose(endless).call("endless")) == "too_large"


def test_a_mounted_app_reaches_its_own_routes(shop):
    @shop.app.get("/where")
    def where(request: Request):
        return request.url.path

    shop.webmcp.expose(shop.tools, where)
    parent = Shop()
    parent.app.mount("/shop", shop.app)
    assert value(FakePage(client=parent.client).open("/shop/").call("where")) == "/shop/where"


def test_mistakes_are_named(shop):
    def twice(): ...

    @shop.app.post("/form")
    def form(name: Annotated[str, Form()]): ...

    @shop.app.get("/events")
    def events():
        yield 1

    for endpoint, complaint in [(twice, "not a route of this app"), (form, "takes JSON"), (events, "streams")]:
        with pytest.raises(SetupError, match=complaint):
            shop.expose(endpoint)
    shop.app.api_route("/a", methods=["GET", "POST"])(shop.app.get("/b")(twice))
    with pytest.raises(SetupError, match="serves GET /b, GET /a, POST /a"):
        shop.expose(twice, method="get")
    with pytest.raises(SetupError, match="was not given to this app"):
        shop.webmcp.expose(Toolset("other"), twice)
    assert shop.expose(twice, method="get", path="/a").tools()[0]["description"] == "GET /a"

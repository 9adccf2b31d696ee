import asyncio
import base64
import contextvars
import json
import sqlite3
import struct
import threading
import time
from typing import Annotated

import httpx
import pytest
from bs4 import BeautifulSoup
from fastapi import Depends, FastAPI, Request
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jinja2 import DictLoader, Environment
from starlette.applications import Starlette
from starlette.authentication import AuthCredentials, AuthenticationBackend, BaseUser, SimpleUser
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, StreamingResponse
from starlette.templating import Jinja2Templates
from starlette.testclient import TestClient

from pywebmcp import Bound, Caller, Context, FromPage, Limits, SetupError, Toolset
from pywebmcp.starlette import WebMCP
from pywebmcp.testing import FakePage
from tests.browser.site import Site
from tests.core.test_values import json_values
from tests.support import PATIENCE, code, failure, run, text, value

MOUNT = "{{ webmcp_tools('notes') }}"


@pytest.fixture
def saved():
    return []


@pytest.fixture
def notes(saved):
    notes = Toolset("notes", description="A tool.")
    notes.tool(lambda: len(saved), name="count", read_only=True)
    notes.tool(lambda: saved.append(1), name="save")
    return notes


def mount_of(response):
    return BeautifulSoup(response.text, "html.parser").select_one("webmcp-tools")


def post(client, token, tool="count", headers=None, **more):
    return client.post("/webmcp/call", json={"token": token, "tool": tool, "args": {}, **more}, headers=headers)


def result(response):
    return response.json()["result"]


def opened(*toolsets, **settings):
    client = TestClient(Site(*toolsets, **settings).page(MOUNT).app)
    return client, mount_of(client.get("/"))["token"]


def test_a_repeated_write_runs_once_across_workers(notes, saved):
    (one, token), (other, _) = opened(notes), opened(notes)
    assert text(result(post(one, token, "save", id="a"))) == ""
    refused, message = failure(result(post(other, token, "save", id="a")))
    assert (refused, saved) == ("unknown_outcome", [1])
    assert "may have run" in message
    assert code(result(post(one, token, "save"))) == "stale"
    assert saved == [1]


def test_a_repeat_that_the_first_write_made_invalid_does_not_read_as_never_run(notes):
    ids = [1]
    notes.tool(lambda n: ids.remove(n), name="delete", choices={"n": lambda: ids})
    client, token = opened(notes)
    codes = [post(client, token, "delete", id=id, args={"n": 1}).json().get("code") for id in "aab"]
    assert codes == [None, "unknown_outcome", "invalid_arguments"]


def test_with_the_store_down_reads_work_and_writes_fail_closed_until_it_is_back(notes, saved, tmp_path, caplog):
    (tmp_path / "folder").write_text("a file is in the way")
    client, token = opened(notes, store=tmp_path / "folder" / "store")
    assert value(result(post(client, token))) == 0
    assert "cannot accept changes" in failure(result(post(client, token, "save", id="a")))[1]
    assert saved == []
    assert "`store` setting" in caplog.text
    (tmp_path / "folder").unlink()
    assert text(result(post(client, token, "save", id="a"))) == ""


def test_the_default_store_is_made_on_first_use_in_the_apps_own_folder(notes, state_directory):
    site = Site(notes).page(MOUNT)
    assert not state_directory.exists()
    TestClient(site.app).get("/")
    [store] = state_directory.glob("pywebmcp/*/store.sqlite3")
    assert store.parent.name.startswith("browser-")


def test_forged_foreign_and_expired_tokens_are_stale(notes, monkeypatch):
    client, token = opened(notes, secret="one", max_age=60)
    payload, signature = token.split(".")
    claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
    longer = base64.urlsafe_b64encode(json.dumps([*claims[:-1], 1e12]).encode()).decode()
    for bad in (f"{longer}.{signature}", payload, "", "é.é", opened(notes, secret="two")[1]):
        assert code(result(post(client, bad))) == "stale"
    assert value(result(post(opened(notes, secret=["two", "one"])[0], token))) == 0
    assert value(result(post(client, token))) == 0
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert code(result(post(client, token))) == "stale"
    [entry] = client.post("/webmcp/list", json={"mounts": [{"token": token}]}).json()["lists"]
    assert (entry["tools"], "token" in entry) == ("[]", False)


def test_a_token_opens_only_its_own_toolset(notes):
    admin = Toolset("admin", description="A tool.")
    admin.tool(lambda: pytest.fail("It ran."), name="wipe", read_only=True)
    client, token = opened(notes, admin)
    assert code(result(post(client, token, "wipe"))) == "stale"
    [entry] = client.post("/webmcp/list", json={"mounts": [{"toolset": "admin"}]}).json()["lists"]
    assert (entry["tools"], "token" in entry) == ("[]", False)
    assert "client_mount" in entry["error"]


@pytest.mark.parametrize(
    ("headers", "admitted"),
    [
        ({"origin": "http://testserver"}, True),
        ({"origin": "https://public.example", "sec-fetch-site": "same-origin"}, True),
        ({"origin": "https://public.example", "x-forwarded-host": "public.example"}, True),
        ({"origin": "https://spa.example", "sec-fetch-site": "cross-site"}, True),
        ({"origin": "https://other.example"}, False),
        ({"origin": "null"}, False),
        ({"origin": "http://testserver:81"}, False),
        ({"origin": "http://testserver", "sec-fetch-site": "cross-site"}, False),
        ({"origin": "https://a.spa.example", "sec-fetch-site": "same-site"}, False),
    ],
)
def test_other_origins_are_refused(notes, saved, headers, admitted):
    results = []
    client, token = opened(notes, allow_origins=["https://SPA.example:443/"], on_result=results.append)
    response = post(client, token, "save", headers, id="a")
    assert (response.status_code, saved) == ((200, [1]) if admitted else (403, []))
    assert [each.code for each in results] == [None if admitted else "denied"]
    assert ("access-control-allow-origin" in response.headers) == (headers["origin"] == "https://spa.example")
    assert client.post("/webmcp/list", json={"mounts": []}, headers=headers).status_code == response.status_code


def test_an_oversized_body_is_refused_before_it_is_read(notes):
    site, sent = Site(notes, limits=Limits(call_bytes=1000)), []

    async def endless():
        while True:
            sent.append(1)
            yield b" " * 600

    async def scenario():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(site.app), base_url="http://testserver") as client:
            return await client.post("/webmcp/call", content=endless(), headers={"content-type": "application/json"})

    assert code(result(run(scenario()))) == "too_large"
    assert len(sent) == 2


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"tool": 1}', b'{"a": NaN}', b'{"a": "\\ud800"}'])
def test_a_malformed_call_gets_a_result(notes, body):
    response = opened(notes)[0].post("/webmcp/call", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, code(result(response))) == (400, "invalid_arguments")


def test_no_message_reaches_an_unhandled_exception(notes, caplog):
    client, token = opened(notes)
    mounts = st.lists(
        st.dictionaries(st.sampled_from(["token", "rev", "toolset", "bound"]), json_values | st.just(token))
    )
    members = {"args": json_values, "page": json_values, "id": json_values, "mounts": json_values | mounts}

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(["call", "list"]), st.fixed_dictionaries({}, optional=members))
    def check(operation, message):
        response = client.post(f"/webmcp/{operation}", json={"token": token, "tool": "save", **message})
        assert response.status_code in (200, 400)
        assert response.json().get("code") != "internal"

    with client:
        check()
    assert "Traceback" not in caplog.text


def test_a_write_returns_only_the_lists_that_changed(notes, saved):
    notes.tool(lambda: None, name="undo", enabled=lambda: len(saved) > 1)
    client = TestClient(Site(notes).page(MOUNT).app)
    mount = mount_of(client.get("/"))
    named = [{"token": mount["token"], "rev": mount["rev"]}]
    assert post(client, mount["token"], "save", id="a", mounts=named).json()["lists"] == [None]
    assert "undo" in post(client, mount["token"], "save", id="b", mounts=named).json()["lists"][0]["tools"]


def test_a_response_with_a_callers_mount_is_private(notes):
    cached = {"cache-control": "public, s-maxage=60, max-age=5"}
    site = Site(notes).page(MOUNT, headers=cached).page("No mount.", "/about", headers=cached)
    client = TestClient(site.app)
    assert client.get("/").headers["cache-control"] == "private, max-age=5"
    assert client.get("/about").headers["cache-control"] == cached["cache-control"]
    site.caller = None
    assert client.get("/").headers["cache-control"] == cached["cache-control"]


def test_a_streamed_page_must_know_its_caller_before_its_headers_leave(notes):
    site = Site(notes)

    async def stream(request):
        async def chunks():
            yield await site.webmcp.render(request, notes)

        if "early" in request.query_params:
            await site.webmcp.identify(request)
        return StreamingResponse(chunks())

    site.app.add_route("/", stream)
    assert TestClient(site.app).get("/?early").headers["cache-control"] == "private"
    with pytest.raises(SetupError, match="cannot be marked private"):
        TestClient(site.app).get("/")


def test_text_in_a_mount_stays_text():
    nasty = "'\"</script></webmcp-tools><img src=x onerror=alert(1)>&amp;\u2028"
    notes = Toolset("notes")

    @notes.tool(description=nasty)
    def show(label: Bound[str]):
        return label

    site = Site(notes).page("{{ webmcp_tools('notes', label=request.query_params.label) }}")
    page = FakePage(client=TestClient(site.app)).open(str(httpx.URL("/", params={"label": nasty})))
    assert "<img" not in page.html
    assert page.tools()[0]["description"] == text(page.call("show")) == nasty


def trial_token(origin="https://testserver:443", expiry=4102444800, feature="WebMCP"):
    payload = json.dumps({"origin": origin, "feature": feature, "expiry": expiry}).encode()
    return base64.b64encode(b"\x03" + bytes(64) + struct.pack(">I", len(payload)) + payload).decode()


def test_trial_and_policy_headers_join_the_apps_own(notes, caplog):
    site = Site(notes, origin_trial=f"{trial_token()}\r\n", permissions_policy="tools=(self)")
    site.page(MOUNT, headers={"origin-trial": "other", "permissions-policy": "camera=()"})
    headers = TestClient(site.app).get("/").headers
    assert headers.get_list("origin-trial") == ["other", trial_token()]
    assert headers.get_list("permissions-policy") == ["camera=()", "tools=(self)"]
    assert caplog.text == ""


def test_a_bad_trial_token_is_named(notes, caplog):
    Site(notes, origin_trial=trial_token(expiry=1767225600))
    assert "expired on 2026-01-01" in caplog.text
    client, _ = opened(notes, origin_trial=trial_token(origin="https://shop.example:443"))
    client.get("/")
    assert caplog.text.count("is for https://shop.example:443, but this page is on 'testserver'") == 1


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ({"origin_trial": "half a token"}, "not a token"),
        ({"allow_origins": ["*"]}, "not one origin"),
        ({"permissions_policy": "tools=*\r\nx: y"}, "permissions_policy"),
        ({"secret": ""}, "secret is empty"),
        ({"store": "mongodb://db"}, "store cannot be"),
        ({"max_age": 0}, "max_age"),
        ({"limits": Limits(depth=0)}, "limits"),
        ({"onresult": print}, "Did you mean 'on_result'"),
    ],
)
def test_a_wrong_setting_raises(notes, setting, complaint):
    with pytest.raises(SetupError, match=complaint):
        Site(notes, **setting)


def test_start_up_says_when_nothing_identifies_callers(notes):
    with (
        pytest.raises(SetupError, match="'count' needs a signed-in caller"),
        TestClient(Site(notes, identify=None).app),
    ):
        pass


class EarlySimpleUser(SimpleUser):
    identity = BaseUser.identity  # As in Starlette 1.0.


@pytest.mark.parametrize("user", [SimpleUser, EarlySimpleUser])
def test_the_default_caller_is_starlettes_user(notes, user):
    class Backend(AuthenticationBackend):
        async def authenticate(self, connection):
            if name := connection.headers.get("x-user"):
                return AuthCredentials(["editor"]), user(name)
            return None

    notes.tool(lambda caller: [caller.id, *caller.roles], name="whoami")
    site = Site(notes, identify=None).page(MOUNT)
    site.app.add_middleware(AuthenticationMiddleware, backend=Backend())
    with TestClient(site.app) as client:
        assert FakePage(client=client).open("/").names() == []
        client.headers["x-user"] = "seven"
        assert value(FakePage(client=client).open("/").call("whoami")) == ["seven", "editor"]


def test_calls_pass_through_middleware_added_at_any_time(notes, saved):
    def gate(app):
        async def guard(scope, receive, send):
            await (RedirectResponse("/login") if scope.get("method") == "POST" else app)(scope, receive, send)

        return guard

    before, after = Starlette(), Site(notes).page(MOUNT).app
    before.add_middleware(gate)
    WebMCP(before, [notes], identify=lambda request: None)
    after.add_middleware(gate)
    assert TestClient(before).post("/webmcp/call", follow_redirects=False).status_code == 307
    assert code(FakePage(client=TestClient(after)).open("/").call("save")) == "denied"
    assert saved == []


@pytest.mark.parametrize(
    ("status", "expected"),
    [(403, ("denied", "Detail.")), (404, ("failed", "Detail.")), (503, ("internal", "error id"))],
)
def test_http_exceptions_become_results(notes, status, expected):
    @notes.tool
    def fetch():
        raise HTTPException(status, "Detail.")

    refused, message = failure(FakePage(client=opened(notes)[0]).open("/").call("fetch"))
    assert refused == expected[0]
    assert expected[1] in message


def test_identify_may_raise_a_401_but_may_not_return_just_anything(notes):
    def nobody(request):
        raise HTTPException(401)

    assert FakePage(client=opened(notes, identify=nobody)[0]).open("/").names() == []
    with pytest.raises(SetupError, match="must return a Caller or None, not a str"):
        opened(notes, identify=lambda request: "7")


def test_fastapi_with_an_async_identify_jinja_macros_and_async_options():
    editor = Toolset("editor")

    async def allowed(note_id):
        return note_id == 7

    @editor.tool(permission=allowed)
    def save(ctx: Context, note_id: Bound[int], body: Annotated[str, FromPage("textarea")]):
        """Save."""
        return f"{note_id} {body} {ctx.request.headers['user-agent']}"

    async def identify(request):
        return Caller("7")

    sources = {
        "page": "{% from 'parts' import edit %}{{ webmcp_script() }}<textarea>Elsewhere</textarea>{{ edit(7) }}",
        "parts": "{% macro edit(id) %}<p><textarea>old</textarea>"
        "{{ webmcp_tools('editor', note_id=id) }}</p>{% endmacro %}",
    }
    templates = Jinja2Templates(env=Environment(loader=DictLoader(sources), autoescape=True))
    app = FastAPI()
    webmcp = WebMCP(app, [editor], identify=identify, templates=templates)

    def page(request: Request):
        return templates.TemplateResponse(request, "page")

    app.get("/forgot")(page)
    app.get("/", dependencies=[Depends(webmcp.identify)])(page)

    @app.get("/awaited")
    async def awaited(request: Request):
        return HTMLResponse(await webmcp.render(request, editor, note_id=7))

    @app.api_route("/{anything:path}", methods=["GET", "POST"])
    def catch_all():
        return PlainTextResponse("A catch-all route does not hide the tools.")

    client = TestClient(app)
    with pytest.raises(SetupError, match=r"await webmcp\.identify\(request\)"):
        client.get("/forgot")
    assert not mount_of(client.get("/")).has_attr("tools")
    assert "save" in mount_of(client.get("/awaited"))["tools"]
    fake = FakePage(client=client).open("/")
    assert text(fake.call("save")) == "7 old testclient"
    assert text(fake.fill("p textarea", "new").call("save")) == "7 new testclient"


def test_fake_page_follows_swaps_and_hidden_parts_through_an_async_client(notes):
    notes.tool(lambda ctx: ctx.page.swap("main", ""), name="close")
    site = Site(notes).page(f"<main>{MOUNT}</main>").page(f"<dialog>{MOUNT}</dialog>", "/closed")

    async def scenario():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(site.app), base_url="http://testserver") as client:
            page = await FakePage(client=client).aopen("/")
            assert len(await page.atools()) == 3
            assert text(await page.acall("close")) == ""
            assert await page.atools() == []
            assert await (await page.aopen("/closed")).atools() == []

    run(scenario())


def test_the_runtime_is_immutable_only_under_its_own_version(notes):
    client = TestClient(Site(notes).page("", head="{{ webmcp_script(inline=False) }}").app)
    address = BeautifulSoup(client.get("/").text, "html.parser").script["src"]
    assert "immutable" in client.get(address).headers["cache-control"]
    plain = client.get("/webmcp/runtime.js?v=old")
    assert plain.headers["cache-control"] == "no-cache"
    assert client.get("/webmcp/runtime.js", headers={"if-none-match": plain.headers["etag"]}).status_code == 304
    assert client.get("/webmcp/..%2fstarlette.py").status_code == 404
    assert client.get("/webmcp/call").status_code == 405


def test_blocking_calls_overlap_and_each_keeps_its_own_request(notes):
    tag, both_running = contextvars.ContextVar("tag"), threading.Barrier(2, timeout=PATIENCE)

    def tagging(app):
        async def middleware(scope, receive, send):
            tag.set(Request(scope).headers.get("tag"))
            await app(scope, receive, send)

        return middleware

    @notes.tool(read_only=True)
    def meet(ctx: Context):
        both_running.wait()
        return tag.get() + ctx.request.headers["tag"]

    site = Site(notes, middleware=[Middleware(tagging)]).page(MOUNT)

    async def scenario():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(site.app), base_url="http://test") as client:
            token = mount_of(await client.get("/"))["token"]
            return await asyncio.gather(*(post(client, token, "meet", {"tag": each}) for each in "ab"))

    assert [text(result(each)) for each in run(scenario())] == ["aa", "bb"]


def test_an_async_tool_can_use_a_connection_that_is_bound_to_the_loops_thread(notes):
    async def scenario():
        connection = sqlite3.connect(":memory:")

        def in_a_thread():
            return connection.execute("select 7").fetchone()

        @notes.tool
        async def on_the_loop():
            return in_a_thread()

        notes.tool(in_a_thread)
        transport = httpx.ASGITransport(Site(notes).page(MOUNT).app)
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
            page = await FakePage(client=client).aopen("/")
            assert value(await page.acall("on_the_loop")) == [7]
            assert code(await page.acall("in_a_thread")) == "internal"
        connection.close()

    run(scenario())

import asyncio

import django
import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core import checks
from django.core.cache import cache
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from django.http import Http404, HttpRequest, JsonResponse
from django.shortcuts import render
from django.test import AsyncClient, Client, modify_settings, override_settings
from django.urls import path
from playwright.sync_api import expect

import pywebmcp.django
from pywebmcp import SetupError, ToolError, Toolset
from pywebmcp.django import script
from pywebmcp.testing import FakePage
from tests.hosts.project import urls
from tests.hosts.project.blog.models import Post
from tests.hosts.project.blog.webmcp import blog
from tests.support import code, failure, in_thread, run, text, threaded, value

HANDLERS = pytest.mark.parametrize("handler", [WSGIHandler, ASGIHandler])


@pytest.fixture(scope="module")
def database():
    in_thread(call_command, "migrate", run_syncdb=True, verbosity=0)


@pytest.fixture(autouse=True)
def clean(database):
    in_thread(call_command, "flush", interactive=False, verbosity=0)
    cache.clear()
    declared = dict(blog.tools)
    with override_settings(WEBMCP={}):
        yield
    blog.tools = declared


def signed_in(name="writer", *permissions, client=None, **fields):
    def sign_in():
        user = User.objects.create_user(name, password="secret", **fields)
        user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
        user.groups.add(Group.objects.get_or_create(name="staff")[0])
        client.force_login(user)

    client = client or Client(enforce_csrf_checks=True)
    in_thread(sign_in)
    return client


def titles():
    return in_thread(lambda: list(Post.objects.values_list("title", flat=True)))


def browse(page, address, client):
    page.context.add_cookies([{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": address}])
    return page.goto(address)


@threaded
def test_modules_are_found_and_the_user_and_their_permissions_decide():
    assert FakePage(client=Client()).open("/").names() == []
    reader = FakePage(client=signed_in("reader")).open("/")
    assert reader.names() == ["whoami"]
    assert value(reader.call("whoami")) == ["reader", "staff"]
    assert code(reader.call("add_post", {"title": "No"})) == "denied"
    assert text(FakePage(client=signed_in("writer", "add_post")).open("/").call("add_post", {"title": "Yes"}))
    assert titles() == ["Yes"]


def test_the_async_test_client():
    client = signed_in("writer", "add_post", client=AsyncClient())

    async def scenario():
        page = await FakePage(client=client).aopen("/")
        return await page.acall("whoami"), await page.acall("add_post", {"title": "Async"})

    assert value(run(scenario())[0]) == ["writer", "staff"]
    assert titles() == ["Async"]


@HANDLERS
def test_csrf_on_a_page_with_no_form_and_after_the_token_rotates(serve, page, agent, handler):
    browse(page, serve(handler()), signed_in("writer", "add_post"))
    agent.expect("add_post", "whoami")
    with page.expect_request(lambda request: '"csrf":"' in (request.post_data or "")) as sent:
        assert text(agent.call("add_post", {"title": "First"}))
    page.context.add_cookies([{"name": "csrftoken", "value": "x" * 32, "url": page.url}])
    assert text(agent.call("add_post", {"title": "Second"}))
    assert page.console == []

    message = sent.value.post_data_json
    for token in ({}, {"csrf": message["csrf"]}):
        again = {name: each for name, each in message.items() if name != "csrf"} | {"id": "other", **token}
        again["args"] = {"title": "Forged"}
        response = page.request.post(sent.value.url, data=again)
        assert (response.status, response.json()["code"]) == (200 if token else 403, "denied")
    assert titles() == ["First", "Second"]


@threaded
def test_secret_key_fallbacks():
    page = FakePage(client=signed_in()).open("/")
    with override_settings(SECRET_KEY="new", SECRET_KEY_FALLBACKS=["for tests"]):
        assert value(page.call("whoami"))[0] == "writer"
    with override_settings(WEBMCP={"SECRET": "other"}):
        assert code(page.call("whoami")) == "stale"


@threaded
def test_lazy_titles_are_in_each_callers_language():
    client = signed_in("writer", "add_post")
    for language, title in (("de", "Ja"), ("fr", "Oui")):
        client.cookies["django_language"] = language
        assert FakePage(client=client).open("/").tools()[0]["title"] == title


@pytest.mark.parametrize("address", ["/cached/", "/cached-later/"])
@threaded
def test_cache_page_never_stores_a_mount(address):
    for client, names in (
        (Client(), []),
        (signed_in("a", "add_post"), ["add_post", "whoami"]),
        (signed_in("b"), ["whoami"]),
    ):
        assert ("private" in client.get(address).get("Cache-Control", "")) == bool(names)
        assert FakePage(client=client).open(address).names() == names


def problem():
    return JsonResponse(
        {"title": "Out of credit", "detail": "Top up."}, status=402, content_type="application/problem+json"
    )


@HANDLERS
@pytest.mark.parametrize("is_async", [False, True])
def test_a_tool_that_fails_rolls_back_and_says_why(serve, page, agent, handler, is_async):
    shaped = {"content": [{"type": "text", "text": "Shaped."}], "isError": True, "structuredContent": {"code": "own"}}
    endings = {
        "tool": (ToolError("No."), "failed", "No."),
        "denied": (PermissionDenied("Not yours."), "denied", "Not yours."),
        "missing": (Http404("No such post."), "failed", "No such post."),
        "invalid": (
            ValidationError({"title": "Too dull.", "__all__": "Sorry."}),
            "invalid_arguments",
            "title: Too dull.\nSorry.",
        ),
        "crash": (KeyError("secret"), "internal", "The server failed"),
        "problem": (problem(), "failed", "Out of credit: Top up."),
        "shaped": (shaped, "own", "Shaped."),
        "commit": (None, "internal", "The server failed"),
    }

    def fields(how):
        return {"title": how, "parent_id": 999 if how == "commit" else None}  # The key is checked only at commit.

    def end(how):
        ending = endings.get(how, [None])[0]
        if isinstance(ending, Exception):
            raise ending
        return ending

    def save(how: str):
        Post.objects.create(**fields(how))
        return end(how)

    async def save_async(how: str):
        await Post.objects.acreate(**fields(how))
        await asyncio.sleep(0)
        return end(how)

    blog.tool(save_async if is_async else save, name="save", description="Save.")
    browse(page, serve(handler()), signed_in())
    agent.expect("save", "whoami")
    for how, (_, expected, words) in endings.items():
        refused, message = failure(agent.call("save", {"how": how}))
        assert (refused, message[: len(words)]) == (expected, words)
    assert text(agent.call("save", {"how": "well"})) == ""
    assert titles() == ["well"]


@HANDLERS
def test_querysets_of_values_serialise_and_models_never_do(serve, page, agent, handler, caplog):
    in_thread(Post.objects.create, title="One")
    results = {
        "values": lambda: Post.objects.values("title"),
        "nested": lambda: {"posts": Post.objects.values_list("title", flat=True)},
        "models": Post.objects.all,
        "model": lambda: [Post(title="Unsaved")],
    }

    async def ids():
        return Post.objects.values_list("title", flat=True)

    @blog.tool(read_only=True, choices={"title": ids})
    async def read(what: str, title: str = "One"):
        """Read."""
        return results[what]()

    browse(page, serve(handler()), signed_in())
    agent.expect("read", "whoami")
    assert value(agent.call("read", {"what": "values"})) == [{"title": "One"}]
    assert value(agent.call("read", {"what": "nested"})) == {"posts": ["One"]}
    assert {code(agent.call("read", {"what": what})) for what in ("models", "model")} == {"internal"}
    assert "never sent whole" in caplog.text


def out_of_credit(get_response):
    return lambda request: problem() if request.method == "POST" else get_response(request)


def test_a_problem_from_middleware_reaches_the_agent(serve, page, agent):
    with modify_settings(MIDDLEWARE={"prepend": f"{__name__}.out_of_credit"}):
        browse(page, serve(WSGIHandler()), signed_in())
        agent.expect("whoami")
        assert failure(agent.call("whoami")) == ("failed", "Out of credit: Top up.")


def test_an_async_view_identifies_first(serve, page, agent, monkeypatch):
    async def view(request):
        if "forgot" not in request.GET:
            await pywebmcp.django.aidentify(request)
        return render(request, "page.html")

    view._non_atomic_requests = {"default"}
    monkeypatch.setattr(urls, "urlpatterns", [*urls.urlpatterns, path("async/", view)])
    with override_settings(ROOT_URLCONF=urls):
        client = signed_in()
        with pytest.raises(SetupError, match="aidentify"):
            in_thread(client.get, "/async/?forgot")
        browse(page, serve(ASGIHandler()) + "/", client)
        page.goto(page.url + "async/")
        agent.expect("whoami")


POLICIES = [["'self'"], ["nonce"]] if django.VERSION >= (6,) else []


@pytest.mark.parametrize("sources", [None, *POLICIES])
def test_content_security_policies(serve, page, agent, sources):
    if sources is None:
        middleware, given = f"{__name__}.third_party_nonce", {}
    else:
        from django.utils.csp import CSP

        middleware = "django.middleware.csp.ContentSecurityPolicyMiddleware"
        given = {"SECURE_CSP": {"script-src": [CSP.NONCE if each == "nonce" else each for each in sources]}}
    with modify_settings(MIDDLEWARE={"prepend": middleware}), override_settings(**given):
        assert "script-src" in browse(page, serve(WSGIHandler()), signed_in()).headers["content-security-policy"]
        agent.expect("whoami")
        assert value(agent.call("whoami"))[0] == "writer"
        assert page.console == []


@pytest.mark.parametrize(
    ("directives", "is_inline"),
    [
        ({"script-src": ["'self'", "'unsafe-inline'"]}, True),
        ({"script-src": ["'self'", "'unsafe-inline'", "'sha256-abc'"]}, False),
        ({"script-src": ["'unsafe-inline'"], "script-src-elem": ["'self'"]}, False),
    ],
)
def test_the_script_is_inline_only_where_a_browser_would_run_it(directives, is_inline):
    with override_settings(CONTENT_SECURITY_POLICY={"DIRECTIVES": directives}):
        assert script(HttpRequest()).startswith("<script data-src=") is is_inline


def third_party_nonce(get_response):
    """The convention of django-csp."""

    def middleware(request):
        request.csp_nonce = "abc"
        response = get_response(request)
        response["Content-Security-Policy"] = "script-src 'nonce-abc'"
        return response

    return middleware


typo = Toolset("typo", description="A tool.")
typo.tool(lambda: None, name="edit", permission="blog.chnage_post")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, []),
        ({"WEBMCP": {"IDENTFY": "a.b"}}, ["webmcp.E001"]),
        ({"WEBMCP": {"IDENTIFY": "no.such.function"}}, ["webmcp.E001"]),
        ({"ROOT_URLCONF": "django.contrib.auth.urls"}, ["webmcp.E002"]),
        ({"MIDDLEWARE": []}, ["webmcp.E003"]),
        ({"WEBMCP": {"TOOLSETS": [f"{__name__}.typo"]}}, ["webmcp.W001"]),
    ],
)
def test_system_checks(given, expected):
    with override_settings(**given):
        assert [each.id for each in checks.run_checks(tags=["webmcp"])] == expected


def test_the_admins_add_form_becomes_a_tool(serve, page, agent):
    in_thread(Post.objects.create, title="Taken")
    address = serve(WSGIHandler())
    browse(page, address, signed_in("admin", is_staff=True, is_superuser=True))
    page.goto(address + "/admin/blog/post/add/")
    agent.expect("add_post")
    assert agent.tools()["add_post"]["inputSchema"]["properties"]["title"]["description"] == "Title. Shown in lists."
    assert failure(agent.call("add_post", {"title": "Taken"}))[1] == "title: Post with this Title already exists."
    expect(page.locator(".errorlist")).to_have_text("Post with this Title already exists.")
    agent.expect("add_post")
    answer = text(agent.call("add_post", {"title": "Fresh"}))
    assert answer == "The post “Fresh” was added successfully.\nThe page is now /admin/blog/post/"
    expect(page.locator(".messagelist")).to_contain_text("was added successfully")
    assert sorted(titles()) == ["Fresh", "Taken"]

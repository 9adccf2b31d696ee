import pytest
from flask import Blueprint, Flask, abort, jsonify, render_template_string, request, session, stream_template_string
from flask_login import LoginManager, UserMixin, login_user
from flask_wtf import CSRFProtect

from pywebmcp import Caller, Limits, SetupError, Toolset
from pywebmcp.flask import WebMCP
from pywebmcp.testing import FakePage
from tests.support import code, failure, text, value

PAGE = "<link rel=icon href=data:,>{{ webmcp_script() }}{{ webmcp_tools('notes') }}"


class User(UserMixin):
    roles = ("editor",)

    def __init__(self, id):
        self.id = id


class OutOfCredit(Exception): ...


@pytest.fixture
def notes():
    notes = Toolset("notes", description="A tool.")

    @notes.tool
    def whoami(caller: Caller):
        return [caller.id, *caller.roles, type(caller.user).__name__]

    return notes


@pytest.fixture
def create_app(notes):
    webmcp, pages = WebMCP(), Blueprint("pages", __name__, url_prefix="/notes")
    pages.add_url_rule("/", "home", lambda: render_template_string(PAGE))
    pages.add_url_rule("/stream", "stream", lambda: stream_template_string(PAGE))
    pages.add_url_rule("/login/<name>", "login", lambda name: login_user(User(name)) and render_template_string(PAGE))

    def create_app(logins=True, **config):
        app = Flask(__name__)
        app.config.update({"SECRET_KEY": "one", "TESTING": True, **config})
        webmcp.init_app(app)
        CSRFProtect(app)
        if logins:
            LoginManager(app).user_loader(User)
        app.register_blueprint(pages)
        return app

    webmcp.add(notes)
    return create_app


def test_a_factory_a_blueprint_and_flask_logins_user(create_app):
    for name in ("one", "two"):
        page = FakePage(client=create_app().test_client())
        assert page.open("/notes/").names() == []
        assert value(page.open(f"/notes/login/{name}").call("whoami")) == [name, "editor", "User"]


def test_the_first_request_says_when_nothing_identifies_callers(create_app):
    with pytest.raises(SetupError, match="set up Flask-Login"):
        create_app(logins=False).test_client().get("/notes/")


def test_flask_wtfs_csrf_token_is_checked_and_renewed(create_app, notes, serve, page, agent):
    notes.tool(lambda: session.pop("csrf_token") and None, name="rotate")
    page.goto(serve(create_app()) + "/notes/login/7")
    agent.expect("rotate", "whoami")
    with page.expect_request("**/call") as sent:
        assert text(agent.call("rotate")) == ""
    assert value(agent.call("whoami"))[0] == "7"
    assert page.console == []
    forged = {name: each for name, each in sent.value.post_data_json.items() if name != "csrf"} | {"id": "other"}
    assert page.request.post(sent.value.url, data=forged).status == 403


def test_abort_handlers_and_returned_responses_become_results(create_app, notes):
    def problem(error=None):
        response = jsonify(title="Out of credit", detail="Top up.")
        response.content_type = "application/problem+json"
        return response, 402

    def broke():
        raise OutOfCredit

    notes.tool(lambda status: abort(status, "Said so."), name="stop")
    notes.tool(lambda: problem(), name="returned")
    notes.tool(lambda: jsonify(id=2**60), name="json")
    notes.tool(broke)
    notes.tool(lambda: ({"error": "Out of stock"}, 409), name="pair")
    notes.tool(lambda: {}["secret"], name="crash")
    app = create_app()
    app.register_error_handler(OutOfCredit, problem)
    app.register_error_handler(Exception, lambda error: (jsonify(detail=str(error)), getattr(error, "code", 500)))
    page = FakePage(client=app.test_client()).open("/notes/login/7")
    assert [code(page.call("stop", {"status": status})) for status in (403, 404, 500)] == [
        "denied",
        "failed",
        "internal",
    ]
    assert "Said so." in failure(page.call("stop", {"status": 404}))[1]
    assert failure(page.call("broke")) == failure(page.call("returned")) == ("failed", "Out of credit: Top up.")
    assert "Out of stock" in failure(page.call("pair"))[1]
    assert value(page.call("json")) == {"id": 2**60}
    assert "secret" not in failure(page.call("crash"))[1]


def test_a_streamed_page_is_private_too(create_app):
    client = create_app().test_client()
    client.get("/notes/login/7")
    response = client.get("/notes/stream")
    assert (response.headers["cache-control"], "whoami" in response.text) == ("private", True)


@pytest.mark.parametrize("how", ["read by a hook", "chunked"])
def test_the_size_limit_holds_however_the_body_comes(notes, how):
    app = Flask(__name__)
    WebMCP(app, [notes], identify=lambda request: None, secret="s", store=":memory:", limits=Limits(call_bytes=100))
    if how == "read by a hook":
        app.before_request(lambda: request.get_data() and None)
    chunked = {"HTTP_TRANSFER_ENCODING": "chunked", "wsgi.input_terminated": True} if how == "chunked" else {}
    response = app.test_client().post("/webmcp/call", json={"args": "x" * 200}, environ_overrides=chunked)
    assert (response.status_code, response.json["code"]) == (413, "too_large")


def test_a_tools_form_cannot_go_inside(create_app):
    with create_app().test_request_context(), pytest.raises(SetupError, match="webmcp_form takes"):
        render_template_string("{{ webmcp_form('notes', 'whoami', inside=True) }}")

"""An existing Django or WTForms form, with one tag and an ordinary view."""

import django.forms
import flask
import pytest
import wtforms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template import engines
from django.urls import path
from flask_login import LoginManager
from flask_wtf import CSRFProtect, FlaskForm
from playwright.sync_api import expect

from pywebmcp.testing import FakePage
from tests.browser.test_lifetime import HTMX
from tests.support import code, failure, text, threaded

pytestmark = pytest.mark.parametrize("host", ["django-wsgi", "django-asgi", "flask"])

GOOD = {"guest": "A guest", "start": "2027-01-02", "end": "2027-01-05"}
BACKWARDS = {**GOOD, "end": "2027-01-01"}
ABOUT = 'name="book" description="Book a stay."'


class DjangoBooking(django.forms.Form):
    guest = django.forms.CharField(help_text="As on the <i>passport</i>.")
    start = django.forms.DateField()
    end = django.forms.DateField()
    wish = django.forms.CharField(required=False)
    source = django.forms.CharField(widget=django.forms.HiddenInput, initial="web", help_text="Not the agent's.")

    def clean_end(self):
        if self.cleaned_data["end"] < self.cleaned_data.get("start", self.cleaned_data["end"]):
            raise django.forms.ValidationError("Must be after the start.")
        return self.cleaned_data["end"]


class FlaskBooking(FlaskForm):
    guest = wtforms.StringField(validators=[wtforms.validators.DataRequired()], description="As on the passport.")
    start = wtforms.DateField()
    end = wtforms.DateField()
    wish = wtforms.StringField()
    source = wtforms.HiddenField(default="web", description="Not the agent's.")

    def validate_end(self, field):
        if field.data < self.start.data:
            raise wtforms.ValidationError("Must be after the start.")


def outcome(data, booked, flash, go, respond):
    """What the view does with a valid form. The wish chooses among the ways that real views end."""
    match data["wish"]:
        case "crash":
            raise RuntimeError("A secret.")
        case "sign in":
            return go("/login/?next=/")
        case "bare sign in":
            return go("/login/")
        case "full":
            flash("We are full.", True)
            return go("/done")
    booked.append({name: str(data[name]) for name in ("guest", "wish", "source")})
    if data["wish"] == "stay":
        return respond("<title>Thanks</title><h1>Thank you</h1>")
    flash("Booked.", False)
    return go("/done")


def saved_in_place(data, booked):
    """The view saves, and then renders the same bound form again."""
    if data["guest"] == "In place":
        booked.append(data["wish"])
    return data["guest"] == "In place"


def add_django_views(site, booked, head, attributes, autosubmit):
    shown = "{% for message in messages %}<h2>{{ message }}</h2>{% endfor %}"
    form = f"""<form method=post {attributes} {{% webmcp_form form {ABOUT} autosubmit={autosubmit} %}}>
        {{% csrf_token %}}{{{{ form }}}}<div hidden><input type=number name=trap></div><button>Book</button></form>"""

    def respond(request, source, **context):
        return HttpResponse(engines["django"].from_string("{% load webmcp %}" + source).render(context, request))

    def book(request):
        booking = DjangoBooking(request.POST or None)
        if booking.is_valid() and not saved_in_place(booking.cleaned_data, booked):
            levels = {True: messages.ERROR, False: messages.SUCCESS}
            flash = lambda words, failed: messages.add_message(request, levels[failed], words)  # noqa: E731
            return outcome(booking.cleaned_data, booked, flash, redirect, HttpResponse)
        whole = "{% webmcp_script %}" + head + form
        return respond(request, form if "HX-Request" in request.headers else whole, form=booking)

    site.urls.urlpatterns += [path("", book), path("done", lambda request: respond(request, shown))]


def add_flask_views(site, booked, head, attributes, autosubmit):
    shown = "{% for message in get_flashed_messages() %}<h2>{{ message }}</h2>{% endfor %}"
    fields = "{% for field in form %}{{ field.label }}{{ field }}{{ field.errors | join }}{% endfor %}"
    tag = f"webmcp_form(form, name='book', description='Book a stay.', autosubmit={autosubmit})"
    form = f"""<form method=post {attributes} {{{{ {tag} }}}}>
        {fields}<div hidden><input type=number name=trap></div><button>Book</button></form>"""
    CSRFProtect(site.app)
    LoginManager(site.app).login_view = "/login/"
    site.app.login_manager.user_loader(lambda id: None)
    site.app.add_url_rule("/done", "done", lambda: flask.render_template_string(shown))

    @site.app.route("/", methods=["GET", "POST"])
    def book():
        booking = FlaskBooking()
        if booking.validate_on_submit() and not saved_in_place(booking.data, booked):
            flash = lambda words, failed: flask.flash(words, "error" if failed else "message")  # noqa: E731
            return outcome(booking.data, booked, flash, flask.redirect, str)
        whole = "{{ webmcp_script() }}" + head + form
        return flask.render_template_string(form if "HX-Request" in flask.request.headers else whole, form=booking)


@pytest.fixture
def booked():
    return []


@pytest.fixture
def hotel(host, make_site, booked):
    def hotel(head="", attributes="", autosubmit=True, **settings):
        site = make_site(**settings)
        (add_flask_views if host == "flask" else add_django_views)(site, booked, head, attributes, autosubmit)
        return site

    return hotel


@pytest.fixture
def show(hotel, serve, page, agent):
    def show(**options):
        site = hotel(**options)
        page.goto(serve(site.app))
        agent.expect("book")
        return site

    return show


def test_the_agent_gets_field_errors_then_success_and_the_person_sees_both(show, page, agent, booked):
    events = []
    show(on_call=events.append, on_result=events.append, include_args=True)
    properties = agent.tools()["book"]["inputSchema"]["properties"]
    assert properties["guest"]["description"] == "Guest. As on the passport."
    assert not {"source", "csrf_token", "csrfmiddlewaretoken"} & properties.keys()

    refused = agent.call("book", {**BACKWARDS, "wish": "A view"})
    assert failure(refused) == ("invalid_arguments", "end: Must be after the start.")
    expect(page.locator("form[data-webmcp-state=error]")).to_contain_text("Must be after the start.")
    agent.expect("book")
    assert text(agent.call("book", GOOD)) == "Booked.\nThe page is now /done"
    expect(page.locator("h2")).to_have_text("Booked.")
    assert booked == [{"guest": "A guest", "wish": "", "source": "web"}]
    assert [(each.name, getattr(each, "code", "call")) for each in events] == [
        ("book", each) for each in ("call", "invalid_arguments", "call", None)
    ]
    assert events[0].args["wish"] == "A view"
    assert not any("csrf" in name for name in events[0].args)
    assert not [cookie for cookie in page.context.cookies() if cookie["name"].startswith("webmcp")]


@pytest.mark.parametrize(
    ("wish", "expected", "words"),
    [
        ("crash", "unknown_outcome", "may have been saved"),
        ("sign in", "denied", "sign in"),
        ("bare sign in", "unknown_outcome", "sign-in page"),
        ("full", "failed", "We are full."),
    ],
)
def test_other_endings_never_read_as_success(show, agent, wish, expected, words):
    show()
    refused, message = failure(agent.call("book", {**GOOD, "wish": wish}))
    assert (refused, words in message, "secret" in message) == (expected, True, False)


def test_a_page_in_answer_is_shown(show, page, agent):
    show()
    assert text(agent.call("book", {**GOOD, "wish": "stay"})) == "Submitted."
    expect(page.locator("h1")).to_have_text("Thank you")
    agent.expect()


def test_values_do_not_leak_from_a_form_that_is_shown_again_after_a_success(show, page, agent, booked):
    show()
    page.evaluate("window.first = document.forms[0]")
    agent.call("book", {**GOOD, "guest": "In place", "wish": "Leaked"})
    page.wait_for_function("!first.isConnected")
    agent.expect("book")
    agent.call("book", {**GOOD, "guest": "In place"})
    assert booked == ["Leaked", ""]


def test_after_a_switch_elsewhere_the_view_does_not_run(show, agent, booked):
    show().caller = None
    assert (code(agent.call("book", GOOD)), booked) == ("stale", [])


def test_a_failed_csrf_check_is_a_refusal(show, page, agent, booked):
    show()
    page.context.clear_cookies()
    assert code(agent.call("book", GOOD)) in ("denied", "failed")
    assert booked == []


def test_by_default_the_agent_fills_and_the_person_submits(show, page, agent, booked):
    show(autosubmit=False)
    agent.start("book", BACKWARDS)
    expect(page.locator("form")).to_have_attribute("data-webmcp-state", "agent-active")
    page.fill("[name=wish]", "The person's")
    page.click("button")
    assert code(agent.finish()) == "invalid_arguments"
    page.get_by_role("button", name="agent’s values").click()  # noqa: RUF001
    page.fill("[name=end]", GOOD["end"])
    assert booked == []
    page.get_by_role("button", name="Book").click()
    expect(page.locator("h2")).to_have_text("Booked.")
    assert booked == [{"guest": "A guest", "wish": "The person's", "source": "web"}]


def test_values_do_not_leak_from_a_call_that_was_refused_or_cancelled_or_replaced(show, page, agent, booked):
    show(autosubmit=False)
    wish, form = page.locator("[name=wish]"), page.locator("form")
    wish.fill("Mine")
    agent.start("book", {**GOOD, "wish": "Cancelled"})
    expect(wish).to_have_value("Cancelled")
    agent.cancel()
    expect(wish).to_have_value("Mine")
    expect(form).not_to_have_attribute("data-webmcp-state", "agent-active")

    agent.start("book", {**GOOD, "wish": "Replaced"})
    expect(wish).to_have_value("Replaced")
    agent.start("book", GOOD)
    expect(wish).to_have_value("Mine")
    expect(page.locator("[name=guest]")).to_have_value("")
    assert booked == []


def test_values_do_not_leak_from_the_browsers_own_validation_or_into_a_hidden_field(show, page, agent, booked):
    show()
    with pytest.raises(Exception, match="Form validation failed"):
        agent.call("book", {"wish": "Leaked"})
    assert failure(agent.call("book", {**GOOD, "trap": 1}))[1].startswith("trap: is a hidden field")
    assert text(agent.call("book", GOOD)).startswith("Booked.")
    assert [each["wish"] for each in booked] == [""]


@pytest.mark.parametrize("htmx", HTMX.values(), ids=HTMX)
def test_an_htmx_form_submits_once(show, page, agent, booked, htmx):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    show(head=f"<script src={htmx}></script>", attributes="hx-post=/ hx-swap=outerHTML")
    assert code(agent.call("book", {**BACKWARDS, "wish": "Leaked"})) == "invalid_arguments"
    expect(page.locator("form[data-webmcp-state=error]")).to_contain_text("Must be after the start.")
    page.wait_for_function("!document.querySelector('.htmx-added, .htmx-settling')")
    agent.expect("book")
    assert text(agent.call("book", GOOD)).startswith("Booked.")
    expect(page.locator("h2")).to_have_text("Booked.")
    assert (len(posts), [each["wish"] for each in booked]) == (2, [""])


def test_a_form_is_offered_only_while_it_is_rendered(show, page, agent):
    show()
    page.evaluate("document.forms[0].style.display = 'none'")
    agent.expect()
    page.evaluate("document.forms[0].style.display = ''")
    agent.expect("book")


def test_with_no_api_it_is_the_form_it_always_was(hotel, serve, plain_page, booked):
    page = plain_page
    page.goto(serve(hotel().app))
    for name, typed in GOOD.items():
        page.fill(f"[name={name}]", typed)
    page.click("button")
    expect(page.locator("h2")).to_have_text("Booked.")
    assert (len(booked), page.console) == (1, [])


@threaded
def test_fake_page_submits_it(hotel, booked):
    page = FakePage(client=hotel().client()).open("/")
    assert page.tools()[0]["inputSchema"]["properties"]["guest"] == {"description": "Guest. As on the passport."}
    assert failure(page.call("book", BACKWARDS))[1] == "end: Must be after the start."
    assert code(page.call("book", {**GOOD, "source": "agent"})) == "invalid_arguments"
    assert text(page.call("book", GOOD)) == "Booked.\nThe page is now /done"
    assert "Booked." in page.html

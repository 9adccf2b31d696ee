import enum
from datetime import date
from typing import Annotated
from uuid import UUID

import pytest
from pydantic import SecretStr

from pywebmcp import Bound, Caller, FromPage, SetupError, ToolError, Toolset
from tests.support import code, failure, text, value


def properties(page):
    return page.tools()[0]["inputSchema"]["properties"]


def test_a_tool_needs_a_signed_in_caller_unless_it_is_public(open_page, tools):
    tools.tool(lambda: "private", name="private")
    tools.tool(lambda: "guarded", name="guarded", enabled=lambda: True)
    tools.tool(lambda: "sometimes", name="sometimes", public=lambda: False)

    @tools.tool(public=True)
    def whoami(caller: Caller | None):
        return repr(caller)

    page = open_page(tools, caller=None)
    assert page.names() == ["whoami"]
    assert text(page.call("whoami")) == "None"
    assert {code(page.call(name)) for name in ("private", "guarded", "sometimes")} == {"denied"}


def test_both_permissions_must_allow_and_are_asked_again_on_every_call(open_page):
    allowed, ran = {"toolset": True, "tool": True}, []
    posts = Toolset("posts", description="A tool.", permission=lambda: allowed["toolset"])
    posts.tool(lambda: ran.append(1), name="delete_post", permission=lambda caller: allowed["tool"])
    posts.tool(lambda: None, name="read_post")
    page = open_page(posts)
    assert page.names() == ["delete_post", "read_post"]
    for which, left in (("tool", ["read_post"]), ("toolset", [])):
        allowed.update({"toolset": True, "tool": True, which: False})
        assert page.names() == left
        assert code(page.call("delete_post")) == "denied"
    assert ran == []


async def say_no():
    return False


def crash():
    raise KeyError("secret")


@pytest.mark.parametrize("permission", [lambda: None, lambda: 1, lambda: "no", lambda: say_no(), say_no, crash])
def test_only_an_explicit_allow_allows(open_page, tools, permission):
    tools.tool(lambda: pytest.fail("It ran."), name="guarded", permission=permission)
    tools.tool(lambda: None, name="other")
    page = open_page(tools)
    assert page.names() == ["other"]
    refused, message = failure(page.call("guarded"))
    assert refused == ("internal" if permission is crash else "denied")
    assert "secret" not in message


def test_a_permission_can_give_its_reason(open_page, tools):
    def paid(caller):
        raise ToolError("Upgrade first.")

    tools.tool(lambda: None, name="export", permission=paid)
    assert failure(open_page(tools).call("export")) == ("denied", "Upgrade first.")


def test_a_permission_on_arguments_runs_at_call_time_with_validated_values(open_page, tools):
    asked = []

    @tools.tool(permission=lambda amount, day: asked.append((amount, day)) or amount <= 100)
    def refund(day: date, amount: int = 5):
        return amount

    page = open_page(tools)
    assert page.names() == ["refund"]
    assert asked == []
    assert value(page.call("refund", {"day": "2027-01-02"})) == 5
    assert code(page.call("refund", {"day": "2027-01-02", "amount": "500"})) == "denied"
    assert asked == [(5, date(2027, 1, 2)), (500, date(2027, 1, 2))]


def test_the_agent_cannot_replace_a_permissions_own_default(open_page, tools):
    @tools.tool(permission=lambda caller, role="admin": role in caller.roles)
    def grant(role: str): ...

    with pytest.raises(SetupError, match="has a default for 'role'"):
        open_page(tools)


def test_describing_options_follow_the_caller_and_bound_values(open_page, tools):
    async def title(ctx):
        return f"For {ctx.caller.tenant}"

    @tools.tool(
        name=lambda note_id: f"save_{note_id}",
        title=title,
        description=lambda caller, note_id: f"Save note {note_id + 1} as {caller.id}.",
        consequential=lambda note_id: note_id == 2,
    )
    def save(note_id: Bound[int]):
        return note_id

    page = open_page(tools, {"note_id": 1}).mount(tools, note_id="2")
    assert [(t["name"], t["title"], t["description"], t.get("annotations")) for t in page.tools()] == [
        ("save_1", "For acme", "Save note 2 as 7.", None),
        ("save_2", "For acme", "Save note 3 as 7.", {"consequentialHint": True}),
    ]
    assert value(page.call("save_2")) == 2


def test_one_name_with_different_bound_values_is_not_offered(open_page, tools):
    tools.tool(lambda note_id: note_id, name="save")
    page = open_page(tools, {"note_id": 1}).mount(tools, note_id=1)
    assert value(page.call("save")) == 1
    assert page.mount(tools, note_id=2).names() == []
    assert "give each a name" in failure(page.call("save"))[1]


def test_a_disabled_tool_is_neither_listed_nor_run(open_page, tools):
    on = {"now": True}
    tools.tool(lambda: "ran", name="live", enabled=lambda: on["now"])
    tools.tool(lambda: "ran", name="never", enabled=False)
    page = open_page(tools)
    assert page.names() == ["live"]
    on["now"] = False
    assert page.names() == []
    assert code(page.call("live")) == code(page.call("never")) == "stale"


def test_a_shared_option_is_asked_once_for_a_list(open_page):
    asked = []
    many = Toolset("many", description="A tool.", enabled=lambda: asked.append(1) or True)
    for n in range(20):
        many.tool(lambda: None, name=f"tool_{n}")
    assert len(open_page(many).names()) == 20
    assert asked == [1]


def test_a_mount_may_bind_an_ordinary_parameter(open_page, tools):
    @tools.tool
    def move(note_id: UUID, folder: str, pinned: Bound[bool] = False):
        return [type(note_id).__name__, note_id.int, folder, pinned]

    page = open_page(tools, {"note_id": UUID(int=7)})
    assert [*properties(page)] == ["folder"]
    assert value(page.call("move", {"folder": "a"})) == ["UUID", 7, "a", False]
    assert code(page.call("move", {"folder": "a", "note_id": str(UUID(int=8))})) == "invalid_arguments"


def test_a_permission_sees_the_same_bound_value_as_its_function(open_page):
    seen = []
    tools = Toolset("tools", description="A tool.", permission=lambda key: seen.append(key) or True)

    @tools.tool
    def as_text(key: Bound[str]): ...

    @tools.tool
    def as_number(key: Bound[int]):
        seen.append(key)

    open_page(tools, {"key": "007"}).call("as_number")
    assert seen[-2:] == [7, 7]


def test_one_call_cannot_change_the_next_ones_bound_values(open_page, tools):
    @tools.tool
    def pop(ids: Bound[list[int]]):
        return ids.pop()

    page = open_page(tools, {"ids": [1, 2**60]})
    assert value(page.call("pop")) == value(page.call("pop")) == 2**60


@pytest.mark.parametrize(
    ("bound", "complaint"),
    [
        ({}, "needs 'note_id'"),
        ({"note_id": 1, "noteid": 2}, "unknown bound value 'noteid'"),
        ({"note_id": "seven"}, "note_id: must be a whole number"),
        ({"note_id": object()}, "bind an id"),
    ],
)
def test_a_wrong_mount_raises(open_page, tools, bound, complaint):
    @tools.tool
    def save(note_id: Bound[int]): ...

    with pytest.raises(SetupError, match=complaint):
        open_page(tools, bound)


def test_only_a_permission_may_ask_for_an_agents_argument(open_page, tools):
    tools.tool(lambda size: None, name="order", enabled=lambda size: size > 1)
    with pytest.raises(SetupError, match="enabled of tool 'order' asks for 'size'"):
        open_page(tools)
    assert open_page(tools, {"size": 2}).names() == ["order"]


def test_choices_are_listed_enforced_and_live(open_page, tools):
    notes = {1: "Milk", 2: "It's <b>"}

    @tools.tool(choices={"note_id": lambda: notes})
    def delete(note_id: int):
        del notes[note_id]

    page = open_page(tools)
    assert properties(page)["note_id"] == {
        "type": "integer",
        "enum": [1, 2],
        "anyOf": [{"const": 1, "title": "Milk"}, {"const": 2, "title": "It's <b>"}],
    }
    assert failure(page.call("delete", {"note_id": 3})) == ("invalid_arguments", "note_id: must be one of 1, 2")
    assert text(page.call("delete", {"note_id": 1})) == text(page.call("delete", {"note_id": 2})) == ""
    assert page.names() == []
    assert code(page.call("delete", {"note_id": 2})) == "invalid_arguments"


def test_choices_for_lists_optional_parameters_and_long_ids(open_page, tools):
    class Size(enum.Enum):
        S = "s"

    @tools.tool(choices={"ids": [2**60, 1], "folder": lambda caller: [], "size": Size, "owner": {UUID(int=1)}})
    def tag(ids: list[int], folder: str | None = None, size: str = "s", owner: str = ""):
        return ids

    page = open_page(tools)
    assert properties(page)["ids"]["items"] == {"type": "string", "enum": [str(2**60), "1"]}
    assert "folder" not in properties(page)
    good = {"ids": [str(2**60)], "folder": None, "size": "s", "owner": str(UUID(int=1))}
    assert value(page.call("tag", good)) == [2**60]
    for bad in ({"ids": [1, 2]}, {"folder": "a"}, {"size": "m"}):
        assert code(page.call("tag", good | bad)) == "invalid_arguments"


def test_many_choices_are_enforced_but_not_listed(open_page, tools):
    tools.tool(lambda n: n, name="pick", choices={"n": range(101)})
    page = open_page(tools)
    assert properties(page) == {"n": {}}
    assert value(page.call("pick", {"n": 100})) == 100
    assert code(page.call("pick", {"n": 101})) == "invalid_arguments"


def test_choices_hold_for_a_bound_value_too(open_page, tools):
    tools.tool(lambda n: n, name="pick", choices={"n": [1]})
    assert open_page(tools, {"n": 1}).names() == ["pick"]
    page = open_page(tools, {"n": 2})
    assert page.names() == []
    assert code(page.call("pick")) == "stale"


def test_a_plain_schema_is_published_as_given_and_enforced(open_page, tools):
    schema = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 5}, "day": {"type": "string"}}}

    @tools.tool(input_schema=schema)
    def count(day: date | None = None, force: bool = False, **rest):
        return [day and day.year, rest]

    page = open_page(tools)
    assert page.tools()[0]["inputSchema"] == schema
    assert value(page.call("count", {"n": 5, "day": "2027-01-02"})) == [2027, {"n": 5}]
    assert failure(page.call("count", {"n": 6}))[1] == "n: 6 is greater than the maximum of 5"
    assert "force: is not a known argument" in failure(page.call("count", {"force": True}))[1]
    assert "too long" in failure(page.call("count", {"n": -(2**60)}))[1]


def test_a_live_schema_is_current_and_none_withdraws(open_page, tools):
    widgets = ["a"]

    def schema():
        return {"type": "object", "properties": {"id": {"enum": widgets}}, "required": ["id"]} if widgets else None

    tools.tool(lambda id: id, name="view", input_schema=schema)
    page, bound = open_page(tools), open_page(tools, {"id": "b"})
    assert code(page.call("view", {"id": "b"})) == code(bound.call("view")) == "invalid_arguments"
    widgets.append("b")
    assert (properties(page), properties(bound)) == ({"id": {"enum": ["a", "b"]}}, {})
    assert text(page.call("view", {"id": "b"})) == text(bound.call("view")) == "b"
    widgets.clear()
    assert page.names() == []
    assert code(page.call("view", {"id": "a"})) == "stale"


def test_page_values_are_validated_like_any_input(open_page, tools):
    @tools.tool
    def save(body: Annotated[str, FromPage("textarea")], pages: Annotated[int | None, FromPage("#pages")]):
        return [body, pages]

    page = open_page(tools)
    assert properties(page) == {}
    assert "no control matches 'textarea'" in failure(page.call("save"))[1]
    assert value(page.fill("textarea", "").fill("#pages", "").call("save")) == ["", None]
    assert value(page.fill("textarea", "12").fill("#pages", "12").call("save")) == ["12", 12]
    assert code(page.call("save", {"body": "mine"})) == "invalid_arguments"
    assert failure(page.fill("#pages", "many").call("save"))[1].startswith("pages: must be a whole number")


def test_budgets_as_errors(open_page, tools):
    words = {"n": 10}
    tools.tool(lambda n: "x" * n, name="say", description=lambda: "x" * words["n"], read_only=True)
    tools.tool(lambda: "x" * 2000, name="exempt", budgets=False)
    page = open_page(tools)
    assert len(text(page.call("say", {"n": 1500}))) == 1500
    assert failure(page.call("say", {"n": 1501})) == (
        "too_large",
        "The result has 1501 characters, over the budget of 1500. Ask for less.",
    )
    assert len(text(page.call("exempt"))) == 2000
    words["n"] = 501
    assert page.names() == ["exempt"]

    tools.tool(lambda a_parameter_name_that_goes_on_and_on: None, name="wordy")
    with pytest.raises(SetupError, match=r"parameter name .* has 36 characters"):
        open_page(tools)


@pytest.mark.parametrize(("debug", "warnings"), [(True, 2), (False, 0)])
def test_budgets_warn_in_debug_only(open_page, tools, caplog, debug, warnings):
    tools.tool(lambda: "x" * 2000, name="say", description="x" * 501)
    assert len(text(open_page(tools, budgets=None, debug=debug).call("say"))) == 2000
    assert caplog.text.count("over the budget") == warnings


def test_leaving_an_argument_out_is_no_way_round_its_choices(open_page, tools):
    folders = ["mine"]
    tools.tool(lambda folder="admin": folder, name="open", choices={"folder": lambda caller: folders})
    page = open_page(tools)
    assert (page.tools()[0]["inputSchema"]["required"], properties(page)) == (
        ["folder"],
        {"folder": {"enum": ["mine"]}},
    )
    assert code(page.call("open")) == "invalid_arguments"
    folders.append("admin")
    assert text(page.call("open")) == "admin"


def test_choices_that_are_pairs_or_digits(open_page, tools):
    @tools.tool(choices={"size": [(1, 2)], "n": {"1": "One"}})
    def pick(size: tuple[int, int], n: int):
        return [size, n]

    page = open_page(tools)
    assert properties(page)["size"]["enum"] == [[1, 2]]
    assert value(page.call("pick", {"size": [1, 2], "n": "1"})) == [[1, 2], 1]
    assert code(page.call("pick", {"size": [2, 1], "n": 1})) == "invalid_arguments"


@pytest.mark.parametrize("permission", [lambda n: n is None or n < 5, lambda n=None: n is None or n < 5])
def test_a_permission_sees_an_argument_that_arrives_through_kwargs(open_page, tools, permission):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    tools.tool(lambda **values: values, name="pay", input_schema=schema, permission=permission)
    page = open_page(tools)
    assert [value(page.call("pay", args)) for args in ({}, {"n": 1})] == [{}, {"n": 1}]
    assert code(page.call("pay", {"n": 100})) == "denied"


def test_a_bound_value_that_json_would_change_raises(open_page):
    untyped = Toolset("untyped", description="A tool.", permission=lambda doc: doc != UUID(int=1))
    untyped.tool(lambda: None, name="read")
    with pytest.raises(SetupError, match=r"doc: Bound\[UUID\]"):
        open_page(untyped, {"doc": UUID(int=1)})

    typed = Toolset("typed", description="A tool.")

    @typed.tool
    def read(key: Bound[SecretStr]): ...

    with pytest.raises(SetupError, match="does not survive"):
        open_page(typed, {"key": SecretStr("a")})


def test_a_plain_schemas_numbers_formats_and_long_lists(open_page, tools):
    rules = {"price": {"multipleOf": 0.01}, "at": {"format": "date-time"}, "rows": {"uniqueItems": True}}
    tools.tool(lambda **values: None, name="save", input_schema={"type": "object", "properties": rules})
    page = open_page(tools)
    rows = [{"n": n} for n in range(20_000)]
    assert text(page.call("save", {"price": 19.99, "at": "2027-01-02T03:04:05Z", "rows": rows})) == ""
    for bad in ({"price": 19.991}, {"at": "junk"}, {"rows": [*rows, {"n": 0}]}):
        assert code(page.call("save", bad)) == "invalid_arguments"

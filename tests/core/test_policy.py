import html
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, Field, field_validator

from pywebmcp import Caller, Confirm, Membership, SetupError, Toolset
from pywebmcp.permissions import Action, Group, Policy, Resource, allow, deny
from pywebmcp.testing import FakePage
from tests.support import code, failure, text, value


class Post(BaseModel):
    id: int
    org: str
    author: str
    title: str = Field(max_length=10, description="The headline.")
    locked: bool = False

    @field_validator("author")
    @classmethod
    def lower(cls, author):
        return author.lower()


@dataclass
class Stored:
    id: int
    org: str
    author: str
    title: str = "A post"
    locked: bool = False

    @property
    def owner(self):
        return self.author


def own(caller, row):
    return row.author == caller.id


def person(*roles):
    return Caller("a", tenant="acme", tenants={"acme": Membership(roles, "Acme")})


@pytest.fixture
def blog():
    rows = {
        1: Stored(1, "acme", "a"),
        2: Stored(2, "acme", "b"),
        3: Stored(3, "globex", "a"),
        4: Stored(4, "acme", "a", locked=True),
    }

    async def load(id):
        return rows[id]

    content = Group("content")
    instance = {"read": Action(untrusted_content=True), "update": Action("Edit", "Change a post."), "delete": Action()}
    post = Resource(
        "post",
        collection=["list", "create"],
        instance=instance,
        schema=Post,
        load=load,
        tenant_key="org",
        group=content,
    )
    policy = Policy(
        {
            "viewer": [allow(post.list, post.read)],
            "author": [
                allow(post.create, where=own),
                allow(post.update, where=lambda caller, row: row.owner == caller.id),
                allow(post.delete, where=own, confirm="Delete {row.title}?"),
                deny(post.update, post.delete, where=lambda caller, row: row.locked, reason="It is locked."),
            ],
            "admin": [allow(content)],
            "banned": [deny(post)],
        }
    )

    def update(row, changes):
        vars(row).update(changes)
        return changes

    handlers = {
        "post.list": lambda caller: [row.id for row in policy.filter(caller, post.read, rows.values())],
        post.create: lambda data: data,
        post.read: lambda row: row.title,
        post.update: update,
        post.delete: lambda row: rows.pop(row.id).id,
    }
    return SimpleNamespace(rows=rows, post=post, policy=policy, tools=policy.toolset(content, handlers))


def test_only_allowed_actions_are_listed_with_what_the_resource_says(open_page, blog):
    def names(*roles):
        return [name.removeprefix("content_post_") for name in open_page(blog.tools, caller=person(*roles)).names()]

    assert (names(), names("viewer"), names("author"), names("admin", "banned")) == (
        [],
        ["list", "read"],
        ["create", "delete", "update"],
        [],
    )
    create, delete, listing, read, update = open_page(blog.tools, caller=person("admin")).tools()
    assert (update["title"], update["description"]) == ("Edit", "Change a post. Workspace: Acme.")
    assert (update["inputSchema"]["required"], create["inputSchema"]["required"]) == (["id"], ["author", "title"])
    assert [*update["inputSchema"]["properties"]] == ["id", "author", "title", "locked"]
    assert update["inputSchema"]["properties"]["title"] == {
        "type": "string",
        "maxLength": 10,
        "description": "The headline.",
    }
    assert [tool.get("annotations") for tool in (listing, read, delete, update)] == [
        {"readOnlyHint": True},
        {"readOnlyHint": True, "untrustedContentHint": True},
        {"consequentialHint": True},
        None,
    ]


def test_a_denial_gives_its_reason_and_what_could_be_used_instead(open_page, blog):
    decisions = []
    page = open_page(blog.tools, caller=person("viewer", "author"), on_decision=decisions.append)
    result = page.call("content_post_update", {"id": 4, "title": "New"})
    alternatives = ["content.post.list", "content.post.create", "content.post.read"]
    assert result["structuredContent"] == {"code": "denied", "reason": "It is locked.", "alternatives": alternatives}
    assert failure(result)[1].startswith(
        "content.post.update is not allowed. It is locked. They may use: content.post.list"
    )
    page.call("content_post_read", {"id": 4})
    assert [(each.action, each.allowed) for each in decisions] == [
        ("content.post.update", False),
        ("content.post.read", True),
    ]
    assert decisions[1].reason == "The role 'viewer' allows it."


def test_conditions_see_the_stored_row_and_the_changed_row_never_the_agents_claims(open_page, blog):
    page = open_page(blog.tools, caller=person("author"))
    for args in (
        {"id": 2, "author": "a"},
        {"id": 1, "author": "b"},
        {"id": 4, "locked": False},
        {"id": 1, "locked": True},
    ):
        assert code(page.call("content_post_update", args)) == "denied"
    assert code(page.call("content_post_update", {"id": 1, "org": "globex"})) == "tenant_mismatch"
    assert value(page.call("content_post_update", {"id": 1, "title": "New", "author": "A"})) == {
        "author": "a",
        "title": "New",
    }
    assert blog.rows[1] == Stored(1, "acme", "a", "New")
    assert code(page.call("content_post_create", {"author": "b", "title": "T"})) == "denied"
    created = value(page.call("content_post_create", {"author": "A", "title": "T"}))
    assert created == {"org": "acme", "author": "a", "title": "T", "locked": False}


def test_another_tenants_row_looks_the_same_as_a_missing_one(open_page, blog):
    page = open_page(blog.tools, caller=person("admin"))
    for action in ("read", "update", "delete"):
        assert page.call(f"content_post_{action}", {"id": 3}) == page.call(f"content_post_{action}", {"id": 99})
    assert failure(page.call("content_post_read", {"id": 3}))[1] == "There is no such post."
    assert value(page.call("content_post_list")) == [1, 2, 4]


def test_a_grant_can_need_approval_which_another_grant_does_not_lift(open_page, blog):
    page = open_page(blog.tools, caller=person("author", "admin"))
    assert value(page.call("content_post_delete", {"id": 2})) == 2
    assert code(page.call("content_post_delete", {"id": 1})) == "approval_required"
    assert value(page.call("content_post_delete", {"id": 1}, approve=True)) == 1
    assert page.dialogs[0]["text"] == "Delete A post?"


def test_a_mount_for_one_row_lists_what_can_be_done_to_it(open_page, blog):
    names = [open_page(blog.tools, {"id": id}, caller=person("author")).names() for id in (1, 4)]
    assert names == [["content_post_create", "content_post_delete", "content_post_update"], ["content_post_create"]]


def test_a_handler_can_have_its_own_schema_and_description(open_page, blog):
    tools = blog.policy.toolset(blog.post, name="posts")

    @tools.handler("update", name="reassign")
    def reassign(row: Stored, author: str, org: str):
        """Give a post to someone.

        Args:
            author: Who gets it.
        """
        return [row.id, author, org]

    page = open_page(tools, caller=person("author"))
    [tool] = page.tools()
    assert (tool["description"], [*tool["inputSchema"]["properties"]]) == (
        "Give a post to someone. Workspace: Acme.",
        ["id", "author"],
    )
    assert value(page.call("reassign", {"id": 1, "author": "a"})) == [1, "a", "acme"]
    assert code(page.call("reassign", {"id": 1, "author": "b"})) == "denied"


def test_views_and_plain_tools_ask_the_same_policy(open_page, blog):
    policy, post, author = blog.policy, blog.post, person("author")
    assert [policy.can(author, "content.post.update", row) for row in blog.rows.values()] == [True, False, False, False]
    assert (policy.can(author, post.update), policy.may(author, post.update), policy.can(None, post.list)) == (
        False,
        True,
        False,
    )
    decision = policy.decide(author, post.delete, blog.rows[1])
    assert (bool(decision), decision.needs_approval, policy.can(author, post.delete, blog.rows[1])) == (
        True,
        True,
        False,
    )

    tools = Toolset("tools", description="A tool.")
    tools.tool(
        lambda: "Ran.",
        name="export",
        permission=policy.permission(post.list),
        confirm=Confirm(by=policy.permission(post.create)),
    )
    assert open_page(tools, caller=author).names() == []
    page = open_page(tools, caller=person("viewer"))
    page.call("export")
    assert page.approvals.pending(Caller("b", tenant="acme", roles={"author"})) == []
    admin = Caller("b", tenant="acme", roles={"admin"})
    page.approvals.approve(page.approvals.pending(admin)[0].id, by=admin)
    assert text(page.call("export")) == "Ran."


def test_mistakes_in_a_policy_raise(blog):
    post, tools = blog.post, blog.policy.toolset(blog.post)
    for mistake, complaint in (
        (lambda: allow("post.read"), "takes actions"),
        (lambda: allow(post.list, where=own), "policy.filter"),
        (lambda: allow(post.read, where=lambda row: True), "two arguments"),
        (lambda: blog.policy.can(person(), "content.post.updte"), "Did you mean"),
        (lambda: tools.handler("publish")(lambda: None), "unknown action"),
        (lambda: tools.handler("list")(lambda row: None), "no 'row' to give"),
        (lambda: tools.handler("update")(lambda **fields: None), "past the policy"),
        (lambda: Toolset("tools", permission=post.read), r"policy\.permission"),
    ):
        with pytest.raises(SetupError, match=complaint):
            mistake()


CONDITIONS = {
    "always": None,
    "own": lambda caller, row: row["author"] == caller.id,
    "locked": lambda caller, row: row["locked"],
    "truthy": lambda caller, row: row["title"],
    "breaks": lambda caller, row: 1 / row["locked"] > 0,
}
ACTIONS = ["read", "update", "create"]
grants = st.tuples(
    st.sampled_from([True, True, True, False]),
    st.sets(st.sampled_from(ACTIONS), min_size=1),
    st.sampled_from([*CONDITIONS]),
    st.booleans(),
)
fields = {"author": st.sampled_from("ab"), "title": st.sampled_from(["", "T"]), "locked": st.booleans()}


def reference(roles, caller, action, row):
    """The rules, as plainly as they can be put: `None` to deny, or whether approval is needed."""
    if row["org"] != caller.tenant:
        return None
    allowed, needs_approval = False, False
    for role in caller.roles:
        for allows, actions, condition, confirm in roles.get(role, []):
            if action in actions:
                try:
                    holds = CONDITIONS[condition](caller, row) if CONDITIONS[condition] else True
                except ZeroDivisionError:
                    return None
                if holds and not allows:
                    return None
                if holds is True:
                    allowed, needs_approval = True, needs_approval or confirm
    return needs_approval if allowed else None


@given(
    roles=st.dictionaries(st.sampled_from("xyz"), st.lists(grants, min_size=1, max_size=3), min_size=1),
    caller=st.builds(
        Caller, st.sampled_from("ab"), tenant=st.just("acme"), roles=st.sets(st.sampled_from("xyz"), min_size=1)
    ),
    stored=st.fixed_dictionaries({"id": st.just(1), "org": st.sampled_from(["acme", "acme", "globex"]), **fields}),
    new=st.fixed_dictionaries(fields),
)
def test_a_tool_runs_exactly_when_a_plain_evaluator_allows(roles, caller, stored, new):
    post = Resource(
        "post",
        collection=["create"],
        instance=["read", "update"],
        schema=Post,
        load=lambda id: stored,
        tenant_key="org",
    )

    def grant(allows, actions, condition, confirm):
        targets = [post[name] for name in actions]
        return (
            allow(*targets, where=CONDITIONS[condition], confirm=confirm)
            if allows
            else deny(*targets, where=CONDITIONS[condition])
        )

    ran = []
    handlers = {
        "read": lambda row: ran.append(1),
        "update": lambda changes: ran.append(1),
        "create": lambda data: ran.append(1),
    }
    page = FakePage(caller).mount(
        Policy({role: [grant(*each) for each in held] for role, held in roles.items()}).toolset(post, handlers)
    )
    for action, args, rows in (
        ("read", {"id": 1}, [stored]),
        ("update", {"id": 1, **new}, [stored, stored | new]),
        ("create", new, [{"org": "acme", **new}]),
    ):
        verdicts = [reference(roles, caller, action, row) for row in rows]
        for approve in (None, True):
            ran.clear()
            page.call(f"post_{action}", args, approve=approve)
            assert bool(ran) == (None not in verdicts and (bool(approve) or not any(verdicts)))


class Patch(BaseModel):
    author: str | None = None
    org: str | None = None
    title: str | None = None


def test_a_handlers_own_parameters_are_laid_over_the_row_in_any_form(open_page, blog):
    tools = blog.policy.toolset(blog.post, name="posts")

    @tools.handler("update")
    def update(row, patch: Patch | None = None, author: str | None = None): ...

    page = open_page(tools, caller=person("author"))
    for args in ({}, {"patch": {"title": "New"}}):
        assert text(page.call("content_post_update", {"id": 1, **args})) == ""
    for args in ({"patch": {"author": "b"}}, {"patch": {"org": "globex"}}, {"author": "b"}, {"author": None}):
        assert code(page.call("content_post_update", {"id": 1, **args})) == "denied"


def test_what_is_approved_is_what_the_handler_gets(open_page):
    class Page(BaseModel):
        id: int
        title: Annotated[str, AfterValidator(html.escape)]
        price: int

    stored = {"id": 1, "title": "Old", "price": 500}
    resource = Resource("page", instance=["update"], schema=Page, load=lambda id: stored)
    confirm = Confirm("Set {title} at {price}?", when=lambda price: price > 100)
    tools = Policy({"a": [allow(resource, confirm=confirm)]}).toolset(resource, {"update": lambda changes: changes})
    page = open_page(tools, caller=person("a"))
    assert value(page.call("page_update", {"id": 1, "title": "a&b"}, approve=True)) == {"title": "a&amp;b"}
    assert (page.dialogs[0]["text"], page.dialogs[0]["arguments"]) == (
        "Set a&amp;b at 500?",
        [["title", "a&amp;b"], ["id", "1"]],
    )


@pytest.mark.parametrize("dialog", [True, False])
def test_a_second_person_never_stands_in_for_the_callers_own_approval(open_page, dialog):
    resource = Resource("vault", collection=["open"])
    tools = Policy({"a": [allow(resource, confirm=Confirm(by=lambda: True))]}).toolset(resource)
    tools.handler("open", confirm=Confirm("Sure?", dialog=dialog))(lambda: "Open.")
    page, other = open_page(tools, caller=person("a")), Caller("b", tenant="acme")
    assert (code(page.call("vault_open")), page.approvals.pending(other)) == ("approval_required", [])
    for own_request in page.approvals.pending(page.caller):
        page.approvals.approve(own_request.id, by=page.caller)
    assert code(page.call("vault_open", approve=True)) == "approval_required"
    page.approvals.approve(page.approvals.pending(other)[0].id, by=other)
    assert text(page.call("vault_open")) == "Open."
    assert (code(page.call("vault_open")), page.approvals.pending(other)) == ("approval_required", [])

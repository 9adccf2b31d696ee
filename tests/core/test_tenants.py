import pytest

from pywebmcp import Caller, Membership, Tenant
from tests.browser.site import Site
from tests.support import code, value

TENANTS = {1: Membership({"admin"}, "Acme"), 2: Membership({"viewer"}, "Globex")}


def member(tenant, **more):
    return Caller("7", tenant=tenant, **{"tenants": TENANTS, "roles": {"owner"}, **more})


@pytest.fixture
def tools(tools):
    @tools.tool(description=lambda caller: f"In {caller.tenant_title}.", permission=lambda org_id: org_id < 9)
    def where(caller: Caller, org_id: Tenant[int]):
        return [org_id, sorted(caller.roles)]

    return tools


def test_the_server_fills_the_tenant_key(open_page, tools):
    decisions = []
    page = open_page(tools, caller=member(1), on_decision=decisions.append)
    [tool] = page.tools()
    assert (tool["description"], tool["inputSchema"]["properties"]) == ("In Acme.", {})
    assert value(page.call("where")) == value(page.call("where", {"org_id": 1})) == [1, ["admin", "owner"]]
    assert code(page.call("where", {"org_id": 2})) == "tenant_mismatch"
    assert [each.allowed for each in decisions] == [True, True, False]


def test_without_a_tenant_there_is_no_such_tool(open_page, tools):
    page = open_page(tools, caller=Caller("7"))
    assert (page.names(), code(page.call("where"))) == ([], "denied")


def test_a_mount_for_a_named_tenant_has_only_the_roles_there_and_ends_with_the_membership(open_page, tools):
    page = open_page(tools, {"tenant": 2}, caller=member(1))
    assert page.tools()[0]["description"] == "In Globex."
    assert value(page.call("where")) == [2, ["viewer"]]
    page.caller = member(1, tenants={1: TENANTS[1]})
    assert (page.names(), code(page.call("where"))) == ([], "stale")
    assert open_page(tools, {"tenant": 3}, caller=member(1)).names() == []


def test_mounts_for_two_tenants_are_never_guessed_between(open_page, tools):
    assert open_page(tools, caller=member(1)).mount(tools, tenant=2).names() == []


def test_a_page_can_name_only_a_tenant_of_the_callers(tools):
    tools.client_mount = True
    site = Site(tools)
    site.caller = member(1)
    mounts = [{"toolset": "tools", "bound": f'{{"tenant": {tenant}}}'} for tenant in (2, 3)]
    own, foreign = site.client().post("/webmcp/list", json={"mounts": mounts}).json()["lists"]
    assert ("In Globex." in own["tools"], foreign["tools"], "token" in foreign) == (True, "[]", False)


def test_a_simulated_caller_gets_no_tools(open_page, tools):
    tools.tool(lambda: pytest.fail("It ran."), name="anyone", public=True)
    page = open_page(tools, caller=member(1, simulated=True))
    assert (page.names(), code(page.call("anyone")), code(page.call("where"))) == ([], "denied", "denied")


def test_another_tenants_tool_is_neither_listed_nor_run(open_page, tools):
    ran = []
    tools.tool(lambda caller: ran.append(caller.tenant), name="export", permission=lambda caller: caller.tenant == "2")
    first, second = (open_page(tools, caller=member(tenant)) for tenant in (1, 2))
    assert (first.names(), second.names()) == (["where"], ["export", "where"])
    assert code(first.call("export")) == "denied"
    second.call("export")
    assert ran == ["2"]

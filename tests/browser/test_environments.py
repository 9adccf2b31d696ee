"""Browsers without the API, strict policies, prefixes, proxies and other origins."""

import gzip
from contextlib import asynccontextmanager

import httpx
import pytest
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route

from pywebmcp import Bound, Caller, Toolset
from tests.browser.site import Site
from tests.support import NODE_MODULES, Agent, code, text, value

MOUNT = "{{ webmcp_tools('basics') }}"
POLYFILL = NODE_MODULES / "@mcp-b/webmcp-polyfill/dist/index.iife.js"


def scripts_fetched(page):
    fetched = []
    page.on("response", lambda response: "/webmcp/" in response.url and fetched.append(response))
    return fetched


@pytest.mark.parametrize("debug", [False, True])
def test_with_no_api_nothing_is_downloaded_and_scripts_can_still_call(serve, plain_page, basics, debug):
    page = plain_page
    page.clock.install()
    fetched = scripts_fetched(page)
    page.goto(serve(Site(basics, debug=debug).page(MOUNT + '<webmcp-tools toolset="x"></webmcp-tools>').app))
    page.clock.run_for(20_000)
    assert fetched == []
    assert len(page.console) == debug
    assert len(gzip.compress(page.evaluate("document.scripts[0].text").encode())) <= 2048
    assert page.evaluate("[pywebmcp.isSupported, pywebmcp.tools().map((t) => [t.name, t.isRegistered])]") == [
        False,
        [["ping", False]],
    ]
    assert text(page.evaluate("pywebmcp.execute('ping')")) == "pong"


def test_listing_and_calling_take_at_most_four_kilobytes(serve, page, agent, basics):
    basics.tool(lambda: None, name="write")
    fetched = scripts_fetched(page)
    page.goto(serve(Site(basics).page(MOUNT, head="{{ webmcp_script(inline=False) }}").app))
    agent.expect("ping", "write")
    agent.call("ping")
    agent.call("write")
    assert 2000 < sum(len(gzip.compress(each.body())) for each in fetched if ".js" in each.url) <= 4096


@pytest.mark.parametrize("delay", [None, 9_000], ids=["before", "injected late"])
def test_a_polyfill_serves_as_the_api(serve, plain_page, basics, delay):
    page, count = plain_page, []
    basics.tool(lambda by: count.append(by), name="count", enabled=lambda: not count)
    if delay is None:
        page.add_init_script(path=POLYFILL)
    page.clock.install()
    page.goto(serve(Site(basics).page(MOUNT).app))
    if delay is not None:
        page.clock.run_for(delay)
        page.add_script_tag(path=POLYFILL)
    page.wait_for_function("pywebmcp.state('count').isRegistered")
    answer = page.evaluate(
        """async () => {
            const api = document.modelContext;
            const tool = (await api.getTools()).find((each) => each.name === "count");
            return JSON.parse(await api.executeTool(tool, '{"by": 1}'));
        }"""
    )
    assert (text(answer), count) == ("", [1])
    Agent(page).expect("ping")


@pytest.mark.parametrize(
    ("head", "scripts"),
    [("{{ webmcp_script(nonce='abc') }}", "'nonce-abc'"), ("{{ webmcp_script(inline=False) }}", "'self'")],
)
def test_a_strict_content_security_policy(serve, page, agent, basics, head, scripts):
    basics.tool(lambda ctx: ctx.page.swap("p", Markup("<h1>New</h1>")), name="show")
    policy = f"default-src 'none'; script-src {scripts}; connect-src 'self'; require-trusted-types-for 'script'"
    site = Site(basics).page(f"<div>{MOUNT}</div><p></p>", head=head, headers={"content-security-policy": policy})
    page.goto(serve(site.app))
    agent.expect("ping", "show")
    agent.call("show")
    assert page.inner_text("h1") == "New"
    assert [line for line in page.console if "favicon" not in line] == []


def test_a_permissions_policy_that_forbids_tools_is_reported(serve, page, basics):
    page.goto(serve(Site(basics, permissions_policy="tools=()").page(MOUNT).app))
    page.wait_for_function("pywebmcp.state('ping')?.registrationError?.includes('NotAllowedError')")


def test_exposed_to_reaches_the_browser(serve, page, agent, basics):
    reader = serve(Starlette(routes=[Route("/", HTMLResponse("Reader"))]))
    basics.tool(lambda: None, name="shared", exposed_to=[reader])
    owner = serve(Site(basics).page(f"{MOUNT}<iframe src={reader} allow=tools></iframe>").app)
    page.goto(owner)
    agent.expect("ping", "shared")
    listing = "async (owner) => (await document.modelContext.getTools({fromOrigins: [owner]})).map((tool) => tool.name)"
    assert page.frames[1].evaluate(listing, owner) == ["shared"]


def test_an_element_cannot_choose_the_server(serve, page, agent, basics):
    decoys = (
        '<base href="http://127.0.0.1:9/"><img name=currentScript data-src="http://127.0.0.1:9/x.js"><p id=pywebmcp>'
    )
    page.goto(serve(Site(basics).page(decoys + "{{ webmcp_script() }}" + MOUNT, head="").app))
    agent.expect("ping")
    assert text(agent.call("ping")) == "pong"


def test_an_app_mounted_under_a_prefix(serve, page, agent, basics):
    page.goto(serve(Starlette(routes=[Mount("/demo", Site(basics, path="/agent/tools/").page(MOUNT).app)])) + "/demo/")
    agent.expect("ping")
    with page.expect_request("**/demo/agent/tools/call"):
        assert text(agent.call("ping")) == "pong"


def test_behind_a_proxy_that_strips_a_prefix_and_rewrites_the_host(serve, page, agent, basics):
    basics.tool(lambda: "written", name="write")
    inner = serve(Site(basics).page(MOUNT).app, root_path="/shop")

    @asynccontextmanager
    async def connect(app):
        async with httpx.AsyncClient(base_url=inner, trust_env=False) as client:
            yield {"client": client}

    async def forward(request):
        headers = [(name, value) for name, value in request.headers.items() if name != "host"]
        path = "/" + request.path_params["path"]
        answer = await request.state.client.request(request.method, path, headers=headers, content=await request.body())
        return Response(answer.content, answer.status_code, answer.headers)

    proxy = Starlette(routes=[Route("/shop/{path:path}", forward, methods=["GET", "POST"])], lifespan=connect)
    page.goto(serve(proxy) + "/shop/")
    agent.expect("ping", "write")
    with page.expect_request("**/call") as sent:
        assert text(agent.call("write")) == "written"
    elsewhere = {"origin": "http://other.example", "sec-fetch-site": "cross-site"}
    forged = httpx.post(sent.value.url, json={**sent.value.post_data_json, "id": "new"}, headers=elsewhere)
    assert code(forged.json()["result"]) == "denied"


@pytest.fixture
def shop(serve):
    """Serves a static page and an API on two origins, and gives the page's address."""

    def shop(*, allowed=True):
        cart = Toolset("cart", client_mount=True, permission=lambda product_id: product_id < 100)

        @cart.tool
        def add_to_cart(caller: Caller, product_id: Bound[int]):
            """Add this product."""
            return [caller.id, product_id]

        def identify(request):
            return Caller(name) if (name := request.headers.get("authorization", "").removeprefix("Bearer ")) else None

        html = """<script src="%s/webmcp/runtime.js"></script>
            <webmcp-tools id=mount toolset="cart" bound='{"product_id": 7}'></webmcp-tools>
            <script>window.who = "a";
            pywebmcp.configure({headers: async () => ({Authorization: `Bearer ${who}`})})</script>"""
        static = serve(Starlette(routes=[Route("/", lambda request: HTMLResponse(html % api))]))
        api = serve(Site(cart, identify=identify, allow_origins=[static] if allowed else []).app)
        return static

    return shop


def test_a_static_page_on_another_origin_mounts_with_a_bearer_token(shop, page, agent):
    page.goto(shop())
    agent.expect("add_to_cart")
    assert value(agent.call("add_to_cart")) == ["a", 7]
    page.evaluate("""mount.setAttribute("bound", '{"product_id": 8}')""")
    assert value(agent.call("add_to_cart")) == ["a", 8]

    page.evaluate("who = 'b'")
    assert code(agent.call("add_to_cart")) == "stale"
    assert agent.names() == []
    page.evaluate("pywebmcp.refresh()")
    assert value(agent.call("add_to_cart")) == ["b", 8]

    page.evaluate("""mount.setAttribute("bound", '{"product_id": 100}')""")
    agent.expect()
    page.evaluate("""mount.setAttribute("bound", '{"product_id": "x"}')""")
    page.wait_for_function("pywebmcp.state(mount).registrationError?.includes('product_id: must be a whole number')")


def test_an_origin_that_is_not_allowed_gets_no_tools(shop, page, agent):
    page.goto(shop(allowed=False))
    page.wait_for_function("pywebmcp.state(mount).registrationError")
    assert agent.names() == []

"""A page without a browser."""

import secrets
from collections.abc import Mapping
from typing import Any, Self, Unpack, cast

from bs4 import Tag
from pydantic_core import from_json, to_json

from pywebmcp._core.approvals import Approvals
from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Cancellation
from pywebmcp._core.drivers import run_async, run_sync
from pywebmcp._core.flow import Flow
from pywebmcp._core.toolset import Toolset
from pywebmcp._web.site import SiteSettings
from pywebmcp.testing._document import Document, is_rendered
from pywebmcp.testing._forms import FakeForm
from pywebmcp.testing._replies import failure, reply_in
from pywebmcp.testing._servers import ClientServer, DirectServer

_SEEN_BY_AGENTS = ("name", "title", "description", "inputSchema", "annotations")


class FakeMount:
    def __init__(self, element: Tag) -> None:
        self.element = element
        self.token = element.get("token")
        self.while_hidden = element.has_attr("while-hidden")
        self.tools: list[dict[str, Any]] = from_json(str(element.get("tools", "[]")))

    def named(self) -> dict[str, Any]:
        if self.token:
            return {"token": self.token}
        return {"toolset": self.element.get("toolset"), "bound": self.element.get("bound")}

    @property
    def identity(self) -> tuple[Any, Any]:
        return self.element.get("toolset"), self.element.get("bound")


class FakePage:
    """Lists and calls tools through the same checks as a real page. Tools and results are dicts, as agents see them.

    Args:
        caller: Who is signed in. Assigning to `page.caller` later is a sign-in in another tab.
        client: An app's test client. Pages then come from `open`, and calls pass through the whole app.
        request: What tools get as `ctx.request`, where there is no client.
        **settings: A host's settings, where there is no client. `budgets` defaults to `"error"`.

    Attributes:
        effects: What tools have asked of the page, in order.
        dialogs: The `title`, `text` and `arguments` of each approval dialog that was shown.
    """

    def __init__(
        self, caller: Caller | None = None, *, client: Any = None, request: Any = None, **settings: Unpack[SiteSettings]
    ) -> None:
        if client is not None and (caller is not None or request is not None or settings):
            raise TypeError("With a client, the app decides who calls and how. Sign the client in instead.")
        if "identify" in settings:
            raise TypeError("FakePage takes caller=..., not identify. To test identify, give it a client.")
        self._server = DirectServer(caller, request, settings) if client is None else ClientServer(client)
        self._document = Document()
        self._mounts: dict[int, FakeMount] = {}
        self._csrf: str | None = None
        self.dialogs: list[dict[str, Any]] = []
        self.effects: list[dict[str, Any]] = []

    @property
    def caller(self) -> Caller | None:
        return self._direct().caller

    @caller.setter
    def caller(self, caller: Caller | None) -> None:
        self._direct().caller = caller

    @property
    def approvals(self) -> Approvals:
        """What a host's `approvals` would be, for testing `Confirm(by=...)` without an app."""
        return Approvals(lambda: self._direct().site.catalog)

    @property
    def html(self) -> str:
        """The page's markup, after any swaps."""
        return str(self._document)

    def mount(self, toolset: Toolset, /, **bound: Any) -> Self:
        """Put a toolset on the page."""
        self._document.append(run_sync(self._direct().render(toolset, bound)))
        return self

    def unmount(self, toolset: Toolset) -> Self:
        """Take every mount of a toolset off the page."""
        for element in self._document.mounts():
            if element.get("toolset") == toolset.name:
                element.extract()
        return self

    def open(self, url: str) -> Self:
        """Load a page of the app, following redirects."""
        return run_sync(self._open(url))

    def fill(self, selector: str, value: Any) -> Self:
        """Type into the control that a `FromPage` parameter reads."""
        self._document.fill(selector, value, must_exist=isinstance(self._server, ClientServer))
        return self

    def tools(self) -> list[dict[str, Any]]:
        """The tools on offer now, sorted by name."""
        return run_sync(self._tools())

    def names(self) -> list[str]:
        return [tool["name"] for tool in self.tools()]

    def call(self, name: str, args: Mapping[str, Any] | None = None, *, approve: bool | None = None) -> Any:
        """Call a tool. One that is not listed is sent all the same, so that a test can see the server refuse it.

        `approve` answers the dialog, if there is one. Left unanswered, the result is `approval_required`.
        """
        return run_sync(self._call(name, args, approve, Cancellation()))

    async def aopen(self, url: str) -> Self:
        return await run_async(self._open(url), Cancellation())

    async def atools(self) -> list[dict[str, Any]]:
        return await run_async(self._tools(), Cancellation())

    async def acall(self, name: str, args: Mapping[str, Any] | None = None, *, approve: bool | None = None) -> Any:
        """`call`, on the running event loop. Cancelling the task cancels the call."""
        cancellation = Cancellation()
        return await run_async(self._call(name, args, approve, cancellation), cancellation)

    def _direct(self) -> DirectServer:
        if not isinstance(self._server, DirectServer):
            raise TypeError("This FakePage has a client, so its caller and its mounts come from the app. Use open().")
        return self._server

    def _open(self, url: str) -> Flow[Self]:
        if not isinstance(self._server, ClientServer):
            raise TypeError("open() needs an app: FakePage(client=your_test_client).")
        self._document = Document((yield from self._server.get(url)))
        self._server.runtime_url = self._document.runtime_url()
        return self

    def _shown(self) -> Flow[list[FakeMount]]:
        """The mounts that are on screen, with fresh lists."""
        self._mounts = {id(each): self._mounts.get(id(each)) or FakeMount(each) for each in self._document.mounts()}
        mounts = list(self._mounts.values())
        if mounts:
            reply = yield from self._post("list", {"mounts": [mount.named() for mount in mounts]}, Cancellation())
            for mount, listed in zip(mounts, reply.get("lists", ()), strict=False):
                mount.tools = from_json(listed["tools"])
                mount.token = listed.get("token", mount.token)
                mount.while_hidden |= listed.get("whileHidden", False)
        return [mount for mount in mounts if mount.while_hidden or is_rendered(mount.element)]

    def _tools(self) -> Flow[list[dict[str, Any]]]:
        offers = _by_name((yield from self._shown()))
        tools = [
            {member: value for member, value in offered[0][1].items() if member in _SEEN_BY_AGENTS}
            for offered in offers.values()
            if not _problem(offered)
        ]
        return sorted([*tools, *(form.descriptor() for form in self._forms().values())], key=lambda tool: tool["name"])

    def _call(
        self, name: str, args: Mapping[str, Any] | None, approve: bool | None, cancellation: Cancellation
    ) -> Flow[Any]:
        form = self._forms().get(name)

        def send(answer: dict[str, Any]) -> Flow[dict[str, Any]]:
            return (
                self._send(name, args, answer, cancellation) if form is None else self._submit(form, args or {}, answer)
            )

        reply = yield from send({})
        if dialog := reply.get("approval"):
            self.dialogs.append({member: value for member, value in dialog.items() if member != "id"})
            if approve is not None:
                reply = yield from send({"approval": dialog["id"], **({} if approve else {"declined": True})})
        for effect in reply.get("effects", ()):
            self.effects.append(effect)
            if effect["type"] == "swap":
                self._document.swap(effect["selector"], effect["html"])
        return reply["result"]

    def _send(
        self, name: str, args: Mapping[str, Any] | None, answer: dict[str, Any], cancellation: Cancellation
    ) -> Flow[dict[str, Any]]:
        shown = yield from self._shown()
        offered = _by_name(shown).get(name, [])
        if problem := _problem(offered):
            return failure("stale", f"{name} is not offered now: {problem}")
        reply = failure("stale", f"{name} is not offered now. List the tools again.")
        for mount, descriptor in offered[-1:] or [(mount, {}) for mount in shown if mount.token]:
            elements = [each.element for each, _ in offered] or [mount.element]
            message = {
                "token": mount.token,
                "tool": descriptor.get("key", name),
                "args": {} if args is None else args,
                "page": {each: self._document.values(at, elements) for each, at in descriptor.get("page", {}).items()},
                "id": None if descriptor.get("annotations", {}).get("readOnlyHint") else secrets.token_hex(16),
            }
            reply = yield from self._post("call", message | answer, cancellation)
            if reply.get("code") != "stale":
                break
        return reply

    def _post(self, operation: str, message: dict[str, Any], cancellation: Cancellation) -> Flow[dict[str, Any]]:
        for _ in range(2):
            reply = reply_in(
                (yield from self._server.post(operation, to_json({**message, "csrf": self._csrf}), cancellation))
            )
            if "csrf" not in reply:
                break
            self._csrf = reply["csrf"]
        return reply

    def _forms(self) -> dict[str, FakeForm]:
        forms = (FakeForm(self._document, marker) for marker in self._document.form_markers())
        return {form.name: form for form in forms if is_rendered(form.element)}

    def _submit(self, form: FakeForm, args: Mapping[str, Any], answer: dict[str, Any]) -> Flow[dict[str, Any]]:
        reply = yield from form.submit(cast(ClientServer, self._server), args, answer)
        if reply.get("location") and not reply["code"]:
            yield from self._open(reply["location"])
        return reply


Offered = list[tuple[FakeMount, dict[str, Any]]]


def _by_name(mounts: list[FakeMount]) -> dict[str, Offered]:
    offers: dict[str, Offered] = {}
    for mount in mounts:
        for descriptor in mount.tools:
            offers.setdefault(descriptor["name"], []).append((mount, descriptor))
    return offers


def _problem(offered: Offered) -> str | None:
    if len({(mount.identity, descriptor.get("key")) for mount, descriptor in offered}) > 1:
        return "it is mounted with different values. Mount once for the list, or give each a name."
    return next((descriptor["error"] for _, descriptor in offered if "error" in descriptor), None)

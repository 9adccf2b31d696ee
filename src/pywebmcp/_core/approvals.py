"""The app's side of approvals: who is waiting, and the answer."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

from pydantic_core import from_json

from pywebmcp._core.approval import tell_hook
from pywebmcp._core.bound import BoundValues, bindable
from pywebmcp._core.caller import Caller
from pywebmcp._core.context import Cancellation, Context
from pywebmcp._core.drivers import Offload, run_async, run_sync, wait_in_new_loop
from pywebmcp._core.errors import ApprovalError, ToolError
from pywebmcp._core.flow import NO_KEYWORDS, Flow, Function
from pywebmcp._core.guards import Guards
from pywebmcp._core.log import log_fault
from pywebmcp._core.page import Page
from pywebmcp._core.requests import Request, State
from pywebmcp._core.settings import Settings
from pywebmcp._core.threads import in_thread
from pywebmcp._core.toolset import Toolset


class PendingApproval(NamedTuple):
    """A call that is waiting. `text` and `arguments` hold the agent's words, so escape them as any user's."""

    id: str
    toolset: str
    tool: str
    caller: str
    tenant: str | None
    text: str
    arguments: dict[str, Any]
    expires: datetime


class Served(Protocol):
    """What a host serves."""

    @property
    def settings(self) -> Settings: ...

    def declaring(self, request: Request) -> Sequence[Toolset]:
        """Each toolset that a request may have come from. All must allow its approver."""


class Approvals:
    """Each method has an async twin whose name starts with `a`. With the store down they raise `StoreError`."""

    def __init__(
        self,
        served: Callable[[], Served],
        wait: Callable[[Awaitable[Any]], Any] = wait_in_new_loop,
        offload: Offload = in_thread,
    ) -> None:
        self._served = served  # Asked on each use, as a host's settings may come later than its import.
        self._wait = wait
        self._offload = offload

    def pending(self, approver: Caller) -> list[PendingApproval]:
        """The requests in this person's tenant that they may answer, soonest to expire first."""
        return run_sync(self._pending(approver), self._wait)

    def approve(self, id: str, *, by: Caller) -> None:
        """Let the agent's repeat of the call run, once. Raises `ApprovalError` if `by` may not answer it."""
        run_sync(self._decide(id, by, "approved"), self._wait)

    def reject(self, id: str, *, by: Caller) -> None:
        run_sync(self._decide(id, by, "rejected"), self._wait)

    async def apending(self, approver: Caller) -> list[PendingApproval]:
        return await run_async(self._pending(approver), Cancellation(), self._offload)

    async def aapprove(self, id: str, *, by: Caller) -> None:
        await run_async(self._decide(id, by, "approved"), Cancellation(), self._offload)

    async def areject(self, id: str, *, by: Caller) -> None:
        await run_async(self._decide(id, by, "rejected"), Cancellation(), self._offload)

    def _pending(self, approver: Caller) -> Flow[list[PendingApproval]]:
        found = []
        for request in (yield Function(self._served().settings.requests.waiting_in), (approver.tenant,), NO_KEYWORDS):
            if (yield from self._objection(request, approver)) is None:
                expires = datetime.fromtimestamp(request.expires, UTC)
                about = request.toolset, request.tool, request.caller, request.tenant, request.text
                found.append(PendingApproval(request.id, *about, _arguments(request), expires))
        return sorted(found, key=lambda each: each.expires)

    def _decide(self, id: str, approver: Caller, state: State) -> Flow[None]:
        settings = self._served().settings
        requests = settings.requests
        request: Request | None = yield Function(requests.find), (id,), NO_KEYWORDS
        # Another tenant's request looks the same as one that does not exist.
        if request is None or request.kind == "dialog" or request.tenant != approver.tenant:
            raise ApprovalError("There is no such request. It may have expired or been used.")
        if objection := (yield from self._objection(request, approver)):
            raise ApprovalError(objection)
        decided = request._replace(state=state, decided_by=approver.id)
        if request.state != "pending" or not (yield Function(requests.change), (request, decided), NO_KEYWORDS):
            raise ApprovalError("This request has already been answered.")
        yield from tell_hook(state, decided, settings, _arguments(request))

    def _objection(self, request: Request, approver: Caller) -> Flow[str | None]:
        is_own = approver.id == request.caller
        if request.kind == "other" and is_own:
            return "Nobody can answer their own request."
        refusal = "This person may not answer this request."
        if approver.simulated or request.kind == "caller":
            return None if is_own and not approver.simulated else refusal
        ctx = Context(None, Page(), Cancellation())
        ctx.caller = approver
        try:
            toolsets = self._served().declaring(request)
            if not toolsets:
                return "The tool is not on offer to whoever asked, so its request cannot be answered now."
            for toolset in toolsets:
                if not (yield from self._allows(toolset, request, ctx)):
                    return refusal
        except Exception as error:
            if not isinstance(error, ToolError):
                log_fault(f"Asking who may approve {request.tool!r}", error)
            return refusal
        return None

    def _allows(self, toolset: Toolset, request: Request, ctx: Context) -> Flow[bool]:
        tool = toolset.tools[request.tool]
        for by in (tool.confirms[index].by for index in request.rules or ()):
            assert by is not None, "The tool has changed since the request was made."
            known = bindable(toolset) | tool.signature.parameters
            asked = {name: known[name] for name in by.names if name in request.arguments and name in known}
            text = ",".join(f'"{name}":{request.arguments[name]}' for name in asked)
            untyped = {name: each for name, each in _arguments(request).items() if name in by.names}
            guards = Guards(ctx, untyped | BoundValues(asked).read(f"{{{text}}}"), self._served().settings)
            yield from guards.require([by])
            if guards.confirms:
                return False  # Their own right to approve needs an approval.
        return True


def _arguments(request: Request) -> dict[str, Any]:
    return {name: from_json(text) for name, text in request.arguments.items()}

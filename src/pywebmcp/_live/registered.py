"""The consuming side, for hosts with an event loop: the tools that this document may call."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from pywebmcp._core.encoding import for_browser
from pywebmcp._core.errors import ToolError

if TYPE_CHECKING:
    from pywebmcp._live.session import LiveSession


@dataclass(frozen=True)
class RegisteredTool:
    """One tool as the browser lists it. Its words come from whichever page registered it."""

    name: str
    title: str
    description: str
    origin: str
    input_schema: dict[str, Any] | None
    annotations: dict[str, Any]


class RegisteredTools:
    """A live list.

    Attributes:
        tools: Sorted by name, and replaced whenever the browser's list changes.
        is_supported: The browser can list and call tools.
        error: Why the latest listing failed.
    """

    def __init__(
        self,
        session: LiveSession,
        *,
        from_origins: Sequence[str] = (),
        on_change: Callable[[], object] = lambda: None,
    ) -> None:
        if isinstance(from_origins, str):
            raise TypeError(f"from_origins takes a list of origins, such as [{from_origins!r}].")
        self.tools: list[RegisteredTool] = []
        self.is_supported = False
        self.error: str | None = None
        self._session = session
        self._origins = list(from_origins)
        self._on_change = on_change
        self._id = secrets.token_hex(8)
        self._waiting: dict[str, asyncio.Future[dict[str, Any]]] = {}
        session.watchers[self._id] = self
        self._send(op="watch", origins=self._origins)

    async def refresh(self, *, from_origins: Sequence[str] | None = None) -> None:
        """List again now, from other origins if they are given. A failure goes in `error`."""
        if from_origins is not None:
            self._origins = list(from_origins)
        await self._ask(op="watch", origins=self._origins)

    async def execute(self, tool: RegisteredTool | str, args: Mapping[str, Any] | None = None, /) -> Any:
        """Call a tool, and give its result. Cancelling the task cancels the call.

        Raises:
            ToolError: The browser could not run it, or it threw.
        """
        name, origin = (tool, None) if isinstance(tool, str) else (tool.name, tool.origin)
        reply = await self._ask(op="execute", name=name, origin=origin, args=for_browser(dict(args or {})))
        if "error" in reply:
            raise ToolError(str(reply["error"]))
        result = reply.get("result")
        try:
            return from_json(result) if isinstance(result, str) else result
        except ValueError:  # The browser passes a tool's plain string as it is.
            return result

    def close(self) -> None:
        """Stop following the list. Calls that are running are cancelled."""
        if self._session.watchers.pop(self._id, None) is not None:
            self._send(op="unwatch")
            self.interrupt()

    def interrupt(self) -> None:
        """Settle what waits for a page that can no longer answer."""
        for number, future in self._waiting.items():
            if not future.done():
                self._send(op="abort", n=number)
                future.set_result({"error": "The page has gone, so the call may or may not have run."})

    def take(self, message: dict[str, Any]) -> None:
        if message["op"] == "registered":
            old = self.tools, self.is_supported, self.error
            self.is_supported, self.error = message["supported"] is True, message.get("error")
            self.tools = [_read_tool(each) for each in message.get("tools", [])]
            if (self.tools, self.is_supported, self.error) != old:
                self._on_change()
        future = self._waiting.get(message.get("n", ""))
        if future is not None and not future.done():
            future.set_result(message)

    async def _ask(self, **message: Any) -> dict[str, Any]:
        if self._id not in self._session.watchers:
            raise ToolError("This list of tools has been closed.")
        number = secrets.token_hex(8)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self._send(n=number, **message)
            return await self._waiting[number]
        except asyncio.CancelledError:
            self._send(op="abort", n=number)
            raise
        finally:
            del self._waiting[number]

    def _send(self, **message: Any) -> None:
        self._session.send({"watcher": self._id, **message})


def _read_tool(sent: dict[str, Any]) -> RegisteredTool:
    schema = sent.get("inputSchema")
    return RegisteredTool(
        name=str(sent["name"]),
        title=str(sent.get("title") or ""),
        description=str(sent.get("description") or ""),
        origin=str(sent.get("origin") or ""),
        input_schema=from_json(schema) if isinstance(schema, str) else schema,
        annotations=dict(sent.get("annotations") or {}),
    )

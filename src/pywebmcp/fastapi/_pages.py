"""The app's own requests, whose mounts may need dependencies."""

import asyncio
from collections.abc import Awaitable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pywebmcp.fastapi._held import RequestDependencies


class PageRequest:
    """Most requests render no mount, so this is all that they pay for."""

    held: RequestDependencies | None = None
    status = 500

    def __init__(self, send: Send) -> None:
        self._send = send
        self.task = asyncio.current_task()

    def send(self, message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            if self.held is not None:
                message["headers"] = [*message.get("headers", ()), *self.held.headers()]
        return self._send(message)


def around_pages(app: ASGIApp, key: str) -> ASGIApp:
    """Puts a `PageRequest` in each scope, under `key`, and ends whatever it comes to hold."""

    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        page = scope[key] = PageRequest(send)
        try:
            await app(scope, receive, page.send)
        except (Exception, asyncio.CancelledError) as error:
            if page.held is not None:
                await page.held.end_page(error, succeeded=False)
            raise
        if page.held is not None:
            await page.held.end_page(None, succeeded=page.status < 400)
        return None

    return middleware

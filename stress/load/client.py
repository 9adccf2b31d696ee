"""One person's tab. It sends what the runtime sends, and repeats it as Chromium does."""

import asyncio
import json
import random
import re
import uuid
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from stress.run import PATIENCE

READS = ("receipt", "receipt_later")
FAILING = ("refuse", "crash", "forbidden")
_WEIGHTS = dict(zip((*READS, "deposit", "deposit_later", "pay", *FAILING), (25, 20, 22, 22, 5, 3, 1, 2), strict=True))


@dataclass
class Call:
    """
    Attributes:
        is_borrowed: It carries the mount of someone else.
        replies: Every reply to it, or to a copy of it.
        answer: The reply that the agent would have seen.
    """

    number: int
    caller: str
    tenant: str
    tool: str
    is_borrowed: bool
    replies: list[dict[str, Any]] = field(default_factory=list)
    answer: dict[str, Any] | None = None
    resent: int = 0


class Client:
    def __init__(self, address: str, caller: str, tenant: str, dice: random.Random) -> None:
        self.token = ""
        self._caller, self._tenant, self._dice = caller, tenant, dice
        self._written: list[tuple[Call, dict[str, Any]]] = []
        self._http = aiohttp.ClientSession(
            address, headers={"cookie": f"who={caller}.{tenant}"}, timeout=aiohttp.ClientTimeout(PATIENCE * 4)
        )

    async def open_page(self) -> None:
        async with self._http.get(f"/{self._tenant}", raise_for_status=True) as page:
            [self.token] = re.findall(r'token="([^"]+)"', await page.text())

    async def close(self) -> None:
        await self._http.close()

    async def call(self, number: int, others: list["Client"]) -> Call:
        dice = self._dice
        [tool] = dice.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        lender = dice.choice(others) if dice.random() < 0.03 else self
        call = Call(number, self._caller, self._tenant, tool, lender is not self)
        message: dict[str, Any] = {"token": lender.token, "tool": tool, "args": {"call": number}}
        if tool not in READS:
            message |= {"id": uuid.uuid4().hex, "mounts": [{"token": lender.token, "rev": "old"}]}
        copies, looks_back = 1 + (tool not in READS and dice.random() < 0.05), dice.random()
        call.answer = await self._send(call, message, copies)
        if call.answer is not None and call.answer.get("next") == "approval":
            message["approval"] = call.answer["approval"]["id"]
            call.answer = await self._send(call, message, copies)
        if tool not in READS:
            self._written.append((call, message))
        if looks_back < 0.05 and self._written:
            # A late copy, as from a proxy. It may meet another worker, and a Redis that has since been restarted.
            await self._post(*self._written[int(looks_back * 20 * len(self._written))])
        return call

    async def _send(self, call: Call, message: dict[str, Any], copies: int) -> dict[str, Any] | None:
        answer, *_ = await asyncio.gather(*(self._post(call, message) for _ in range(copies)))
        if answer is None:
            call.resent += 1
            answer = await self._post(call, message)
        return answer if copies == 1 else None

    async def _post(self, call: Call, message: dict[str, Any]) -> dict[str, Any] | None:
        """`None` if the connection closed before the reply."""
        # A new connection may go to another worker.
        headers = {"connection": "close"} if call.number % 10 == 0 else {}
        try:
            async with self._http.post("/webmcp/call", json=message, headers=headers) as response:
                text = await response.text()
        except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
            return None
        reply: dict[str, Any] = json.loads(text) if text.startswith("{") else {"status": response.status, "body": text}
        call.replies.append(reply)
        return reply

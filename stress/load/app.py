"""A bank for many tenants. Every write that runs adds a line to a ledger, which outlives a killed worker."""

import asyncio
import os
from typing import Any

from pywebmcp import Bound, Caller, Context, ToolError, Toolset
from stress.hosts import Site

TENANTS = [f"tenant{number}" for number in range(50)]
CRASH = "a crash that only the log may tell of"


def site(store: str, ledger: str) -> Site:
    file = os.open(ledger, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    bank = Toolset(
        "bank",
        description=lambda caller: f"For {caller.tenant}.",
        permission=lambda caller, account: account == f"{caller.tenant}-account",
    )

    def receipt(caller: Caller, account: Bound[str], call: int) -> list[Any]:
        return [call, caller.id, caller.tenant, account]

    def deposit(caller: Caller, account: Bound[str], call: int) -> list[Any]:
        os.write(file, f"{call} {caller.id} {caller.tenant}\n".encode())
        return receipt(caller, account, call)

    # These let other calls in, before they look at who is calling.

    async def receipt_later(ctx: Context, account: Bound[str], call: int) -> list[Any]:
        await asyncio.sleep(0.001)
        assert ctx.caller is not None
        return receipt(ctx.caller, account, call)

    async def deposit_later(ctx: Context, account: Bound[str], call: int) -> list[Any]:
        await asyncio.sleep(0.001)
        assert ctx.caller is not None
        made = deposit(ctx.caller, account, call)
        await asyncio.sleep(0.005)
        return made

    def refuse(call: int) -> None:
        raise ToolError("Not today.")

    def crash(caller: Caller, account: Bound[str], call: int) -> None:
        deposit(caller, account, call)
        raise RuntimeError(CRASH)

    bank.tool(receipt, read_only=True)
    bank.tool(receipt_later, read_only=True)
    for write in (deposit, deposit_later, refuse, crash):
        bank.tool(write)
    bank.tool(deposit, name="pay", confirm="Pay from {account}?")
    bank.tool(deposit, name="forbidden", permission=lambda call: False)
    pages = {f"/{each}": f"{{{{ webmcp_tools('bank', account='{each}-account') }}}}" for each in TENANTS}
    return Site([bank], pages, {"store": store})

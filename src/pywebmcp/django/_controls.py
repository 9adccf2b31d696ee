"""What views, signal handlers and workers call."""

import functools

from django.db import connection, transaction

from pywebmcp._core.approvals import Approvals
from pywebmcp._core.caller import Caller, Id
from pywebmcp._core.toolset import Toolset
from pywebmcp.django._framework import in_request_thread, on_event_loop, wait
from pywebmcp.django._site import get_site

approvals = Approvals(lambda: get_site().catalog, wait, in_request_thread)


def invalidate(
    *, caller: Caller | Id | None = None, tenant: Id | None = None, toolset: Toolset | str | None = None
) -> None:
    """Have the open tabs that match all of these refresh their tools. It needs `PUSH`."""
    announce = functools.partial(get_site().invalidate, caller, tenant, toolset)
    # A tab that asked before the commit would be given the old list.
    if on_event_loop() or not connection.in_atomic_block:
        announce()
    else:
        transaction.on_commit(announce)

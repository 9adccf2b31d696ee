"""Hard limits on what a call may carry."""

from typing import NamedTuple


class Limits(NamedTuple):
    """Limits that are always on. A call or a result past one fails with `too_large`.

    Attributes:
        call_bytes: The size of a call.
        result_bytes: The size of a result. A longer list is cut at an item.
        depth: How deep arguments and results may nest.
        choices: Past this many values, `choices` are enforced but not listed.
        mounts: How many of a page's mounts one request may list.
        approvals: How many of one caller's calls may wait for approval.
    """

    call_bytes: int = 1024 * 1024
    result_bytes: int = 1024 * 1024
    depth: int = 64
    choices: int = 100
    mounts: int = 1000
    approvals: int = 20

"""The first of the two operations: which tools does this mount offer this caller now?"""

import time
from typing import NamedTuple

from pywebmcp._core.asking import Asking
from pywebmcp._core.context import Context
from pywebmcp._core.errors import ToolError
from pywebmcp._core.flow import Flow
from pywebmcp._core.guards import Guards
from pywebmcp._core.log import log_fault
from pywebmcp._core.mounts import FixedList, Mount, digest
from pywebmcp._core.offer import Offer
from pywebmcp._core.settings import Settings

_REPEAT_FAULTS_AFTER = 60


class ToolList(NamedTuple):
    fixed: FixedList
    live: list[str]

    @property
    def revision(self) -> str:
        """Equal for equal lists, so that a page is sent only those that have changed."""
        return digest(self.fixed.digest + "".join(self.live)) if self.live else self.fixed.digest

    @property
    def json(self) -> str:
        return f"[{','.join(filter(None, (self.fixed.text, *self.live)))}]"


NO_TOOLS = ToolList(FixedList.of(()), [])


def list_tools(mount: Mount, ctx: Context, settings: Settings) -> Flow[ToolList]:
    """A tool whose option fails is left out and logged; it never takes the others or the page with it."""
    layout = mount.layout
    if not layout.has_public if ctx.caller is None else ctx.caller.simulated:
        return NO_TOOLS
    fixed = layout.fixed_public if ctx.caller is None else layout.fixed
    if layout.permission is None and not layout.live:
        return ToolList(fixed, [])

    shared = Guards(ctx, layout.bound_values.read(mount.bound), settings)
    try:
        yield from shared.require([layout.permission] if layout.permission else [])
    except Exception as error:
        note_fault(error, f"Listing toolset {layout.toolset.name!r}", settings)
        return NO_TOOLS
    live = []
    for offer in layout.live:
        typed_alike = offer.bound_values is layout.bound_values and not (offer.bound_defaults or offer.tool.tenant_keys)
        if descriptor := (yield from describe_one(mount, offer, ctx, settings, shared if typed_alike else None)):
            live.append(descriptor)
    return ToolList(fixed, live)


def describe_one(
    mount: Mount, offer: Offer, ctx: Context, settings: Settings, guards: Guards | None = None
) -> Flow[str]:
    """One tool's descriptor; empty if it is not on offer to this caller."""
    if ctx.caller is not None and ctx.caller.simulated:
        return ""
    try:
        guards = guards or Guards(ctx, offer.bound_defaults | offer.bound_values.read(mount.bound), settings)
        plain, choices = yield from guards.admit(offer)
        if offer.fixed_descriptor is not None:
            return offer.fixed_descriptor
        options = {}
        for name, option in offer.tool.describing.items():
            options[name] = (yield from guards.value(option)) if isinstance(option, Asking) else option
        return offer.describe(options, plain, choices)
    except Exception as error:
        note_fault(error, f"Listing tool {offer.tool.key!r}", settings)
        return ""


def note_fault(error: Exception, where: str, settings: Settings) -> None:
    if not isinstance(error, ToolError) and settings.framework.failure(error) is None:
        # A live host lists many times a second, and one broken option would bury the rest of the log.
        said, at = settings.listing_faults.get(where, ("", 0.0))
        if said != repr(error) or time.monotonic() - at > _REPEAT_FAULTS_AFTER:
            settings.listing_faults[where] = repr(error), time.monotonic()
            log_fault(where, error)

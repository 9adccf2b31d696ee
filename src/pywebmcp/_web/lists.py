"""The lists of the mounts that a page names."""

from typing import Any

from pywebmcp._core.context import Context
from pywebmcp._core.errors import Refusal, SetupError
from pywebmcp._core.flow import Flow
from pywebmcp._core.listing import list_tools
from pywebmcp._core.log import logger
from pywebmcp._core.mounts import Mount
from pywebmcp._core.problems import shorten
from pywebmcp._web.site import Site, check_owner


def changed_lists(site: Site, mounts: list[dict[str, Any]], ctx: Context) -> Flow[list[dict[str, Any] | None]]:
    """One entry for each mount: `None` where the page's list is still right."""
    most = site.settings.limits.mounts
    if len(mounts) > most:
        logger.warning("A page has more than %d mounts, so the rest were not listed. See Limits.mounts.", most)
    entries: list[dict[str, Any] | None] = []
    caller = ctx.caller
    for named in mounts[:most]:
        token = named.get("token")
        try:
            if type(token) is str:
                mount, claims = site.open(token)
                ctx.caller = mount.caller_in(caller)
                check_owner(claims, ctx.caller)
            else:
                mount = _client_mount(site, named.get("toolset"), named.get("bound") or "{}")
                ctx.caller = mount.admit(caller)
        except (Refusal, SetupError) as refusal:
            entries.append({"tools": "[]", "rev": "refused", "error": shorten(str(refusal), 500)})
            continue
        tools = yield from list_tools(mount, ctx, site.settings)
        revision = tools.revision
        if type(token) is not str:
            issued = {"token": site.sign(mount, ctx.caller), "whileHidden": mount.layout.toolset.while_hidden}
            entries.append({"tools": tools.json, "rev": revision, **issued})
        else:
            entries.append(None if revision == named.get("rev") else {"tools": tools.json, "rev": revision})
    return entries


def _client_mount(site: Site, name: Any, bound: Any) -> Mount:
    toolset = site.catalog.toolsets.get(name) if type(name) is str else None
    if toolset is None or not toolset.client_mount or type(bound) is not str:
        raise SetupError(f"The server has no toolset {name!r} with client_mount=True.")
    return site.catalog.parse(name, bound)

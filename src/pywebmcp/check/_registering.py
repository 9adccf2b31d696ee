"""Tools that a page meant to offer, and that never reached the browser."""

from collections.abc import Iterator

from pywebmcp.check._facts import Facts
from pywebmcp.check._findings import Finding
from pywebmcp.check._tools import NAME_RULE, place

_FIXES = {
    "Duplicate tool name": "Give it another name, or abort the first registration's signal before registering again.",
    "Invalid tool name": NAME_RULE,
    "escription": "Give it a description of what it does and when to use it.",
    "SecurityError": "List only whole, secure origins in exposedTo.",
}
_OTHERWISE = "Pass a name, a description, an execute function and, if any, an inputSchema that is a plain JSON object."


def findings(facts: Facts, *, has_tools: bool) -> Iterator[Finding]:
    for each in facts.registrations:
        if each.refusal:
            fix = next((fix for sign, fix in _FIXES.items() if sign in each.refusal), _OTHERWISE)
            yield Finding(
                "registration-refused", place(each.name, each), f"The browser refused it: {each.refusal}", fix
            )
    yield from _spelling(facts, has_tools)
    yield from _mounts(facts)


def _spelling(facts: Facts, has_tools: bool) -> Iterator[Finding]:
    if facts.old_spelling is None:
        return
    where, fix = facts.old_spelling or "the page's scripts", "Use document.modelContext.registerTool(tool, {signal})."
    if has_tools or facts.registrations:
        message = "The page also looks for navigator.modelContext. A tool registered only there is lost."
        yield Finding("old-spelling-fallback", where, message, fix)
    else:
        message = "The page uses navigator.modelContext, which is now document.modelContext."
        yield Finding("old-spelling", where, message, fix)


def _mounts(facts: Facts) -> Iterator[Finding]:
    refusals = {each.refusal for each in facts.registrations}
    for mount in facts.mounts:
        where = f'<webmcp-tools toolset="{mount.toolset}">'
        if not facts.has_runtime:
            fix = "Put webmcp_script() in the page, and let the Content-Security-Policy allow it."
            yield Finding("mount-no-script", where, "The script that registers its tools did not run.", fix)
        if mount.is_stray:
            message = "It is in a table but not in a cell, so its tools outlive their row."
            yield Finding("mount-stray", where, message, "Move it into a <td>.")
        elif mount.error and mount.error not in refusals:
            fix = "Put right what the message names. pywebmcp.inspect() in the console shows each mount."
            yield Finding("mount-failed", where, f"Its tools are not all offered: {mount.error}", fix)

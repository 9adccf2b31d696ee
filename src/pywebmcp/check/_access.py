"""Why a page or a frame offers nothing."""

from collections.abc import Iterator

from pywebmcp.check._facts import Facts
from pywebmcp.check._findings import Finding


def of_status(status: int, url: str) -> Iterator[Finding]:
    if status >= 400:
        fix = "Check the address. For a page behind a sign-in, use --profile."
        yield Finding("page-status", url, f"The server answered HTTP {status}.", fix)


def of_page(facts: Facts, url: str) -> Iterator[Finding]:
    if not facts.is_usable:
        id, message, fix = _cause(facts)
        yield Finding(id, url, message, fix)


def of_frame(facts: Facts, url: str, origin: str) -> Finding:
    """For a frame that tried to offer tools, none of which is listed."""
    where = f"frame {url}"
    if facts.is_usable:
        message = "No tool of this frame was checked, since it is of another origin."
        return Finding("frame-skipped", where, message, f"Add --from-origin {origin}.")
    id, message, fix = _cause(facts)
    if id == "permissions-policy":
        fix = 'Add allow="tools" to its <iframe>, and allow its origin in any Permissions-Policy header.'
    return Finding("frame-blocked", where, message, fix)


def no_tools(facts: Facts, url: str, waited: float) -> Finding:
    message = f"The page has the API, but offered no tool within {waited:g} s."
    fix = "Register one. If they come later, use --wait; after sign-in, --profile."
    if shown := [mount for mount in facts.mounts if mount.is_shown]:
        message += f" The server gave this visitor none of the toolset {shown[0].toolset!r}."
        fix = "Sign in, with --profile, or set public=True. Then look at permission, enabled, choices and the log."
    elif facts.mounts:
        message += " Every mount is hidden."
        fix = "Put one in a part of the page that is on screen, or set while_hidden=True."
    return Finding("no-tools", url, message, fix)


def _cause(facts: Facts) -> tuple[str, str, str]:
    if not facts.is_secure:
        return "insecure-context", "It is not a secure context, so it has no API.", "Serve it over HTTPS."
    if facts.refusal.startswith("NotAllowedError"):
        fix = "Send tools=(self) in the Permissions-Policy header, or leave tools out of it."
        return "permissions-policy", "A permissions policy turns the tools feature off.", fix
    if facts.refusal.startswith("SecurityError"):
        message = "The browser refuses WebMCP where document.domain can be set."
        return "origin-agent-cluster", message, "Remove the header Origin-Agent-Cluster: ?0."
    message = f"The API refuses: {facts.refusal}" if facts.refusal else "There is no document.modelContext."
    return "no-api", message, "Use a recent Chrome or Chromium. With --cdp, start it with --enable-features=WebMCP."

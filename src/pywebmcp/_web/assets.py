"""The browser runtime's files."""

import functools
import hashlib
from importlib.resources import files

from pywebmcp._web.http import Header, Reply


@functools.cache
def scripts() -> dict[str, bytes]:
    return {
        each.name: each.read_bytes() for each in (files("pywebmcp") / "_static").iterdir() if each.name.endswith(".js")
    }


@functools.cache
def version() -> str:
    return hashlib.sha256(b"".join(body for _, body in sorted(scripts().items()))).hexdigest()[:10]


def serve_script(name: str, query: str, header: Header) -> Reply | None:
    body = scripts().get(name)
    if body is None:
        return None
    etag = f'"{version()}"'
    # A page from before an upgrade asks for its own version, and must not keep this one under that address.
    immutable = query.partition("&")[0] == "v=" + version()
    headers = (
        ("content-type", "text/javascript; charset=utf-8"),
        ("cache-control", "public, max-age=31536000, immutable" if immutable else "no-cache"),
        ("etag", etag),
        ("x-content-type-options", "nosniff"),
        ("access-control-allow-origin", "*"),
        ("cross-origin-resource-policy", "cross-origin"),
    )
    return Reply(304, headers, b"") if etag in (header("if-none-match") or "") else Reply(200, headers, body)

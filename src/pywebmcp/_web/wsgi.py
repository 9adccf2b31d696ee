"""Headers as WSGI, and Django under any server, spell them."""

import functools
from collections.abc import Mapping
from typing import Any

from pywebmcp._web.http import Header


@functools.cache
def _key(name: str) -> str:
    key = name.upper().replace("-", "_")
    return key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else "HTTP_" + key


def header_lookup(environ: Mapping[str, Any]) -> Header:
    return lambda name: environ.get(_key(name))

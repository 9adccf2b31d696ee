"""Names that every model provider takes. A name depends on its own tool alone, so others may come and go."""

import hashlib
import json
import re
from typing import Any

from pywebmcp.client import Tool

RESERVED = "webmcp_"

_LONGEST, _DIGITS = 64, 12
PROVIDER_NAME = re.compile(rf"[A-Za-z_][A-Za-z0-9_-]{{0,{_LONGEST - 1}}}")
_DERIVED = re.compile(rf".*_[0-9a-f]{{{_DIGITS}}}")


class Names:
    def __init__(self, home: str) -> None:
        self._home = home
        self._meanings: dict[str, str] = {}
        self._frames: dict[tuple[str, str], list[Any]] = {}

    def of(self, tool: Tool) -> str:
        name, is_home = tool.name, tool.in_top_frame and tool.origin == self._home
        if is_home and PROVIDER_NAME.fullmatch(name) and not name.startswith(RESERVED) and not _DERIVED.fullmatch(name):
            return name
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        stem = stem if PROVIDER_NAME.match(stem) and not stem.startswith(RESERVED[:-1]) else f"page_{stem}"
        meaning = json.dumps([name, "" if is_home else tool.origin, tool.in_top_frame or self._place(tool.frame)])
        digest = meaning
        while True:  # Goes round again only if two digests collide.
            digest = hashlib.sha256(digest.encode()).hexdigest()
            derived = f"{stem[: _LONGEST - _DIGITS - 1]}_{digest[:_DIGITS]}"
            if self._meanings.setdefault(derived, meaning) == meaning:
                return derived

    def _place(self, frame: Any) -> tuple[str, str, int]:
        """A reloaded frame keeps its place. Twins cannot be told apart, so none of them inherits another's."""
        place = (frame.name, frame.url.partition("#")[0])
        seen = self._frames.setdefault(place, [])
        if frame not in seen:
            if len(seen) == 1 and seen[0].is_detached():
                seen.clear()
            seen.append(frame)
        return (*place, seen.index(frame))

"""Which known name a misspelt one stands for."""

import difflib
import re
from collections.abc import Iterable


def meant(written: str, known: Iterable[str]) -> str | None:
    by_letters = {_letters(name): name for name in known}
    closest = difflib.get_close_matches(_letters(written), by_letters, n=1, cutoff=0.72)
    return by_letters[closest[0]] if closest else None


def _letters(name: str) -> str:
    return re.sub(r"[^a-z]", "", name[:100].lower()).removesuffix("hint")

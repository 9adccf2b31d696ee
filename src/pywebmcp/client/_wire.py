"""A page can give values that strict JSON cannot carry, and one of them would spoil a whole message."""

import math
from typing import Any

_DEEPEST = 64


def clean_text(text: str) -> str:
    """Without half characters, which JavaScript leaves when it cuts a string."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def clean(value: Any, depth: int = 0) -> Any:
    """A copy that can be sent. Raises `ValueError` if there is none."""
    if depth > _DEEPEST or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("The value is nested too deeply, or is not JSON.")
    if isinstance(value, dict):
        return {clean_text(key): clean(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list):
        return [clean(each, depth + 1) for each in value]
    return clean_text(value) if isinstance(value, str) else value

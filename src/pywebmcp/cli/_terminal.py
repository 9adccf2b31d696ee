"""Text from a page, made fit to print."""

import json
import os
import re
import shutil
import sys
import textwrap
from typing import TextIO

# Controls move the cursor or start escapes, bidi marks reorder a line, tag characters hide text in plain sight, and
# half a surrogate pair cannot be encoded.
_UNSAFE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
_STYLES = {"bold": 1, "dim": 2, "red": 31, "yellow": 33}


def safe(text: object, *, newlines: bool = False) -> str:
    """`text` with whatever a terminal would act on spelt out, as in `\\x1b`. One line, unless `newlines` is set."""
    plain = str(text).replace("\r\n", "\n")
    plain = plain.replace("\t", "    ") if newlines else re.sub(r"[\n\t]+", " ", plain)
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], plain)


def say(*lines: str) -> None:
    """On standard error, which leaves standard output to the command's result."""
    print(*map(safe, lines), sep="\n", file=sys.stderr, flush=True)


def is_terminal(*streams: TextIO | None) -> bool:
    return all(each is not None and each.isatty() for each in streams)


def styled(text: str, style: str) -> str:
    """Safe text, in colour where a terminal is reading standard output."""
    is_plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return safe(text) if is_plain else f"\x1b[{_STYLES[style]}m{safe(text)}\x1b[0m"


def wrapped(text: str, *, hanging: int = 0) -> str:
    """Safe text with every line indented, so that none can pass for a heading."""
    width = max(min(shutil.get_terminal_size((120, 24)).columns, 120), 20)
    return textwrap.fill(
        safe(text), width, initial_indent="  ", subsequent_indent=" " * (2 + hanging), break_on_hyphens=False
    )


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def print_json(value: object) -> None:
    """All in ASCII, which is safe for a terminal and loses nothing."""
    print(json.dumps(value, indent=2))

"""Text from a page, made fit to print."""

import re

# Controls move the cursor or start escapes, bidi marks reorder a line, tag characters hide text in plain sight, and
# half a surrogate pair cannot be encoded.
_UNSAFE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)


def safe(text: object, *, newlines: bool = False) -> str:
    """`text` with whatever a terminal would act on spelt out, as in `\\x1b`. One line, unless `newlines` is set."""
    plain = str(text).replace("\r\n", "\n")
    plain = plain.replace("\t", "    ") if newlines else re.sub(r"[\n\t]+", " ", plain)
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], plain)

"""Seeded changes to JSON values, text and bytes."""

import copy
import json
import random
import re
from collections.abc import Iterator, Sequence
from typing import Any

_RAW = "raw JSON:"  # Marks text that is written with no quotes, for numbers that Python cannot hold.

# fmt: off
TEXTS = (
    "", " ", "\0", "\r\n", "\ud800", "\udfff\ud800", "\U0001f600", "\u202e", "\ufeff", "é", "İ", "²", "٣", "'", '"',
    "\\", "%", "%zz", "%00", "%ff", "{}", "{0}", "{x.__class__}", "[]", "[", "]", "//[", "<script>", "..", "/", "*",
    "null", "true", "NaN", "sNaN", "-Infinity", "0", "-0", "1.0", "0x10", "1_0", "1e400", "1e-400", "1e999999999",
    "1/0", "9" * 20, "9" * 400, "9" * 5000, "0." + "1" * 400, "a" * 129, "a" * 20_000, "[" * 300 + "]" * 300,
    '{"a":1}', '"text"', "[1e999]", "__proto__", "__class__", "tenant", "caller", "ctx", "$ref",
    "0000-01-01", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2027-02-30", "24:00:00", "23:59:60",
    "P9999999999D", "-P1Y", "PT0.0000001S", "http://", "http://[", "::", "(", "(?", "a{9999999999}",
)
_NUMBERS = (
    0, 1, -1, 2, 0.5, -0.0, 255, 2**31, 2**53, 2**63, -(2**63) - 1, 2**64, 10**400, 1e16, 1e308, -1e308, 5e-324,
    *(_RAW + each for each in ("NaN", "Infinity", "1e999", "-1e999", "1E-999", "9" * 5000)),
)
# fmt: on


class Mutator:
    """`words` are the format's own, so that a mutant often gets past its first checks."""

    def __init__(self, dice: random.Random, words: Sequence[str] = ()) -> None:
        self.dice = dice
        self._words = words or TEXTS

    def word(self) -> str:
        return self.dice.choice(self.dice.choice((TEXTS, self._words)))

    def text(self, text: str) -> str:
        dice = self.dice
        start = dice.randint(0, len(text))
        end = dice.choice((start, start + 1, dice.randint(start, len(text)), len(text)))
        middle = dice.choice(("", self.word(), self.word(), text[start:end] * 2, chr(dice.randrange(0x250))))
        return self.word() if dice.random() < 0.25 else text[:start] + middle + text[end:]

    def data(self, data: bytes) -> bytes:
        return self.text(data.decode(errors="surrogateescape")).encode(errors="backslashreplace") + (
            self.dice.randbytes(2) if self.dice.random() < 0.1 else b""
        )

    def value(self, depth: int = 2) -> Any:
        dice = self.dice
        match dice.randrange(10 if depth else 7):
            case 0:
                return dice.choice((None, True, False))
            case 1 | 2:
                return dice.choice(_NUMBERS)
            case 7:
                return [self.value(depth - 1) for _ in range(dice.randrange(4))]
            case 8:
                return {self.word(): self.value(depth - 1) for _ in range(dice.randrange(4))}
            case 9:
                nested, key = self.value(0), dice.choice((None, self.word()[:20]))
                for _ in range(dice.choice((2, 30, 62, 65, 99, 210))):
                    nested = [nested] if key is None else {key: nested}
                return nested
        return self.word()

    def mutant(self, value: Any) -> Any:
        """A copy with one to three changes, anywhere in it."""
        dice, root = self.dice, [copy.deepcopy(value)]
        for _ in range(dice.choice((1, 1, 2, 3))):
            places = list(_places(root, 6))
            holder, key = dice.choice(places)
            old = holder[key]
            match dice.randrange(9):
                case 0 if holder is not root:
                    del holder[key]
                case 1 if isinstance(holder, dict):
                    holder[self.word()] = dice.choice((holder.pop, holder.get))(key)
                case 1 if holder is not root:
                    holder.append(copy.deepcopy(old))
                case 2:
                    other, its_key = dice.choice(places)
                    holder[key] = json.loads(json.dumps(other[its_key]))
                case 3:
                    holder[key] = dice.choice(([old], {self.word(): old}, json.dumps(old)))
                case 4 | 5 | 6 if isinstance(old, str) and not old.startswith(_RAW):
                    holder[key] = self.text(old)
                case 4 | 5 | 6 if isinstance(old, int | float):
                    holder[key] = dice.choice(_NUMBERS)
                case _:
                    holder[key] = self.value()
        return root[0]

    def document(self, value: Any) -> bytes:
        """A mutant as JSON text, which is itself sometimes broken."""
        return self.data(as_json(value)) if self.dice.random() < 0.12 else as_json(self.mutant(value))


def as_json(value: Any) -> bytes:
    return re.sub(f'(?<!\\\\)"{_RAW}([^"\\\\]*)"', r"\1", json.dumps(value)).encode()


def _places(holder: Any, depth: int) -> Iterator[tuple[Any, Any]]:
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if depth and isinstance(holder[key], dict | list):
            yield from _places(holder[key], depth - 1)

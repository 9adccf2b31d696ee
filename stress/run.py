"""One part's size and seed, and what it has found."""

import math
import random
from collections import Counter
from pathlib import Path

PATIENCE = 30  # Seconds before something that should happen counts as a fault.

_EXAMPLES = 2
_LONGEST_EXAMPLE = 2500


class Run:
    def __init__(self, seed: int, scale: float, folder: Path) -> None:
        self._seed = seed
        self._scale = scale
        self.folder = folder
        self.counts: Counter[str] = Counter()
        self.figures: dict[str, str] = {}
        self.faults: dict[str, list[str]] = {}

    def size(self, full: int) -> int:
        return math.ceil(full * self._scale)

    def random(self, purpose: str) -> random.Random:
        """Each purpose has its own sequence, so that timing in one cannot change the choices of another."""
        return random.Random(f"{self._seed} {purpose}")

    def fault(self, kind: str, example: object) -> None:
        self.faults.setdefault(kind, []).append(
            str(example)[:_LONGEST_EXAMPLE].encode(errors="backslashreplace").decode()
        )

    def require(self, holds: object, kind: str, example: object) -> None:
        if not holds:
            self.fault(kind, example)

    def report(self, seconds: float) -> str:
        lines = [f"  {name}: {count:,}" for name, count in sorted(self.counts.items())]
        lines += [f"  {name}: {figure}" for name, figure in self.figures.items()]
        for kind, examples in self.faults.items():
            lines.append(f"  FAULT, {len(examples):,} times: {kind}")
            lines += [f"      {each}" for each in sorted(examples, key=len)[:_EXAMPLES]]
        return "\n".join([*lines, f"  {'FAILED' if self.faults else 'Passed'} in {seconds:.0f} s\n"])

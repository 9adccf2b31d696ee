"""The one way that contenders are compared."""

import gc
import random
import statistics
from collections.abc import Callable, Mapping

Sampler = Callable[[], float]


class WrongAnswer(Exception):
    pass


def expect(found: object, wanted: object) -> None:
    """A fast failure must never pass for a fast call."""
    if found != wanted:
        raise WrongAnswer(f"Expected {wanted!r:.300} but got {found!r:.300}")


def medians(samplers: Mapping[str, Sampler], rounds: float) -> dict[str, float]:
    """Each contender's median. They take turns, so a slow spell of the machine falls on all alike."""
    for name, sample in samplers.items():
        try:
            sample()  # Warms caches, and finds a wrong answer before anything counts.
        except WrongAnswer as error:
            error.add_note(f"Contender: {name}")
            raise
    # The collector stays on, but nobody pays for scanning the others' apps.
    gc.collect()
    gc.freeze()
    samples: dict[str, list[float]] = {name: [] for name in samplers}
    order, shuffle = list(samplers), random.Random(0).shuffle
    try:
        for _ in range(max(3, round(rounds))):
            shuffle(order)
            for name in order:
                gc.collect()
                samples[name].append(samplers[name]())
    finally:
        gc.unfreeze()
    return {name: statistics.median(values) for name, values in samples.items()}

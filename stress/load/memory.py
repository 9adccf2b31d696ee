"""Follows the memory of the workers that are never killed."""

from typing import NamedTuple

from stress.run import Run
from stress.worker import Worker

_MOST_BLOCKS_A_CALL = 0.03  # A leak of one object in each of a worker's calls is about 0.125.
_NOISE_BLOCKS = 1500
_MOST_GROWTH = 8 * 2**20


class Sample(NamedTuple):
    calls: int
    blocks: int
    resident: int


class Memory:
    def __init__(self, workers: list[Worker]) -> None:
        self._samples: dict[Worker, list[Sample]] = {worker: [] for worker in workers}

    def sample(self, calls: int) -> None:
        for worker, samples in self._samples.items():
            samples.append(Sample(calls, worker.objects(), worker.process.memory_info().rss))

    def judge(self, run: Run) -> None:
        """Caches and pools fill in the first third. The least of several samples leaves out open connections."""
        for worker, samples in self._samples.items():
            third = len(samples) // 3
            early, late = (Sample(*map(min, *each)) for each in (samples[third : 2 * third], samples[-third:]))
            figure = (
                f"{early.resident / 2**20:.1f} to {late.resident / 2**20:.1f} MiB, "
                f"{early.blocks:,} to {late.blocks:,} blocks, between calls {early.calls:,} and {late.calls:,}"
            )
            run.figures[f"memory, {worker.host}"] = figure
            allowed = max(_NOISE_BLOCKS, _MOST_BLOCKS_A_CALL * (late.calls - early.calls))
            is_flat = late.blocks - early.blocks < allowed and late.resident - early.resident < _MOST_GROWTH
            run.require(is_flat, "memory grew", f"{worker.host}: {figure}")

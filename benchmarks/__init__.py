"""Each hot path beside its peer: `python -m benchmarks [name ...]`.

To add a benchmark, put a module here whose `run()` yields what `compare` returns:

    def run():
        data = ...
        yield compare("Sorting", "the built-in", lambda: ours(data), lambda: sorted(data), target=2)

Each module gets a process of its own. One with no `run` is a helper, or a command in itself.

Two folders measure how right the answers are: `python -m benchmarks.simulations NAME` on simulated
people, and the commands of `real_data/` on real ones.

With a GPU, `embedding` and `all_pairs` add its rows. No benchmark downloads weights.

    EVENFACE_BENCH_PHOTOS   a folder of JPEG files. Without it, photos of LFW's size are made up
    EVENFACE_BENCH_MODELS   the models that `embedding` times, separated by spaces
    EVENFACE_BENCH_BT4VT    a Python that has bt4vt, for `voxceleb`
    EVENFACE_TEST_WEIGHTS   the folder that holds real weights, in place of ./weights
"""

import os
import resource
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SOURCE = str(Path(__file__).parents[1] / "workflow_scripts")
sys.path.insert(0, SOURCE)


class NotMeasured(Exception):
    """This machine lacks something that the benchmark needs. The message says what."""


@dataclass(frozen=True)
class Ratio:
    """The seconds that each side took for the same work, round by round."""

    work: str
    beside: str
    ours: list[float]
    theirs: list[float]
    target: float | None = None
    items: int | None = None

    @property
    def rounds(self) -> list[float]:
        """How many times as fast as the peer we were in each round."""
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    def __str__(self) -> str:
        median = statistics.median(self.rounds)
        ours, theirs = (
            f"{self.items / seconds:,.4g} a second" if self.items else f"{seconds:.3g} s"
            for seconds in map(statistics.median, (self.ours, self.theirs))
        )
        verdict = ""
        if self.target is not None:
            verdict = f"; target {self.target:g} {'met' if median >= self.target else 'MISSED'}"
        return (
            f"{self.work}, beside {self.beside}\n"
            f"    {median:.2f} times ({min(self.rounds):.2f} to {max(self.rounds):.2f} in "
            f"{len(self.rounds)} rounds); {ours} against {theirs}{verdict}"
        )


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def peak_gigabytes() -> float:
    """Return the most memory that this process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def seconds_of_children() -> float:
    """Return the processor time of the child processes that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def compare(
    work: str,
    beside: str,
    ours: Callable[[], object],
    theirs: Callable[[], object],
    target: float | None = None,
    items: int | None = None,
    rounds: int = 9,
    warm_up: bool = True,
    clock: Callable[[], float] = time.perf_counter,
) -> Ratio:
    """Time two ways of doing the same work, in turns, so that a busy machine slows both alike.

    `items` is how many things one call handles. `time.process_time` is the steadier `clock`
    where both sides compute on one thread and neither waits.
    """
    sides = ours, theirs
    seconds: tuple[list[float], list[float]] = [], []
    if warm_up:
        for side in sides:
            side()
    for number in range(rounds):
        for side in (1, 0) if number % 2 else (0, 1):
            start = clock()
            sides[side]()
            seconds[side].append(clock() - start)
    return Ratio(work, beside, *seconds, target, items)

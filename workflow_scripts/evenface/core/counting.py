"""Count one method's errors at every threshold, under every breakdown."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evenface.core.breakdowns import GROUP, Breakdown
from evenface.core.intervals import Estimate
from evenface.core.people import People
from evenface.core.sources import Block, PairSource
from evenface.core.tally import Tally
from evenface.core.thresholds import find_thresholds

Watch = Callable[[Block, bool], None]
"""Is shown blocks that hold every error, and whether their pairs are genuine."""


class Point(NamedTuple):
    """An operating point. `target` is NaN for a threshold of the user's."""

    threshold: float
    target: float = math.nan
    inclusive: bool = False
    """Whether a score that equals the threshold matches."""

    def matches(self, scores: np.ndarray) -> np.ndarray:
        """Return which scores match."""
        return scores >= self.threshold if self.inclusive else scores > self.threshold

    def errors(self, block: Block, same: bool) -> np.ndarray:
        """Return the positions of the pairs that are decided wrongly."""
        return np.flatnonzero(self.matches(block.score) != same)


@dataclass(frozen=True)
class Counts:
    """The rate table: for each breakdown, the tallies of its impostor and its genuine pairs."""

    points: list[Point]
    breakdowns: Mapping[str, Breakdown]
    impostor: dict[str, Tally]
    genuine: dict[str, Tally]
    lowest_match: np.ndarray
    """At each point, the lowest score that matches, or infinity."""
    shares: Mapping[str, float] | None = None
    """Each group's weight in everyone's FMR. With None, all the impostor pairs are pooled."""
    neighbours: Sequence[Point] = ()
    """Further points, at half and twice each target. They follow `points` in the tallies."""
    tied: Sequence[int] = ()
    """At each point, the pairs of either class whose score equals the threshold."""

    def group_weights(self) -> np.ndarray:
        """Return each cell's weight in everyone's FMR, for the breakdown by group."""
        if self.shares is None:
            return self.impostor[GROUP].shares()[1:]
        return np.array([self.shares.get(name, 0.0) for name in self.breakdowns[GROUP].names])

    def fmr(self, attribute: str, point: int) -> Estimate:
        """Return the FMR of everyone and of each cell of a breakdown."""
        rates = self.impostor[attribute].rate(point)
        if self.shares is None:
            return rates
        return rates.with_everyone(self.impostor[GROUP].rate(point).mixed(self.group_weights()))

    def fnmr(self, attribute: str, point: int) -> Estimate:
        """Return the FNMR of everyone and of each cell of a breakdown."""
        return self.genuine[attribute].rate(point)

    def influence(self, rate: str, attribute: str, point: int) -> np.ndarray:
        """Return each person's influence on each cell's `fmr` or `fnmr` at a point.

        A target's threshold is estimated from the same people, and its error moves every rate. So
        the influence is the jackknife's, less the rate's slope against everyone's FMR times the
        person's influence on that FMR. Squared and summed, it gives the variance.
        """
        measure = getattr(self, rate)
        # Groups have fixed sizes, so a person is set against the rate of their own group.
        influence = measure(attribute, point).deviations()
        weights = self.group_weights() if rate == "fmr" else self.genuine[GROUP].shares()[1:]
        influence[0] = weights @ measure(GROUP, point).deviations()[1:]
        if math.isnan(target := self.points[point].target):
            return influence
        targets, (low, high) = [one.target for one in self.neighbours], _around(target)
        below, above = (
            measure(attribute, len(self.points) + targets.index(f)) for f in (low, high)
        )
        slope = np.nan_to_num(above.value - below.value) / (high - low)
        on_fmr = self.group_weights() @ self.fmr(GROUP, point).deviations()[1:]
        return influence - np.outer(slope, on_fmr)


def neighbouring(targets: Sequence[float]) -> list[float]:
    """Return the further FMRs between which slopes at these targets are read."""
    return list(dict.fromkeys(fmr for target in targets for fmr in _around(target)))


def _around(target: float) -> tuple[float, float]:
    return target / 2, min(2 * target, (1 + target) / 2)


def points_and_neighbours(
    scores: PairSource, targets: Sequence[float], shares: Mapping[str, float] | None = None
) -> tuple[list[Point], list[Point]]:
    """Return `points_for` the targets, and for their neighbours."""
    points = points_for(scores, [*targets, *neighbouring(targets)], shares)
    return points[: len(targets)], points[len(targets) :]


def points_for(
    scores: PairSource, targets: Sequence[float], shares: Mapping[str, float] | None = None
) -> list[Point]:
    """Return the point at which everyone's FMR meets each target."""
    return list(map(Point, find_thresholds(scores, targets, shares), targets))


def count(
    scores: PairSource,
    points: list[Point],
    breakdowns: Mapping[str, Breakdown],
    people: People,
    watch: Watch | None = None,
    shares: Mapping[str, float] | None = None,
    neighbours: Sequence[Point] = (),
    genuine_only: bool = False,
) -> Counts:
    """Go through the pairs once. `shares` and `neighbours` take a breakdown named `group`."""
    reported, points = points, [*points, *neighbours]
    impostor, genuine = (
        {name: Tally(breakdown, people, len(points)) for name, breakdown in breakdowns.items()}
        for _ in range(2)
    )
    lowest, margin = np.full(len(points), np.inf), scores.margin
    tied = [0] * len(points)

    def errors_in(block: Block, same: bool) -> list[np.ndarray]:
        for index, point in enumerate(points):
            scores.sharpen(block, point.threshold - margin, point.threshold + margin)
            least = block.score[point.matches(block.score)].min(initial=np.inf)
            if margin and index < len(reported) and least < lowest[index] + margin:
                scores.sharpen(block, least, least + 2 * margin)
                least = block.score[point.matches(block.score)].min(initial=np.inf)
            lowest[index] = min(lowest[index], least)
            tied[index] += int(np.count_nonzero(block.score == point.threshold))
        if watch:
            watch(block, same)
        return [point.errors(block, same) for point in points]

    for block in scores.genuine_blocks():
        errors, weights = errors_in(block, True), scores.weights(block, True)
        for tally in genuine.values():
            tally.add(block, errors, weights)
    if genuine_only:
        return Counts(reported, breakdowns, impostor, genuine, lowest, shares, neighbours, tied)
    scores.add_impostor_pairs(list(impostor.values()))
    floor = float(np.nanmin([np.inf, *(point.threshold for point in points)])) - margin
    for block in scores.impostor_blocks(lambda: floor):
        block = block.where(block.score >= floor)
        errors, weights = errors_in(block, False), scores.weights(block, False)
        for tally in impostor.values():
            tally.add_errors(block, errors, weights)
    return Counts(reported, breakdowns, impostor, genuine, lowest, shares, neighbours, tied)

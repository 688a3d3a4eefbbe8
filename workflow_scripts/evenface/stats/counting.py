"""Count one method's errors at every threshold, under every breakdown."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evenface.stats.breakdowns import GROUP, Breakdown
from evenface.stats.intervals import Estimate
from evenface.stats.people import People
from evenface.stats.sources import Block, PairSource
from evenface.stats.tally import Tally
from evenface.stats.thresholds import find_thresholds

Watch = Callable[[Block, bool], None]
"""A callback of `count`. It gets each block of pairs, and whether they are genuine. Impostor pairs
below the lowest threshold may be left out."""


class DecisionThreshold(NamedTuple):
    """A threshold, and the `target` FMR that it was set for. That is NaN if the user gave it."""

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
    """What `count` returns: for each breakdown, a tally of impostor and one of genuine pairs.

    Where a method takes a `point`, that is a position in `points`.
    """

    points: list[DecisionThreshold]
    breakdowns: Mapping[str, Breakdown]
    impostor: dict[str, Tally]
    genuine: dict[str, Tally]
    lowest_match: np.ndarray
    """At each point, the lowest score that matches, or infinity."""
    shares: Mapping[str, float] | None = None
    """Each group's weight in everyone's FMR. With None, all the impostor pairs are pooled."""
    neighbours: Sequence[DecisionThreshold] = ()
    """Thresholds for half and twice each target FMR, from which `influence` estimates a rate's
    slope. They follow `points` in the tallies."""
    tied: Sequence[int] = ()
    """At each point, the pairs of either class whose score equals the threshold."""

    @property
    def nameless(self) -> bool:
        """Whether the pairs name nobody, so that no gap can be shown to be more than chance."""
        return any(tally.nameless for tally in self.impostor.values())

    def group_weights(self, groups: str = GROUP) -> np.ndarray:
        """Return each cell's weight in everyone's FMR, for a breakdown by group."""
        if self.shares is None:
            return self.impostor[groups].shares()[1:]
        return np.array([self.shares.get(name, 0.0) for name in self.breakdowns[GROUP].names])

    def fmr(self, attribute: str, point: int) -> Estimate:
        """Return the FMR of everyone and of each cell of a breakdown."""
        rates = self.impostor[attribute].rate(point)
        if self.shares is None:
            return rates
        by_group = self.impostor[self._groups(attribute)].rate(point)
        return rates.with_everyone(by_group.mixed(self.group_weights()))

    def _groups(self, attribute: str) -> str:
        """Return the name of the breakdown by group that gives this breakdown's overall rates."""
        return attribute if self.breakdowns[attribute].of_groups else GROUP

    def fnmr(self, attribute: str, point: int) -> Estimate:
        """Return the FNMR of everyone and of each cell of a breakdown."""
        return self.genuine[attribute].rate(point)

    def influence(self, rate: str, attribute: str, point: int) -> np.ndarray:
        """Return each person's influence on each cell's `fmr` or `fnmr` at a point.

        A target's threshold is estimated from the same people, and its error moves every rate. So
        the influence is the jackknife's, less the rate's slope against everyone's FMR times the
        person's influence on that FMR. Squared and summed, it gives the variance.
        """
        measure, groups = getattr(self, rate), self._groups(attribute)
        # Groups have fixed sizes, so a person is set against the rate of their own group.
        influence = measure(attribute, point).deviations()
        weights = self.group_weights(groups) if rate == "fmr" else self.genuine[groups].shares()[1:]
        influence[0] = weights @ measure(groups, point).deviations()[1:]
        if math.isnan(target := self.points[point].target):
            return influence
        low, high = _around(target)
        below, above = (measure(attribute, index) for index in self.neighbours_of(point))
        slope = np.nan_to_num(above.value - below.value) / (high - low)
        on_fmr = self.group_weights() @ self.fmr(GROUP, point).deviations()[1:]
        return influence - np.outer(slope, on_fmr)

    def neighbours_of(self, point: int) -> list[int]:
        """Return the positions in the tallies of a target's stricter and looser neighbour."""
        targets = [neighbour.target for neighbour in self.neighbours]
        return [len(self.points) + targets.index(f) for f in _around(self.points[point].target)]


def neighbouring(targets: Sequence[float]) -> list[float]:
    """Return the FMRs on either side of each target, between which slopes are estimated."""
    return list(dict.fromkeys(fmr for target in targets for fmr in _around(target)))


def _around(target: float) -> tuple[float, float]:
    return target / 2, min(2 * target, (1 + target) / 2)


def points_and_neighbours(
    scores: PairSource, targets: Sequence[float], shares: Mapping[str, float] | None = None
) -> tuple[list[DecisionThreshold], list[DecisionThreshold]]:
    """Return `points_for` the targets, and for their neighbours."""
    points = points_for(scores, [*targets, *neighbouring(targets)], shares)
    return points[: len(targets)], points[len(targets) :]


def points_for(
    scores: PairSource, targets: Sequence[float], shares: Mapping[str, float] | None = None
) -> list[DecisionThreshold]:
    """Return the point at which everyone's FMR meets each target."""
    return list(map(DecisionThreshold, find_thresholds(scores, targets, shares), targets))


def count(
    scores: PairSource,
    points: list[DecisionThreshold],
    breakdowns: Mapping[str, Breakdown],
    people: People,
    watch: Watch | None = None,
    shares: Mapping[str, float] | None = None,
    neighbours: Sequence[DecisionThreshold] = (),
    genuine_only: bool = False,
) -> Counts:
    """Count the errors at every threshold and in every cell, in one pass over the pairs.

    With `shares` or `neighbours`, one of the breakdowns must be named `group`.
    """
    reported, points = points, [*points, *neighbours]
    impostor, genuine = (
        {name: Tally(breakdown, people, len(points)) for name, breakdown in breakdowns.items()}
        for _ in range(2)
    )
    lowest, margin = np.full(len(points), np.inf), scores.margin
    tied = [0] * len(points)

    def errors_in(block: Block, same: bool) -> list[np.ndarray]:
        for index, point in enumerate(points):
            scores.rescore_in_float64(block, point.threshold - margin, point.threshold + margin)
            least = block.score[point.matches(block.score)].min(initial=np.inf)
            if margin and index < len(reported) and least < lowest[index] + margin:
                scores.rescore_in_float64(block, least, least + 2 * margin)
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

"""Count one method's errors at every threshold, under every breakdown."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evenface.core.breakdowns import Breakdown
from evenface.core.sampling import Block
from evenface.core.sources import Scores
from evenface.core.tally import People, Tally
from evenface.core.thresholds import thresholds_at_fmr


class Point(NamedTuple):
    """An operating point. `target` is NaN for a threshold of the user's."""

    threshold: float
    target: float = math.nan
    inclusive: bool = False
    """Whether a score that equals the threshold matches."""

    def matches(self, scores: np.ndarray) -> np.ndarray:
        """Return which scores match."""
        return scores >= self.threshold if self.inclusive else scores > self.threshold


@dataclass(frozen=True)
class Counts:
    """For each breakdown, the tallies of its impostor and of its genuine pairs."""

    points: list[Point]
    breakdowns: Mapping[str, Breakdown]
    impostor: dict[str, Tally]
    genuine: dict[str, Tally]
    lowest_match: np.ndarray
    """At each point, the lowest score that matches, or infinity."""


def points_for(scores: Scores, targets: Sequence[float]) -> list[Point]:
    """Return the point at which all impostor pairs together meet each target."""
    found = thresholds_at_fmr(
        lambda: (block.score for block in scores.impostors()), targets, scores.most_impostors
    )
    return list(map(Point, found, targets))


def count(
    scores: Scores,
    points: list[Point],
    breakdowns: Mapping[str, Breakdown],
    people: People,
    watch: Callable[[Block, bool], None] | None = None,
) -> Counts:
    """Go through the pairs once. `watch` sees each block, and whether its pairs are genuine."""
    impostor, genuine = (
        {name: Tally(breakdown, people, len(points)) for name, breakdown in breakdowns.items()}
        for _ in range(2)
    )
    lowest = np.full(len(points), np.inf)

    def add(block: Block, same: bool) -> None:
        matched = [point.matches(block.score) for point in points]
        np.minimum(lowest, [block.score[own].min(initial=np.inf) for own in matched], out=lowest)
        errors = [np.flatnonzero(own != same) for own in matched]
        for tally in (genuine if same else impostor).values():
            tally.add(block, errors)
        if watch:
            watch(block, same)

    add(scores.genuine, True)
    for block in scores.impostors():
        add(block, False)
    return Counts(points, breakdowns, impostor, genuine, lowest)

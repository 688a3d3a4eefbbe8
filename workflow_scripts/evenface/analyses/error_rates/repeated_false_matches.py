"""How many of a group's false matches are between the same two people.

Look-alikes, relatives and one person under two names give false matches by the dozen. A rate that
rests on one such couple says little about the group.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenface.stats.breakdowns import Breakdown
from evenface.stats.counting import DecisionThreshold
from evenface.stats.people import People
from evenface.stats.sources import Block
from evenface.stats.thresholds import Histogram

COLUMNS = ["from_one_couple", "from_two_couples"]
MOST_COUPLES = 100_000
"""Of a group with more erring couples, those with the fewest errors so far are forgotten."""


class RepeatedFalseMatches:
    """Watches the pairs go by, and counts each couple's false matches at each point."""

    def __init__(
        self, people: People, by_group: Breakdown, points: Sequence[DecisionThreshold]
    ) -> None:
        self._people, self._by_group, self._points = people, by_group, points
        self._persons = int(people.person.max()) + 1
        self._errors = [Histogram(np.int64) for _ in points]

    def __call__(self, block: Block, same: bool) -> None:
        if same or self._people.nameless:
            return
        for point, errors in zip(self._points, self._errors, strict=True):
            a, b, _ = block.where(point.errors(block, same))
            first, second = np.sort([self._people.person[a], self._people.person[b]], axis=0)
            cells = self._by_group.cells(a, b).astype(np.int64)
            if errors.add(
                (cells * self._persons + first) * self._persons + second, np.ones(len(a))
            ):
                keys, counts = errors.merged()
                cells = keys // self._persons**2
                crowded = np.bincount(cells)[cells] > MOST_COUPLES
                if crowded.any():
                    errors.keep(~crowded | (counts > np.median(counts[crowded])))

    def table(self) -> pd.DataFrame:
        """Return the false matches of the top couple and of the top two, as `operating_points`
        orders its rows: for each point, everyone and then each group."""
        rows = []
        for errors in self._errors:
            keys, counts = errors.merged()
            ends = (keys // self._persons**2).searchsorted(range(1, len(self._by_group.names)))
            for by_couple in (counts, *np.split(counts, ends)):
                rows.append(np.sort(np.r_[0, 0, by_couple])[:-3:-1].cumsum())
        table = pd.DataFrame(rows, columns=COLUMNS)
        return table * np.nan if self._people.nameless else table

"""Where each group's genuine and impostor scores lie, whatever the threshold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evenface.core import intervals
from evenface.core.breakdowns import GROUP, Breakdown
from evenface.core.differentials import COLUMNS
from evenface.core.direction import signed
from evenface.core.people import People
from evenface.core.sources import Block
from evenface.core.support import MIN_PEOPLE, enough
from evenface.core.tally import Tally
from evenface.groups import NOT_IN_GAPS

TAIL = 0.01
"""The share of a group's pairs that lie beyond its `tail_score`, on the side of the errors."""


def score_shifts(
    pairs: pd.DataFrame, by_group: Breakdown, people: People, higher_is_same: bool = True
) -> pd.DataFrame:
    """Return rows of `differentials.csv` for a list's scores, in the user's sign."""
    listed = Block(*(pairs[column].to_numpy() for column in ("a", "b", "score")))
    same, rows = pairs["same"].to_numpy(dtype=bool), []
    for kind, chosen, sign in (("impostor", ~same, 1), ("genuine", same, -1)):
        block = listed.where(chosen)
        for *names, values, holds in _rows(
            block._replace(score=sign * block.score), by_group, people
        ):
            value, *limits = signed(sign * np.array(values), higher_is_same)
            rows.append(
                (GROUP, np.nan, np.nan, kind, *names, value, *np.sort(limits), np.nan, int(holds))
            )
    return pd.DataFrame(rows, columns=COLUMNS)


def _rows(block: Block, by_group: Breakdown, people: People) -> Iterator[tuple]:
    """Yield each group's mean and upper quantile, with their limits.

    The quantile's are Woodruff's: the scores at the limits of the share of pairs below it. Where
    those reach past the highest score, there is no upper limit.
    """
    cells = by_group.cells(block.a, block.b)
    scores = {int(cell): block.score[cells == cell] for cell in np.unique(cells)}
    edges = np.full(len(by_group.names), np.nan)
    edges[list(scores)] = [np.quantile(own, 1 - TAIL) for own in scores.values()]
    sums, beyond = Tally(by_group, people, 1), Tally(by_group, people, 1)
    sums.add_pairs(block)
    sums.add_errors(block, [np.arange(len(cells))], block.score)
    beyond.add(block, [np.flatnonzero(block.score > edges[cells])])
    mean, tail, persons = sums.rate(0), beyond.rate(0), sums.people()
    low, high = intervals.mean_interval(mean)
    half = tail.quantile(intervals.ALPHA) * np.sqrt(
        TAIL * (1 - TAIL) / intervals.effective_size(tail)
    )
    holds = enough(np.zeros(len(persons)), tail.pairs, persons, TAIL)
    for cell, own in scores.items():
        if (name := by_group.names[cell]) not in NOT_IN_GAPS:
            at = cell + 1
            yield "mean_score", name, (mean.value[at], low[at], high[at]), persons[at] >= MIN_PEOPLE
            levels = 1 - TAIL + np.array([0, -half[at], half[at]])
            limits = np.where(levels < 1, np.quantile(own, levels.clip(0, 1)), np.inf)
            yield "tail_score", name, limits, holds[at]

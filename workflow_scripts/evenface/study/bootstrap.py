"""Bootstrap replicates that resample people, not pairs.

A genuine pair takes its person's weight, and an impostor pair the product of its two. See
Fogliato, Patil and Perona, "Confidence Intervals for Error Rates in 1:1 Matching Tasks".
Replicates run along the last axis of every result.
"""

from collections.abc import Iterator

import numpy as np

from evenface.stats.intervals import Estimate
from evenface.stats.rates import Weights, auroc, share, share_below
from evenface.study.scored_pairs import ScoredPairs, by_class_and_group

CHUNK = 256
"""Rows of weights handled at once: few enough to stay in the processor's cache."""

MAX_WEIGHT = 15
"""Keeps a product of two weights within a byte. One draw in 10^13 would exceed it."""


class Resamples:
    """Bootstrap weights of people. Every calibrator gets the same, so differences are paired.

    Attributes:
        weights: how often each person is drawn in each replicate, and a last row of ones.
        counts: the weight of all pairs, by class and group.
    """

    def __init__(self, pairs: ScoredPairs, resamples: int, seed: int) -> None:
        self.pairs = pairs
        self.size = resamples
        self.weights = _draw(pairs.strata, resamples, np.random.default_rng(seed))

        # Pairs of the same people in one block always weigh the same: they form a cell.
        rows = len(self.weights)
        self._a = np.minimum(pairs.person_a, pairs.person_b)
        self._b = np.maximum(pairs.person_a, pairs.person_b)
        self._b[self._a == self._b] = rows - 1
        keys = (pairs.block * rows + self._a) * rows + self._b
        _, self._first_of_cell, self._cell = np.unique(keys, return_index=True, return_inverse=True)
        self.counts = self.totals(np.ones(keys.size))

    def pair_weights(self, rows: np.ndarray) -> np.ndarray:
        """Return the weights of the pairs at these positions."""
        return self.weights[self._a[rows]] * self.weights[self._b[rows]]

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Return the weighted sum of one value a pair, by class and group."""
        return self.totals_of_each(values[None])[0]

    def totals_of_each(self, values: np.ndarray) -> list[np.ndarray]:
        """Do the same for each row of values, in one pass over the weights."""
        weighted = values if self.pairs.weight is None else values * self.pairs.weight
        cell_sums = np.array([np.bincount(self._cell, row) for row in weighted])
        totals = np.zeros((len(values), 2 * (len(self.pairs.groups) - 1), self.size))
        for block, rows in self._chunks(self._first_of_cell[(cell_sums != 0).any(axis=0)]):
            sums = cell_sums[:, self._cell[rows]]
            totals[:, block] += sums @ self.pair_weights(rows).astype(float)
        return [*map(by_class_and_group, totals)]

    def _chunks(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        blocks = self.pairs.block[rows]
        for block in np.unique(blocks):
            block_rows = rows[blocks == block]
            for start in range(0, block_rows.size, CHUNK):
                yield block, block_rows[start : start + CHUNK]


def _draw(strata: np.ndarray, resamples: int, random: np.random.Generator) -> np.ndarray:
    """Draw, with replacement, as many people from each stratum as it has."""
    weights = np.ones((strata.size + 1, resamples), dtype=np.uint8)
    for stratum in np.unique(strata):
        people = np.flatnonzero(strata == stratum)
        for start in range(0, resamples, 64):
            width = min(64, resamples - start)
            draws = random.integers(people.size, size=(width, people.size))
            draws += np.arange(width)[:, None] * people.size
            counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
            weights[people, start : start + width] = counts.clip(max=MAX_WEIGHT).astype(np.uint8).T
    return weights


def auroc_estimate(resamples: Resamples, score: np.ndarray) -> Estimate:
    """Resample DeLong's placement values, which give AUROC to first order with no new sort."""
    pairs, placements = resamples.pairs, np.empty((2, score.size))
    within, overall = placements
    ranked = pairs.ranked(score)
    for rows in ranked[1:]:
        within[rows] = _placements(score[rows], pairs.same[rows], None)  # one weight a class
    rows = ranked[0]
    overall[rows] = _placements(score[rows], pairs.same[rows], pairs.weights(rows))
    totals, of_everyone = resamples.totals_of_each(placements)
    totals[:, 0] = of_everyone[:, 0]
    value = np.array([auroc(score[rows], pairs.same[rows], pairs.weights(rows)) for rows in ranked])
    replicates = share(totals, resamples.counts).sum(axis=0) - value[:, None]
    return Estimate(
        value, replicates, pairs.counts.prod(axis=0), pairs.effective_people.min(axis=0)
    )


def _placements(score: np.ndarray, same: np.ndarray, weights: Weights) -> np.ndarray:
    """Return, for rising scores, the share of the other class that each is on the right side of."""
    placements = np.zeros(score.size)
    impostor, genuine = np.flatnonzero(~same), np.flatnonzero(same)
    if impostor.size and genuine.size:
        for rows, others in (genuine, impostor), (impostor, genuine):
            of_others = None if weights is None else weights[others]
            placements[rows] = share_below(score[others], score[rows], of_others)
        placements[impostor] = 1 - placements[impostor]
    return placements

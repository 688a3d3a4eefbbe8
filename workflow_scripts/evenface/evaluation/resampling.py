"""Bootstrap replicates that resample people, not pairs.

A genuine pair takes its person's weight, and an impostor pair the product of its two. See
Fogliato, Patil and Perona, "Confidence Intervals for Error Rates in 1:1 Matching Tasks".
Replicates run along the last axis of every result.
"""

from collections.abc import Iterator

import numpy as np

from evenface.core.rates import allowed_false_matches, share, threshold_allowing
from evenface.evaluation.pairs import IMPOSTOR, ScoredPairs, by_class_and_group

CHUNK = 256
"""Rows of weights handled at once: few enough to stay in the processor's cache."""

MAX_WEIGHT = 15
"""Keeps a product of two weights within a byte. One draw in 10^13 would exceed it."""


class Resamples:
    """One set of weights, to be used for every calibrator so that differences are paired.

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
        cell_sums = np.bincount(self._cell, values)
        totals = np.zeros((2 * (len(self.pairs.groups) - 1), self.size))
        for block, rows in self._chunks(self._first_of_cell[cell_sums != 0]):
            totals[block] += cell_sums[self._cell[rows]] @ self.pair_weights(rows).astype(float)
        return by_class_and_group(totals)

    def rates(self, errors: np.ndarray) -> np.ndarray:
        """Return FMR and FNMR by group, for errors that stay the same in every replicate."""
        return share(self.totals(errors), self.counts)

    def thresholds_at_fmr(self, score: np.ndarray, fmr: float) -> np.ndarray:
        """Return what `threshold_at_fmr` gives in each replicate."""
        rows = np.flatnonzero(~self.pairs.same)
        allowed = allowed_false_matches(self.counts[IMPOSTOR, 0], fmr)
        both = zip(allowed, self.pair_weights(rows).T.astype(int), strict=True)
        return np.array([threshold_allowing(score[rows], *own) for own in both])

    def rates_at(self, score: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        """Return FMR and FNMR by group, at each replicate's own threshold."""
        rates = (self.rates((score > own) != self.pairs.same) for own in thresholds)
        return np.stack([own[..., index] for index, own in enumerate(rates)], axis=-1)

    def _chunks(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        blocks = self.pairs.block[rows]
        for block in np.unique(blocks):
            own = rows[blocks == block]
            for start in range(0, own.size, CHUNK):
                yield block, own[start : start + CHUNK]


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

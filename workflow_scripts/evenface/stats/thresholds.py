"""Exact thresholds for more impostor scores than fit in memory.

A first pass counts the highest scores in narrow bins, and finds the bin that holds each threshold.
A second gathers the exact scores of those bins. The source keeps the pairs between the two if they
are few enough, so they are seldom scored twice.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from evenface.stats.rates import allowed_false_matches, threshold_allowing
from evenface.stats.sources import Block, PairSource

_BITS = 15
"""The leading binary digits that the scores of one bin share."""

_ROUNDING = 1e-10
"""A sum of weights may exceed the target by this share of it, to allow for rounding."""


HELD = 1 << 12
"""The fewest values that are gathered before equal ones are merged."""


class Histogram:
    """Distinct values with their summed weights, gathered a block at a time.

    Its memory grows with the number of distinct values, not with the number added.
    """

    def __init__(self, dtype: type = float) -> None:
        self._parts: list[tuple[np.ndarray, np.ndarray]] = [(np.empty(0, dtype), np.empty(0))]
        self._waiting = 0

    def add(self, values: np.ndarray, weights: np.ndarray) -> bool:
        """Add weighted values. Return whether that set off a merge of equal ones."""
        if len(values):
            self._parts.append((values, weights))
            self._waiting += len(values)
        if due := self._waiting > max(HELD, len(self._parts[0][0])):
            self.merged()
        return due

    def merged(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct values in rising order, and the weight of each."""
        if self._waiting:
            values, weights = map(np.concatenate, zip(*self._parts, strict=True))
            distinct, position = np.unique(values, return_inverse=True)
            self._parts, self._waiting = [(distinct, np.bincount(position, weights))], 0
        return self._parts[0]

    def keep(self, chosen: np.ndarray) -> None:
        """Forget all but those of the `merged` values that a mask selects."""
        values, weights = self.merged()
        self._parts = [(values[chosen], weights[chosen])]


def find_thresholds(
    source: PairSource, targets: Sequence[float], shares: Mapping[str, float] | None = None
) -> list[float]:
    """Return the lowest threshold whose FMR does not exceed each target; NaN without pairs.

    With `shares`, that FMR is the groups' own FMRs weighted by them. Without, it is that of all
    the pairs pooled, as `rates.threshold_at_fmr` gives it.
    """
    if not (pairs := sum(source.counted.values())):
        return [math.nan] * len(targets)
    if totals := shares or source.represented:
        weigh = source.weights_for(dict(totals))
        allowed = [target * sum(totals.values()) * (1 + _ROUNDING) for target in targets]
    else:
        weigh = _equally
        allowed = [float(allowed_false_matches(pairs, target)) for target in targets]

    # A rough score is within one margin of the exact one, and so is a threshold on rough scores.
    reach, bins = 2 * source.margin, Histogram()
    floor = -math.inf if totals else _known_floor(source, int(max(allowed)), reach)
    for block in source.impostor_blocks(lambda: floor - reach):  # noqa: B023
        high = block.where(block.score >= floor)
        if bins.add(_lower_edge(high.score), weigh(high)):
            floor = _threshold(bins, max(allowed))
            bins.keep(bins.merged()[0] >= floor)
    edges = [_threshold(bins, errors) for errors in allowed]
    floor = min(edges)
    spans = [
        (edge - reach, edge + abs(edge) * 2.0 ** (2 - _BITS) + reach if edge > -math.inf else edge)
        for edge in edges
    ]

    near = [Histogram() for _ in targets]
    for block in source.impostor_blocks(lambda: floor - reach):
        block = block.where(block.score >= floor - reach)
        weights = weigh(block)
        for index, (low, top) in enumerate(spans):
            allowed[index] -= weights[block.score > top].sum()
            inside = (block.score >= low) & (block.score <= top)
            close = block.where(inside)
            source.rescore_in_float64(close, low, top)
            near[index].add(close.score, weights[inside])
    return [_threshold(scores, left) for scores, left in zip(near, allowed, strict=True)]


def _known_floor(source: PairSource, allowed: int, reach: float) -> float:
    """Return where the first pass would end, if the pairs that the source has kept go that low."""
    kept_from, scores = source.kept_scores()
    if len(scores) <= allowed:
        return -math.inf
    edge = float(_lower_edge(np.partition(scores, -allowed - 1)[-allowed - 1]))
    return edge if edge - reach >= kept_from else -math.inf


def _threshold(histogram: Histogram, allowed: float) -> float:
    scores, weights = histogram.merged()
    return threshold_allowing(scores, allowed, weights)


def _equally(block: Block) -> np.ndarray:
    return np.ones(len(block.score))


def _lower_edge(scores: np.ndarray) -> np.ndarray:
    fraction, exponent = np.frexp(scores)
    return np.ldexp(np.floor(fraction * 2.0**_BITS), exponent - _BITS)

"""The points behind the figures."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenface.core.breakdowns import GROUP
from evenface.core.calibration_error import BINS, equal_count_bins
from evenface.core.counting import Counts
from evenface.core.rates import by_class, error_counts, share
from evenface.core.sources import REMEMBERED, Block, PairSource
from evenface.groups import ALL, NOT_IN_GAPS

MAX_POINTS = 500
SAMPLE = 1_000_000
"""The impostor pairs that give a large study's curve where its FMR is well above every target."""


def reliability(probability: ArrayLike, same: ArrayLike, bins: int = BINS) -> pd.DataFrame:
    """Return `predicted`, `observed` and `pairs` for each of the bins that ECE uses."""
    predicted, genuine, pairs = equal_count_bins(probability, same, bins)
    return pd.DataFrame(
        {"predicted": predicted / pairs, "observed": genuine / pairs, "pairs": pairs}
    )


def det(scores: ArrayLike, same: ArrayLike) -> pd.DataFrame:
    """Return `threshold`, `fmr` and `fnmr` by rising threshold. Empty if a class is missing."""
    impostor, genuine = by_class(scores, same)
    if not impostor.size or not genuine.size:
        return pd.DataFrame(columns=["threshold", "fmr", "fnmr"], dtype=float)
    thresholds, false_matches, false_non_matches = error_counts(impostor, genuine)
    fmr, fnmr = false_matches / impostor.size, false_non_matches / genuine.size
    kept = _thin(fmr, fnmr)
    return pd.DataFrame({"threshold": thresholds[kept], "fmr": fmr[kept], "fnmr": fnmr[kept]})


def det_by_group(
    source: PairSource, listed_scores: ArrayLike, same: ArrayLike, counts: Counts
) -> pd.DataFrame:
    """Return `group`, `threshold`, `fmr` and `fnmr` of all the source's pairs.

    The thresholds are those of `counts`, and quantiles of a list of such pairs that reach far into
    the tails in which errors lie. So each curve passes through the group's operating points.
    """
    by_group = counts.breakdowns[GROUP]
    marks = np.array([point.threshold for point in (*counts.points, *counts.neighbours)])
    impostor, genuine = by_class(listed_scores, same)
    tails = np.geomspace(1 / (impostor.size + genuine.size), 1, MAX_POINTS // 4)
    steps = [np.quantile(genuine, tails, method="nearest"), marks[np.isfinite(marks)]]
    steps.append(np.quantile(impostor, 1 - tails, method="nearest"))
    steps.append(np.linspace(np.median(impostor), np.median(genuine), MAX_POINTS // 2))
    thresholds = np.unique(np.concatenate(steps))

    def histogram(pairs: PairSource, blocks: Iterable[Block], genuine: bool) -> np.ndarray:
        """Return, for each group, the weight above one threshold and up to the next."""
        totals = np.zeros((len(by_group.names), len(thresholds) + 1))
        for block in blocks:
            for mark in marks:
                pairs.sharpen(block, mark - pairs.margin, mark + pairs.margin)
            cells = by_group.cells(block.a, block.b).astype(np.intp)
            places = cells * totals.shape[1] + thresholds.searchsorted(block.score)
            weights = pairs.weights(block, genuine)
            totals += np.bincount(places, weights, totals.size).reshape(totals.shape)
        return totals

    sample = source if sum(source.counted.values()) <= REMEMBERED else source.thinned(SAMPLE)
    impostors = histogram(sample, sample.impostor_blocks(), False)
    if sample is not source:  # above the lowest mark, all the pairs take the sample's place
        floor, sizes = marks.min(), impostors.sum(axis=1, keepdims=True)
        blocks = source.impostor_blocks(lambda: floor - source.margin)
        split = thresholds.searchsorted(floor, "right")
        body, tail = impostors[:, :split], histogram(source, blocks, False)[:, split:]
        scale = share(sizes - tail.sum(axis=1, keepdims=True), body.sum(axis=1, keepdims=True))
        impostors = np.hstack([body * np.nan_to_num(scale), tail])
    above = impostors[:, ::-1].cumsum(axis=1)[:, ::-1]
    fmr = share(above[:, 1:], above[:, :1])
    fmr = np.vstack([counts.group_weights() @ np.nan_to_num(fmr), fmr])
    below = histogram(source, source.genuine_blocks(), True).cumsum(axis=1)
    below = np.vstack([below.sum(axis=0), below])
    rows = pd.MultiIndex.from_product([[ALL, *by_group.names], thresholds])
    rates = {"fmr": fmr.ravel(), "fnmr": share(below[:, :-1], below[:, -1:]).ravel()}
    return pd.DataFrame(rates, rows).dropna().reset_index(names=["group", "threshold"])


def worst_group(scores: ArrayLike, same: ArrayLike, group: ArrayLike) -> pd.DataFrame:
    """Return everyone's `fmr` and the highest group FNMR, `worst_fnmr`, by rising threshold.

    `mixed` and `unknown` pairs count towards the FMR, but are never the worst group. The table
    is empty without impostor pairs, or if no other group has genuine pairs.
    """
    impostor, genuine = by_class(scores, same)
    is_genuine = np.asarray(same, dtype=bool)
    genuine_scores = np.asarray(scores, dtype=np.float64)[is_genuine]
    codes, names = pd.factorize(np.asarray(group)[is_genuine])
    compared = [code for code, name in enumerate(names) if name not in NOT_IN_GAPS]
    if not impostor.size or not compared:
        return pd.DataFrame(columns=["fmr", "worst_fnmr"], dtype=float)
    thresholds, false_matches, _ = error_counts(impostor, genuine)
    fmr, worst = false_matches / impostor.size, np.zeros(thresholds.size)
    for code in compared:
        own = np.sort(genuine_scores[codes == code])
        worst = np.maximum(worst, own.searchsorted(thresholds, "right") / own.size)
    kept = _thin(fmr, worst)
    return pd.DataFrame({"fmr": fmr[kept], "worst_fnmr": worst[kept]})


def _thin(falling: np.ndarray, rising: np.ndarray) -> np.ndarray:
    """Return the positions of points that lie evenly along a curve, on log and linear axes."""
    if falling.size <= MAX_POINTS:
        return np.arange(falling.size)

    def height(rate: np.ndarray) -> np.ndarray:
        return rate + np.log10(np.maximum(rate, rate[rate > 0].min() / 2))

    distance = height(rising) - height(falling)
    marks = np.linspace(distance[0], distance[-1], MAX_POINTS - 4)[1:-1]
    # Where the curve meets each axis, and its last points that log axes can show.
    last, first = np.flatnonzero(falling)[-1], np.flatnonzero(rising)[0]
    ends = [0, first - 1, first, last, last + 1, falling.size - 1]
    return np.unique(np.concatenate([ends, distance.searchsorted(marks)]))

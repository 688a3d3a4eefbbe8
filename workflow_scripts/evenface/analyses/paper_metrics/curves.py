"""The points behind the figures of listed pairs. `sweep` has the curves of all counted pairs."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenface.stats.calibration_error import BINS, equal_count_bins
from evenface.stats.rates import Weights, by_class, error_counts, weights_by_class
from evenface.util.groups import NOT_IN_GAPS

MAX_POINTS = 500


def reliability(
    probability: ArrayLike, same: ArrayLike, bins: int = BINS, weights: Weights = None
) -> pd.DataFrame:
    """Return `predicted`, `observed` and `pairs` for each of the bins that ECE uses."""
    predicted, genuine, pairs = equal_count_bins(probability, same, bins, weights)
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


def worst_group(
    scores: ArrayLike, same: ArrayLike, group: ArrayLike, weights: Weights = None
) -> pd.DataFrame:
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
    thresholds, false_matches, _ = error_counts(
        impostor, genuine, weights_by_class(scores, same, weights)
    )
    fmr, worst = false_matches / false_matches[0], np.zeros(thresholds.size)
    for code in compared:
        group_scores = np.sort(genuine_scores[codes == code])
        worst = np.maximum(
            worst, group_scores.searchsorted(thresholds, "right") / group_scores.size
        )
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

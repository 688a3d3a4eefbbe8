"""Beta calibration: the baseline, and the map that most other methods end in.

Kull, Silva Filho and Flach, "Beta calibration: a well-founded and easily implemented
improvement on logistic calibration for binary classifiers". With x the score on a scale from
0 to 1, the logit is a ln x - b ln(1 - x) + c.
"""

import warnings
from collections.abc import Iterable

import numpy as np

from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs, has_both_classes
from evenface.calibrators.entry import Entry
from evenface.calibrators.methods.outliers import drawn_in, usual_range
from evenface.stats.rates import Weights

_EPSILON = float(np.finfo(np.float64).eps)
_MARGIN = 0.05


class Beta(Calibrator):
    """One beta map for every pair."""

    name = "beta"
    entry = Entry(
        "Beta",
        summary="One smooth curve from score to probability for everyone: the baseline.",
        monotone_in_group=True,
    )

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        return fit_global(pairs.scores, same, scale_of(pairs, same), pairs.weights), {}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, pairs.scores)


def bounded_scale(low: float = -1.0, high: float = 1.0) -> np.ndarray:
    """Return the scale (low, high, margin) of scores whose limits are known."""
    return np.array([low, high, 0.0])


def observed_scale(scores: np.ndarray, same: np.ndarray | None = None) -> np.ndarray:
    """Return a scale for scores without known limits, on which all but outliers span 0.05 to 0.95.

    The margin keeps the extreme pairs off the logarithms' poles, where they would rule the fit. A
    fourth entry marks the scale as one beyond whose ends scores are drawn in. Files of format
    version 1 lack it.
    """
    low, high = usual_range(scores, same)
    padding = (high - low or max(abs(low), 1.0)) * _MARGIN / (1 - 2 * _MARGIN)
    return np.array([low - padding, high + padding, _MARGIN, 1.0])


def scale_of(pairs: Pairs, same: np.ndarray | None = None) -> np.ndarray:
    """Return the scale of the pairs' own scores."""
    return bounded_scale() if pairs.cosine else observed_scale(pairs.scores, same)


def fit_map(
    scores: np.ndarray, same: np.ndarray, scale: np.ndarray, weights: Weights = None
) -> np.ndarray:
    """Return the coefficients (a, b, c). Both classes must be present.

    An outlier counts as the nearest usual score.
    """
    position = _position(scores, scale)
    if margin := scale[2]:
        position = position.clip(margin, 1 - margin)
    if np.ptp(position) == 0:
        impostors, genuine = np.bincount(same, weights)
        return np.array([0.0, 0.0, np.log(genuine / impostors)])
    from betacal import BetaCalibration
    from sklearn import config_context

    # betacal switches off every warning of the process; this confines that to the fit.
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        fitted = BetaCalibration("abm").fit(position, same, weights).calibrator_
    return np.array([*fitted.map_[:2], fitted.lr_.intercept_[0]], dtype=np.float64)


def map_logits(scores: np.ndarray, coefficients: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Apply one map (3,), or a map for each score (n, 3).

    Beyond an observed scale's calibration scores the map follows its tangent, so that new
    extremes keep their order.
    """
    a, b, c = coefficients.T
    margin = scale[2]
    position = _position(scores, scale)
    x = np.clip(position, margin or _EPSILON, 1 - (margin or _EPSILON))
    logits = a * np.log(x) - b * np.log1p(-x) + c
    if margin:
        logits += (position - x) * (a / x + b / (1 - x))
    return logits


def fit_global(
    scores: np.ndarray, same: np.ndarray, scale: np.ndarray, weights: Weights = None
) -> Arrays:
    """Return the arrays of one map for all the scores."""
    return {"beta": fit_map(scores, same, scale, weights), "scale": scale}


def global_logits(arrays: Arrays, scores: np.ndarray) -> np.ndarray:
    """Apply the map that `fit_global` made."""
    return map_logits(scores, arrays["beta"], arrays["scale"])


def fit_local(
    pairs: Pairs, same: np.ndarray, members: Iterable[np.ndarray], min_pairs: int
) -> tuple[Arrays, int]:
    """Fit a map to each mask of pairs; return the arrays, and how many masks had too few pairs.

    Those get the global map.
    """
    scale = scale_of(pairs, same)
    maps = [
        fit_map(pairs.scores[positions], same[positions], scale, pairs.weights_of(positions))
        if has_both_classes(same[positions], min_pairs)
        else None
        for positions in map(np.flatnonzero, members)
    ]
    fallbacks = sum(local_map is None for local_map in maps)
    overall = fit_map(pairs.scores, same, scale, pairs.weights) if fallbacks else None
    rows = [overall if local_map is None else local_map for local_map in maps]
    return {"maps": np.array(rows), "scale": scale}, fallbacks


def _position(scores: np.ndarray, scale: np.ndarray) -> np.ndarray:
    if len(scale) > 3:
        scores = drawn_in(scores, scale[0], scale[1])
    return (scores - scale[0]) / (scale[1] - scale[0])

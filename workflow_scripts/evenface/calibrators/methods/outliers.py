"""Handling outlying scores, such as a vendor's error codes, which would distort a fit."""

import math

import numpy as np

FENCE = 3
"""A score is an outlier if it lies this many interquartile ranges beyond the quartiles. The range
runs from the lowest to the highest quartile of the two classes."""
LARGEST_TIE = 0.05
"""The share of its class for which one repeated score counts, at most, in the quartiles."""
REACH = 0.05
"""The share of a scale by which `drawn_in` lets a score exceed it."""
_LARGEST = 1e150


def usual_range(scores: np.ndarray, same: np.ndarray | None = None) -> tuple[float, float]:
    """Return the lowest and the highest score that is no outlier, by Tukey's fences.

    The quartiles are each class's, as genuine pairs may be rare and far from the impostors. A
    frequent code cannot move them. But a score that most of a class has is no outlier: it is a
    floor, at which a vendor cuts its scores off.
    """
    classes = [scores] if same is None else [scores[same], scores[~same]]
    middle = [
        score for class_scores in classes if class_scores.size for score in _quartiles(class_scores)
    ]
    low, high = min(middle), max(middle)
    fence = FENCE * (high - low) or np.inf
    usual = scores[(scores >= low - fence) & (scores <= high + fence)]
    return float(usual.min()), float(usual.max())


def _quartiles(scores: np.ndarray) -> tuple[float, float, float]:
    """Return the lower and upper quartile with large ties thinned out, and the median of all."""
    values, counts = np.unique(scores, return_counts=True)
    thinned = values.repeat(counts.clip(max=math.ceil(LARGEST_TIE * len(scores))))
    quarter = len(thinned) // 4
    return thinned[quarter], thinned[-1 - quarter], values.repeat(counts)[len(scores) // 2]


def is_usual(scores: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Return the mask of the scores that are no outliers."""
    low, high = usual_range(scores, same)
    return (scores >= low) & (scores <= high)


def drawn_in(scores: np.ndarray, low: float, high: float) -> np.ndarray:
    """Squash the scores beyond `low` and `high` to just outside those, keeping their order."""
    inside, reach = scores.clip(low, high), REACH * (high - low)
    beyond = scores.clip(-_LARGEST, _LARGEST) - inside
    return inside + reach * beyond / (reach + np.abs(beyond))

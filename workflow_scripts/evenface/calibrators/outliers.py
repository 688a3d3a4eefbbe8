"""Keeps a few scores that lie far from all others from setting a calibrator's scale."""

import numpy as np

FENCE = 3
"""A score is an outlier when it lies this many spans of the classes' quartiles beyond them."""
REACH = 0.05
"""The share of a scale by which `drawn_in` lets a score exceed it."""
_LARGEST = 1e150


def usual_range(scores: np.ndarray, same: np.ndarray | None = None) -> tuple[float, float]:
    """Return the lowest and the highest score that is no outlier, by Tukey's fences.

    The quartiles are each class's, as genuine pairs may be rare and far from the impostors. They
    are those of the distinct values, so that a vendor's code counts once however often it occurs.
    """
    classes = [scores] if same is None else [scores[same], scores[~same]]
    distinct = [np.unique(own) for own in classes if own.size]
    low = min(values[len(values) // 4] for values in distinct)
    high = max(values[-1 - len(values) // 4] for values in distinct)
    room = FENCE * (high - low) or np.inf
    usual = scores[(scores >= low - room) & (scores <= high + room)]
    return float(usual.min()), float(usual.max())


def is_usual(scores: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Return the mask of the scores that are no outliers."""
    low, high = usual_range(scores, same)
    return (scores >= low) & (scores <= high)


def drawn_in(scores: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return the scores in their order: unchanged from `low` to `high`, and near there beyond."""
    inside, reach = scores.clip(low, high), REACH * (high - low)
    beyond = scores.clip(-_LARGEST, _LARGEST) - inside
    return inside + reach * beyond / (reach + np.abs(beyond))

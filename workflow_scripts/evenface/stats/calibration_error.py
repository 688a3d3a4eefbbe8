"""How far predicted probabilities are from what happened. Each figure is NaN without pairs."""

import numpy as np
from numpy.typing import ArrayLike

from evenface.stats.rates import Weights

BINS = 15


def pair_losses(logits: ArrayLike, same: ArrayLike) -> np.ndarray:
    """Return each pair's log loss in nats. It stays exact where a probability rounds to 1."""
    values = np.asarray(logits, dtype=np.float64)
    return np.logaddexp(0, np.where(np.asarray(same, dtype=bool), -values, values))


def log_loss(logits: ArrayLike, same: ArrayLike, weights: Weights = None) -> float:
    """Return the mean log loss in nats."""
    losses = pair_losses(logits, same)
    return float(np.average(losses, weights=weights)) if losses.size else np.nan


def cllr(log_likelihood_ratios: ArrayLike, same: ArrayLike, weights: Weights = None) -> float:
    """Return the mean of the two classes' log losses, in bits."""
    ratios, genuine = np.asarray(log_likelihood_ratios), np.asarray(same, dtype=bool)
    if genuine.all() or not genuine.any() or np.isnan(ratios).any():
        return np.nan
    losses = [
        log_loss(ratios[rows], genuine[rows], None if weights is None else weights[rows])
        for rows in (genuine, ~genuine)
    ]
    return float(sum(losses) / (2 * np.log(2)))


def brier(probability: ArrayLike, same: ArrayLike, weights: Weights = None) -> float:
    """Return the mean squared error of the probabilities."""
    errors = np.asarray(probability, dtype=np.float64) - np.asarray(same)
    return float(np.average(errors**2, weights=weights)) if errors.size else np.nan


def equal_count_bins(
    probability: ArrayLike, same: ArrayLike, bins: int = BINS, weights: Weights = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each bin's sum of probabilities, genuine pairs and pairs, in rising order.

    Pairs of equal probability stay together, in the bin of their middle rank, so the order of
    the rows does not matter. Empty bins are left out.
    """
    if bins < 1:
        raise ValueError(f"There must be at least one bin, not {bins}.")
    predicted, genuine, pairs = _runs(probability, same, weights)
    index = (2 * pairs.cumsum() - pairs) * bins // max(2 * pairs.sum(), 1)
    starts = np.flatnonzero(np.diff(index, prepend=-1))
    return (
        np.add.reduceat(predicted, starts),
        np.add.reduceat(genuine, starts),
        np.add.reduceat(pairs, starts),
    )


def ece(
    probability: ArrayLike, same: ArrayLike, bins: int = BINS, weights: Weights = None
) -> float:
    """Return the expected calibration error over equal-count bins."""
    predicted, genuine, pairs = equal_count_bins(probability, same, bins, weights)
    return float(np.abs(predicted - genuine).sum() / pairs.sum()) if pairs.size else np.nan


def ks(probability: ArrayLike, same: ArrayLike, weights: Weights = None) -> float:
    """Return the largest gap between the cumulative sums of labels and probabilities, over n."""
    predicted, genuine, pairs = _runs(probability, same, weights)
    if not pairs.size:
        return np.nan
    return float(np.abs(np.cumsum(predicted - genuine)).max() / pairs.sum())


def _runs(
    probability: ArrayLike, same: ArrayLike, weights: Weights
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sum of probabilities, genuine pairs and pairs at each distinct probability."""
    values, run = np.unique(np.asarray(probability, dtype=np.float64), return_inverse=True)
    pairs, rows = np.bincount(run, weights), np.asarray(same, dtype=bool)
    genuine = np.bincount(run[rows], None if weights is None else weights[rows], values.size)
    return values * pairs, genuine, pairs

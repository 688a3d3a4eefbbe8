"""Error rates and the choice of thresholds.

A pair matches when its score is strictly above the threshold. A figure that has no pairs to
stand on is NaN.
"""

import numpy as np
from numpy.typing import ArrayLike


def share(part: ArrayLike, whole: ArrayLike) -> np.ndarray:
    """Return `part / whole`, and NaN where `whole` is zero."""
    return np.asarray(part) / np.where(np.asarray(whole) == 0, np.nan, whole)


def allowed_false_matches(impostors: ArrayLike, fmr: float) -> np.ndarray:
    """Return floor(fmr * impostors), even where the product rounds badly, as 0.29 * 100 does."""
    count = np.floor(fmr * np.asarray(impostors))
    count = count + (share(count + 1, impostors) <= fmr) - (share(count, impostors) > fmr)
    return count.astype(np.int64)


def impostors_needed(fmr: float, false_matches: int = 1) -> int:
    """Return the fewest impostor pairs among which `fmr` allows this many false matches."""
    count = int(false_matches / fmr)
    return count if false_matches / count <= fmr else count + 1


def threshold_at_fmr(impostor_scores: ArrayLike, fmr: float) -> float:
    """Return the lowest threshold whose FMR does not exceed `fmr`.

    Among n scores that is the (floor(fmr n) + 1)-th highest.
    """
    if not 0 <= fmr <= 1:
        raise ValueError(f"An FMR is a fraction between 0 and 1, not {fmr}.")
    scores = np.asarray(impostor_scores, dtype=np.float64)
    if not scores.size:
        return np.nan
    return threshold_allowing(scores, int(allowed_false_matches(scores.size, fmr)))


def threshold_allowing(
    scores: np.ndarray, allowed: float, weights: np.ndarray | None = None
) -> float:
    """Return the lowest threshold with at most `allowed` scores, or that much weight, above it."""
    if weights is None:
        position = scores.size - 1 - int(allowed)
        return float(np.partition(scores, position)[position]) if position >= 0 else -np.inf
    falling = np.argsort(scores)[::-1]
    position = int(weights[falling].cumsum().searchsorted(allowed, "right"))
    return float(scores[falling[position]]) if position < scores.size else -np.inf


def fmr(impostor_scores: ArrayLike, threshold: float) -> float:
    """Return the share of impostor pairs that match."""
    scores = np.asarray(impostor_scores, dtype=np.float64)
    if not scores.size or np.isnan(threshold):
        return np.nan
    return float(np.count_nonzero(scores > threshold) / scores.size)


def fnmr(genuine_scores: ArrayLike, threshold: float) -> float:
    """Return the share of genuine pairs that do not match."""
    scores = np.asarray(genuine_scores, dtype=np.float64)
    if not scores.size or np.isnan(threshold):
        return np.nan
    return float(np.count_nonzero(scores <= threshold) / scores.size)


def by_class(scores: ArrayLike, same: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the impostor scores and the genuine scores, each in rising order."""
    values, genuine = np.asarray(scores, dtype=np.float64), np.asarray(same, dtype=bool)
    return np.sort(values[~genuine]), np.sort(values[genuine])


def share_below(ordered: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the share of the rising `ordered` that lies below each score. Ties count half."""
    twice = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")
    return twice / (2 * ordered.size)


def auroc(scores: ArrayLike, same: ArrayLike) -> float:
    """Return the chance that a genuine pair outscores an impostor pair. Ties count half."""
    impostor, genuine = by_class(scores, same)
    if not impostor.size or not genuine.size:
        return np.nan
    return float(share_below(impostor, genuine).mean())


def error_counts(
    impostor: np.ndarray, genuine: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return every distinct threshold, from -inf up, and its false matches and non-matches.

    Both arguments are in rising order, as `by_class` gives them.
    """
    thresholds = np.unique(np.concatenate([[-np.inf], impostor, genuine]))
    false_matches = impostor.size - impostor.searchsorted(thresholds, "right")
    return thresholds, false_matches, genuine.searchsorted(thresholds, "right")


def eer(scores: ArrayLike, same: ArrayLike) -> float:
    """Return the rate at which FMR equals FNMR, with straight lines between thresholds."""
    impostor, genuine = by_class(scores, same)
    if not impostor.size or not genuine.size:
        return np.nan
    _, false_matches, false_non_matches = error_counts(impostor, genuine)
    rising, falling = false_non_matches / genuine.size, false_matches / impostor.size
    return float(np.interp(0, rising - falling, rising))


def most_accurate_threshold(scores: ArrayLike, same: ArrayLike) -> float:
    """Return the threshold with the fewest errors, halfway between two neighbouring scores.

    Among equals it is the highest, which makes the fewest false matches.
    """
    impostor, genuine = by_class(scores, same)
    if not impostor.size or not genuine.size:
        return np.nan
    thresholds, false_matches, false_non_matches = error_counts(impostor, genuine)
    errors = false_matches + false_non_matches
    best = np.flatnonzero(errors == errors.min())[-1]
    if best == thresholds.size - 1:
        return np.inf
    below, above = thresholds[best : best + 2]
    middle = (below + above) / 2
    # Between adjacent floats, the middle may round up to the score that has to match.
    return float(middle if middle < above else below)

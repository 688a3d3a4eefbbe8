"""Error rates and the choice of thresholds.

A pair matches when its score is strictly above the threshold. A figure that has no pairs to
stand on is NaN. Any `weights` have a value for each score.
"""

import numpy as np
from numpy.typing import ArrayLike

Weights = np.ndarray | None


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


def threshold_at_fmr(impostor_scores: ArrayLike, fmr: float, weights: Weights = None) -> float:
    """Return the lowest threshold whose FMR does not exceed `fmr`.

    Among n scores that is the (floor(fmr n) + 1)-th highest.
    """
    if not 0 <= fmr <= 1:
        raise ValueError(f"An FMR is a fraction between 0 and 1, not {fmr}.")
    scores = np.asarray(impostor_scores, dtype=np.float64)
    if not scores.size:
        return np.nan
    if weights is not None:
        return threshold_allowing(scores, fmr * weights.sum() * (1 + 1e-12), weights)
    return threshold_allowing(scores, int(allowed_false_matches(scores.size, fmr)))


def threshold_allowing(scores: np.ndarray, allowed: float, weights: Weights = None) -> float:
    """Return the lowest threshold with at most `allowed` scores, or that much weight, above it."""
    if weights is None:
        position = scores.size - 1 - int(allowed)
        return float(np.partition(scores, position)[position]) if position >= 0 else -np.inf
    falling = np.argsort(scores)[::-1]
    position = int(weights[falling].cumsum().searchsorted(allowed, "right"))
    return float(scores[falling[position]]) if position < scores.size else -np.inf


def fmr(impostor_scores: ArrayLike, threshold: float, weights: Weights = None) -> float:
    """Return the share of impostor pairs that match."""
    scores = np.asarray(impostor_scores, dtype=np.float64)
    if not scores.size or np.isnan(threshold):
        return np.nan
    return float(np.average(scores > threshold, weights=weights))


def fnmr(genuine_scores: ArrayLike, threshold: float, weights: Weights = None) -> float:
    """Return the share of genuine pairs that do not match."""
    scores = np.asarray(genuine_scores, dtype=np.float64)
    if not scores.size or np.isnan(threshold):
        return np.nan
    return float(np.average(scores <= threshold, weights=weights))


def rising(scores: np.ndarray) -> np.ndarray:
    """Return the scores sorted. Whoever measures them many times can sort them once, beforehand."""
    return scores if (scores[1:] >= scores[:-1]).all() else np.sort(scores)


def by_class(scores: ArrayLike, same: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the impostor scores and the genuine scores, each in rising order."""
    values, genuine = np.asarray(scores, dtype=np.float64), np.asarray(same, dtype=bool)
    return rising(values.compress(~genuine)), rising(values.compress(genuine))


def weights_by_class(
    scores: ArrayLike, same: ArrayLike, weights: Weights
) -> tuple[Weights, Weights]:
    """Return the weights of the impostor and the genuine scores, in the order of `by_class`."""
    if weights is None:
        return None, None
    order = np.argsort(scores)
    genuine = np.asarray(same, dtype=bool)[order]
    return weights[order[~genuine]], weights[order[genuine]]


def _sum_of_first(counts: np.ndarray, weights: Weights) -> np.ndarray:
    return counts if weights is None else np.r_[0, weights.cumsum()][counts]


def share_below(ordered: np.ndarray, scores: np.ndarray, weights: Weights = None) -> np.ndarray:
    """Return the share of the rising `ordered` that lies below each score. Ties count half."""
    below = ordered.searchsorted(scores, "left")
    up_to, tied = below.copy(), np.append(ordered, np.nan)[below] == scores
    up_to[tied] = ordered.searchsorted(scores[tied], "right")
    both = _sum_of_first(below, weights) + _sum_of_first(up_to, weights)
    return both / (2 * _sum_of_first(np.array(ordered.size), weights))


def auroc(scores: ArrayLike, same: ArrayLike, weights: Weights = None) -> float:
    """Return the chance that a genuine pair outscores an impostor pair. Ties count half."""
    impostor, genuine = by_class(scores, same)
    if not impostor.size or not genuine.size:
        return np.nan
    of_impostor, of_genuine = weights_by_class(scores, same, weights)
    return float(np.average(share_below(impostor, genuine, of_impostor), weights=of_genuine))


def error_counts(
    impostor: np.ndarray, genuine: np.ndarray, weights: tuple[Weights, Weights] = (None, None)
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return every distinct threshold, from -inf up, and its false matches and non-matches.

    The arguments are as `by_class` and `weights_by_class` give them.
    """
    scores = np.concatenate([[-np.inf], impostor, genuine])
    order = np.argsort(scores, kind="stable")  # which only has to merge the two
    scores = scores[order]
    last = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))
    of_genuine = np.cumsum(order > impostor.size)[last]
    rejected = _sum_of_first(last - of_genuine, weights[0])
    return scores[last], rejected[-1] - rejected, _sum_of_first(of_genuine, weights[1])


def eer(scores: ArrayLike, same: ArrayLike, weights: Weights = None) -> float:
    """Return the rate at which FMR equals FNMR, with straight lines between thresholds."""
    impostor, genuine = by_class(scores, same)
    if not impostor.size or not genuine.size:
        return np.nan
    _, false_matches, false_non_matches = error_counts(
        impostor, genuine, weights_by_class(scores, same, weights)
    )
    fnmrs, fmrs = false_non_matches / false_non_matches[-1], false_matches / false_matches[0]
    return float(np.interp(0, fnmrs - fmrs, fnmrs))


def most_accurate_threshold(scores: ArrayLike, same: ArrayLike, weights: Weights = None) -> float:
    """Return the threshold with the fewest errors, halfway between two neighbouring scores.

    Among equals it is the highest, which makes the fewest false matches.
    """
    impostor, genuine = by_class(scores, same)
    if not impostor.size or not genuine.size:
        return np.nan
    thresholds, false_matches, false_non_matches = error_counts(
        impostor, genuine, weights_by_class(scores, same, weights)
    )
    errors = false_matches + false_non_matches
    best = np.flatnonzero(errors == errors.min())[-1]
    if best == thresholds.size - 1:
        return np.inf
    below, above = thresholds[best : best + 2]
    middle = (below + above) / 2
    # Between adjacent floats, the middle may round up to the score that has to match.
    return float(middle if middle < above else below)

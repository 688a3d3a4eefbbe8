"""What a calibrator says about each pair, with nothing chosen on that pair's own fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenface.core.rates import most_accurate_threshold, threshold_at_fmr
from evenface.evaluation.pairs import ScoredPairs


@dataclass(frozen=True)
class HeldOut:
    """One value a pair. An error is 1 or 0, or NaN if the other folds could give no threshold."""

    score: np.ndarray
    """The logit, or the raw score."""
    log_likelihood_ratio: np.ndarray | None
    """The logit less the log odds of the other folds' pairs. None for a raw score."""
    errors: np.ndarray
    """At the threshold that is most accurate on the other folds."""
    deployed_errors: dict[float, np.ndarray]
    """At the threshold that meets each target FMR on the other folds."""


def hold_out(pairs: ScoredPairs, logits: np.ndarray | None, targets: Sequence[float]) -> HeldOut:
    """Choose thresholds on the other folds and apply them to each fold.

    Row k of `logits` comes from the fit without fold k. With None, the raw score is used.
    """
    size = pairs.same.size
    score, prior = np.empty(size), np.empty(size)
    thresholds = np.empty((1 + len(targets), pairs.folds))
    for fold in np.unique(pairs.fold):
        row = pairs.score if logits is None else logits[fold]
        inside = pairs.fold == fold
        others, same = row[~inside], pairs.same[~inside]
        impostor = others[~same]
        score[inside] = row[inside]
        prior[inside] = np.log(same.sum() / impostor.size) if 0 < same.sum() < same.size else np.nan
        thresholds[0, fold] = most_accurate_threshold(others, same)
        thresholds[1:, fold] = [threshold_at_fmr(impostor, target) for target in targets]
    errors, *deployed = errors_at(score, pairs.same, thresholds[:, pairs.fold])
    return HeldOut(
        score=score,
        log_likelihood_ratio=None if logits is None else score - prior,
        errors=errors,
        deployed_errors=dict(zip(targets, deployed, strict=True)),
    )


def errors_at(score: np.ndarray, same: np.ndarray, threshold: np.ndarray | float) -> np.ndarray:
    """Return 1 for a false match or false non-match, 0 otherwise, and NaN without a threshold."""
    return np.where(np.isnan(threshold), np.nan, (score > threshold) != same)

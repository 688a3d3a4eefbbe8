"""Fairness measures: how much an error rate or an AUROC differs between groups.

Each takes an array with one value for each group. A group whose value is NaN has no pairs of that
class, and is left out. A comparison of fewer than two groups is NaN.
"""

from collections.abc import Callable, Sequence

import numpy as np

from evenface.stats.rates import Weights, rising, share

SMALLEST_IMPROVEMENT = 1e-12
"""An AUROC that rises by less than this has only been rounded differently."""


def defined(values: np.ndarray) -> np.ndarray:
    """Return the values that are not NaN."""
    return values[~np.isnan(values)]


def highest(rates: np.ndarray) -> float:
    """Return the highest rate. One group is enough."""
    rates = defined(rates)
    return float(rates.max()) if rates.size else np.nan


def _over(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.where(whole > 0, share(part, whole), np.inf)


def _geomean(rates: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.exp(np.log(rates).mean(axis=-1))


def _vary_geomean(rates: np.ndarray) -> np.ndarray:
    logs = np.log10(np.where(rates > 0, rates, 1))
    spread = np.abs(logs - logs.mean(axis=-1, keepdims=True)).mean(axis=-1)
    return np.where(rates.all(axis=-1), spread, np.inf)


def _gini(rates: np.ndarray) -> np.ndarray:
    size, below = rates.shape[-1], np.arange(1, rates.shape[-1])
    # The step between two neighbours is part of each difference between a lower and a higher rate.
    differences = np.diff(np.sort(rates)) @ (below * (size - below))
    return np.nan_to_num(share(differences, (size - 1) * rates.sum(axis=-1)))


SPREADS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "max_minus_min": lambda rates: np.ptp(rates, axis=-1),
    "max_over_min": lambda rates: _over(rates.max(axis=-1), rates.min(axis=-1)),
    "max_over_mean": lambda rates: _over(rates.max(axis=-1), rates.mean(axis=-1)),
    "max_over_geomean": lambda rates: _over(rates.max(axis=-1), _geomean(rates)),
    "vary_geomean": _vary_geomean,
    "gini": _gini,
}
"""The measures of NIST's demographic tables, along the last axis. A ratio to zero is infinite."""


def spread(measure: str, rates: np.ndarray) -> float:
    """Return one of `SPREADS`, or NaN if it divides by zero."""
    rates = defined(rates)
    value = SPREADS[measure](rates) if rates.size > 1 else np.nan
    return float(value) if np.isfinite(value) else np.nan


def gap(rates: np.ndarray) -> float:
    """Return the highest rate minus the lowest."""
    return spread("max_minus_min", rates)


def ratio(rates: np.ndarray) -> float:
    """Return the highest rate over the lowest, or NaN if that is zero."""
    return spread("max_over_min", rates)


def max_over_geomean(rates: np.ndarray) -> float:
    """Return the highest rate over the geometric mean, or NaN if that is zero."""
    return spread("max_over_geomean", rates)


def gini(rates: np.ndarray) -> float:
    """Return the Gini coefficient times n / (n - 1): 0 for equal rates, 1 if one group has all."""
    return spread("gini", rates)


def fdr(fmrs: np.ndarray, fnmrs: np.ndarray) -> float:
    """Return the fairness discrepancy rate, with equal weights. 1 is fairest."""
    return 1 - (gap(fmrs) + gap(fnmrs)) / 2


def garbe(fmrs: np.ndarray, fnmrs: np.ndarray) -> float:
    """Return the Gini aggregation rate for biometric equitability. 0 is fairest."""
    return (gini(fmrs) + gini(fnmrs)) / 2


def auc_fpr(
    impostor: np.ndarray, genuine_by_group: Sequence[np.ndarray], weights: Weights = None
) -> float:
    """Return the mean, over impostor scores as thresholds, of the highest group FNMR.

    Ties count half, so that with one group this is 1 - AUROC. `weights` are the impostors'.
    """
    thresholds = rising(impostor)
    weights = None if weights is None else weights[np.argsort(impostor)]
    groups = [rising(genuine) for genuine in genuine_by_group if genuine.size]
    if not (groups and thresholds.size):
        return np.nan
    highest = np.zeros(thresholds.size)
    for genuine in groups:
        # The FNMR rises by half a pair on reaching each genuine score, and again on passing it.
        reached = thresholds.searchsorted(genuine, "left")
        passed = thresholds.searchsorted(genuine, "right")
        steps = np.sort(np.concatenate([reached, passed]), kind="stable")
        lengths = np.diff(steps, prepend=0, append=thresholds.size)
        fnmr = np.repeat(np.arange(steps.size + 1) / steps.size, lengths)
        np.maximum(highest, fnmr, out=highest)
    return float(np.average(highest, weights=weights))


def auc_fnr(
    genuine: np.ndarray, impostor_by_group: Sequence[np.ndarray], weights: Weights = None
) -> float:
    """Return the mean, over genuine scores as thresholds, of the highest group FMR."""
    mirrored = [-impostor[::-1] for impostor in impostor_by_group]
    return auc_fpr(-genuine[::-1], mirrored, None if weights is None else weights[::-1])


def levelling_down(baseline_aurocs: np.ndarray, aurocs: np.ndarray) -> tuple[float, float]:
    """Return how many groups improve in a row, from the baseline's worst up, and how many in all.

    Among groups that tie under the baseline, those that do not improve come first.
    """
    known = ~np.isnan(baseline_aurocs + aurocs)
    if not known.any():
        return np.nan, np.nan
    improved = (aurocs - baseline_aurocs)[known] > SMALLEST_IMPROVEMENT
    worst_first = np.lexsort((improved, baseline_aurocs[known]))
    return float(improved[worst_first].cumprod().sum()), float(improved.sum())

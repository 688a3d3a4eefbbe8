"""Comparisons between groups.

Each takes one figure a group. A group whose figure is NaN has no pairs of that class and takes
no part. A comparison of fewer than two groups is NaN.
"""

from collections.abc import Sequence

import numpy as np

from evenface.core.rates import share_below

SMALLEST_IMPROVEMENT = 1e-12
"""An AUROC that rises by less than this has only been rounded differently."""


def defined(values: np.ndarray) -> np.ndarray:
    """Return the values that are not NaN."""
    return values[~np.isnan(values)]


def highest(rates: np.ndarray) -> float:
    """Return the highest rate. One group is enough."""
    rates = defined(rates)
    return float(rates.max()) if rates.size else np.nan


def gap(rates: np.ndarray) -> float:
    """Return the highest rate minus the lowest."""
    rates = defined(rates)
    return float(np.ptp(rates)) if rates.size > 1 else np.nan


def ratio(rates: np.ndarray) -> float:
    """Return the highest rate over the lowest, or NaN if that is zero."""
    rates = defined(rates)
    return float(rates.max() / rates.min()) if rates.size > 1 and rates.all() else np.nan


def max_over_geomean(rates: np.ndarray) -> float:
    """Return the highest rate over the geometric mean, or NaN if that is zero."""
    rates = defined(rates)
    if rates.size < 2 or not rates.all():
        return np.nan
    return float(rates.max() / np.exp(np.log(rates).mean()))


def gini(rates: np.ndarray) -> float:
    """Return the Gini coefficient times n / (n - 1): 0 for equal rates, 1 if one group has all."""
    rates = defined(rates)
    if rates.size < 2:
        return np.nan
    spread = np.abs(rates[:, None] - rates).sum()
    return float(spread / (2 * (rates.size - 1) * rates.sum())) if spread else 0.0


def fdr(fmrs: np.ndarray, fnmrs: np.ndarray) -> float:
    """Return the fairness discrepancy rate, with equal weights. 1 is fairest."""
    return 1 - (gap(fmrs) + gap(fnmrs)) / 2


def garbe(fmrs: np.ndarray, fnmrs: np.ndarray) -> float:
    """Return the Gini aggregation rate for biometric equitability. 0 is fairest."""
    return (gini(fmrs) + gini(fnmrs)) / 2


def auc_fpr(impostor: np.ndarray, genuine_by_group: Sequence[np.ndarray]) -> float:
    """Return the mean, over impostor scores as thresholds, of the highest group FNMR.

    Ties count half, so that with one group this is 1 - AUROC.
    """
    thresholds = np.sort(impostor)
    curves = [share_below(np.sort(own), thresholds) for own in genuine_by_group if own.size]
    return float(np.max(curves, axis=0).mean()) if curves and thresholds.size else np.nan


def auc_fnr(genuine: np.ndarray, impostor_by_group: Sequence[np.ndarray]) -> float:
    """Return the mean, over genuine scores as thresholds, of the highest group FMR."""
    return auc_fpr(-genuine, [-own for own in impostor_by_group])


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

"""The value of every metric, pooled and over folds."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from evenface.core import calibration_error, fairness, rates
from evenface.core.names import at, parts
from evenface.evaluation.held_out import HeldOut
from evenface.evaluation.pairs import ScoredPairs

Measures = dict[str, np.ndarray]
"""For each metric its values by group, or a single value if it is one of everyone alone."""

RATIOS = ("fmr_ratio", "fnmr_ratio", "fmr_max_geomean", "fnmr_max_geomean")


def measure(pairs: ScoredPairs, held: HeldOut, fold: int | None = None) -> Measures:
    """Measure one fold, or all pairs pooled."""
    members = pairs.members
    if fold is not None:
        members = [rows[pairs.fold[rows] == fold] for rows in members]
    impostor_rows = [rows[~pairs.same[rows]] for rows in members]
    genuine_rows = [rows[pairs.same[rows]] for rows in members]
    impostor = [held.score[rows] for rows in impostor_rows]
    genuine = [held.score[rows] for rows in genuine_rows]
    compared = np.flatnonzero(pairs.compared)

    def by_group(metric: Callable[..., float], values: np.ndarray) -> np.ndarray:
        return np.array([metric(values[rows], pairs.same[rows]) for rows in members])

    def means(values: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
        return np.array([_mean(values[rows]) for rows in groups])

    each = {
        "auroc": by_group(rates.auroc, held.score),
        "accuracy": means(1 - held.errors, members),
        "eer": by_group(rates.eer, held.score),
    }
    if held.log_likelihood_ratio is not None:
        probability = expit(held.score)
        each["log_loss"] = by_group(calibration_error.log_loss, held.score)
        each["brier"] = by_group(calibration_error.brier, probability)
        each["ece"] = by_group(calibration_error.ece, probability)
        each["ks"] = by_group(calibration_error.ks, probability)
        each["cllr"] = by_group(calibration_error.cllr, held.log_likelihood_ratio)

    aurocs = each["auroc"][compared]
    overall = {
        "auc_fpr": fairness.auc_fpr(impostor[0], [genuine[group] for group in compared]),
        "auc_fnr": fairness.auc_fnr(genuine[0], [impostor[group] for group in compared]),
        "min_auroc": -fairness.highest(-aurocs),
        "mean_auroc": _mean(fairness.defined(aurocs)),
    }
    for target, deployed in held.deployed_errors.items():
        threshold = rates.threshold_at_fmr(impostor[0], target)
        fmr = np.array([rates.fmr(scores, threshold) for scores in impostor])
        fnmr = np.array([rates.fnmr(scores, threshold) for scores in genuine])
        each[at("tpr", target)] = 1 - fnmr
        each[at("fmr", target)] = fmr
        each[at("fnmr", target)] = fnmr
        each[at("deployed_fmr", target)] = means(deployed, impostor_rows)
        each[at("deployed_fnmr", target)] = means(deployed, genuine_rows)
        overall[at("threshold", target)] = threshold
        for name, value in _disparities(fmr[compared], fnmr[compared]).items():
            overall[at(name, target)] = value
    return each | {name: np.array([value]) for name, value in overall.items()}


def over_folds(pairs: ScoredPairs, held: HeldOut) -> tuple[Measures, Measures]:
    """Return the mean and the standard deviation over the folds in which a metric is defined."""
    folds = [measure(pairs, held, fold) for fold in np.unique(pairs.fold)]
    mean, sd = {}, {}
    for name in folds[0]:
        values = np.array([fold[name] for fold in folds])
        known = ~np.isnan(values)
        if parts(name)[0] in RATIOS and not known.all():
            # The folds in which a group has no errors are those with the highest ratios.
            known[:] = False
        count = known.sum(axis=0)
        mean[name] = rates.share(values.sum(axis=0, where=known), count)
        squares = ((values - mean[name]) ** 2).sum(axis=0, where=known)
        sd[name] = np.sqrt(rates.share(squares, np.maximum(count - 1, 0)))

    # As in the paper's Table 1, these two summarise the groups' fold means.
    groups = np.flatnonzero(pairs.compared & ~np.isnan(mean["auroc"]))
    if groups.size:
        worst = groups[[mean["auroc"][groups].argmin()]]
        mean["min_auroc"], sd["min_auroc"] = mean["auroc"][worst], sd["auroc"][worst]
        mean["mean_auroc"] = mean["auroc"][groups].mean(keepdims=True)
    return mean, sd


def _disparities(fmr: np.ndarray, fnmr: np.ndarray) -> dict[str, float]:
    return {
        "fmr_gap": fairness.gap(fmr),
        "tpr_gap": fairness.gap(fnmr),
        "fmr_ratio": fairness.ratio(fmr),
        "fnmr_ratio": fairness.ratio(fnmr),
        "fmr_max_geomean": fairness.max_over_geomean(fmr),
        "fnmr_max_geomean": fairness.max_over_geomean(fnmr),
        "worst_fmr": fairness.highest(fmr),
        "fdr": fairness.fdr(fmr, fnmr),
        "garbe": fairness.garbe(fmr, fnmr),
    }


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else np.nan

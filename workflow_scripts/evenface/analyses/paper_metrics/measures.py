"""Every metric's value, pooled and over folds, with no threshold chosen on the fold it judges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from evenface.stats import calibration_error, fairness, rates
from evenface.stats.rates import most_accurate_threshold, threshold_at_fmr
from evenface.stats.support import enough, enough_errors, expected_fnmr
from evenface.study.scored_pairs import GENUINE, IMPOSTOR, ScoredPairs
from evenface.util.names import at, parts

Measures = dict[str, np.ndarray]
"""For each metric its values by group, or a single value if it is one of everyone alone."""

RATIOS = ("fmr_ratio", "fnmr_ratio", "fmr_max_geomean", "fnmr_max_geomean")


@dataclass(frozen=True)
class HeldOut:
    """One value a pair. An error is 1 or 0, or NaN if the other folds could give no threshold."""

    score: np.ndarray
    """The logit, or the raw score."""
    ranked: list[np.ndarray]
    """By group, the positions of its pairs by rising `score`."""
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
    order = pairs.by_score
    fold_in_order, same_in_order, raw = pairs.fold[order], pairs.same[order], pairs.score[order]
    weights_in_order = pairs.weights(order)
    for fold in np.unique(pairs.fold):
        row = pairs.score if logits is None else logits[fold]
        inside, outside = np.flatnonzero(pairs.fold == fold), fold_in_order != fold
        others, same = (raw if logits is None else row[order])[outside], same_in_order[outside]
        impostor, of_others, weights = others.compress(~same), None, None
        if weights_in_order is not None:
            of_others = weights_in_order[outside]
            weights = of_others[~same]
        score[inside] = row[inside]
        by_class = np.bincount(same, of_others, minlength=2)
        prior[inside] = np.log(by_class[GENUINE] / by_class[IMPOSTOR]) if by_class.all() else np.nan
        thresholds[0, fold] = most_accurate_threshold(others, same, of_others)
        thresholds[1:, fold] = [threshold_at_fmr(impostor, target, weights) for target in targets]
    errors, *deployed = errors_at(score, pairs.same, thresholds[:, pairs.fold])
    return HeldOut(
        score=score,
        ranked=pairs.ranked(score),
        log_likelihood_ratio=None if logits is None else score - prior,
        errors=errors,
        deployed_errors=dict(zip(targets, deployed, strict=True)),
    )


def errors_at(score: np.ndarray, same: np.ndarray, threshold: np.ndarray | float) -> np.ndarray:
    """Return 1 for a false match or false non-match, 0 otherwise, and NaN without a threshold."""
    return np.where(np.isnan(threshold), np.nan, (score > threshold) != same)


def measure(pairs: ScoredPairs, held: HeldOut, members: list[np.ndarray]) -> Measures:
    """Measure these pairs of each group: `held.ranked`, or its part in one fold."""
    impostor_rows = [rows[~pairs.same[rows]] for rows in members]
    genuine_rows = [rows[pairs.same[rows]] for rows in members]
    impostor = [held.score[rows] for rows in impostor_rows]
    genuine = [held.score[rows] for rows in genuine_rows]
    compared = np.flatnonzero(pairs.compared)
    of_impostor, of_genuine = (
        [*map(pairs.weights, rows)] for rows in (impostor_rows, genuine_rows)
    )

    def by_group(metric: Callable[..., float], values: np.ndarray) -> np.ndarray:
        return np.array(
            [
                metric(values[rows], pairs.same[rows], weights=pairs.weights(rows))
                for rows in members
            ]
        )

    def means(values: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
        return np.array([_mean(values[rows], pairs.weights(rows)) for rows in groups])

    each = {
        "auroc": by_group(rates.auroc, held.score),
        "accuracy": means(1 - held.errors, members),
        "eer": by_group(rates.eer, held.score),
    }
    if held.log_likelihood_ratio is not None:
        members = [np.sort(rows) for rows in members]  # these sums run in the list's order
        probability = expit(held.score)
        each["log_loss"] = by_group(calibration_error.log_loss, held.score)
        each["brier"] = by_group(calibration_error.brier, probability)
        each["ece"] = by_group(calibration_error.ece, probability)
        each["ks"] = by_group(calibration_error.ks, probability)
        each["cllr"] = by_group(calibration_error.cllr, held.log_likelihood_ratio)

    aurocs = each["auroc"][compared]
    overall = {
        "auc_fpr": fairness.auc_fpr(
            impostor[0], [genuine[group] for group in compared], of_impostor[0]
        ),
        "auc_fnr": fairness.auc_fnr(
            genuine[0], [impostor[group] for group in compared], of_genuine[0]
        ),
        "min_auroc": -fairness.highest(-aurocs),
        "mean_auroc": _mean(fairness.defined(aurocs)),
    }
    for target, deployed in held.deployed_errors.items():
        threshold = rates.threshold_at_fmr(impostor[0], target, of_impostor[0])
        fmr = np.array(
            [
                rates.fmr(scores, threshold, w)
                for scores, w in zip(impostor, of_impostor, strict=True)
            ]
        )
        fnmr = np.array(
            [
                rates.fnmr(scores, threshold, w)
                for scores, w in zip(genuine, of_genuine, strict=True)
            ]
        )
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
    ranked = [(rows, pairs.fold[rows]) for rows in held.ranked]
    folds = [
        measure(pairs, held, [rows.compress(fold_of == fold) for rows, fold_of in ranked])
        for fold in np.unique(pairs.fold)
    ]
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


def _mean(values: np.ndarray, weights: rates.Weights = None) -> float:
    return float(np.average(values, weights=weights)) if values.size else np.nan


def supported(
    pairs: ScoredPairs, values: Measures, targets: Sequence[float], folds: int = 1
) -> Measures:
    """Return a flag for each rate and gap. For a mean over `folds`, judge the average fold."""
    flags = {}
    for target in targets:
        for prefix, counts in (("deployed_", pairs.counts), ("", pairs.counts / folds)):
            threshold_holds = enough_errors(counts[IMPOSTOR, 0] * target)
            misses = at(f"{prefix}fnmr", target)
            for kind, name, expected in (
                (IMPOSTOR, at(f"{prefix}fmr", target), target),
                (GENUINE, misses, expected_fnmr(values[misses][0])),
            ):
                rate_holds = enough(values[name], counts[kind], pairs.people[kind], expected)
                flags[name] = threshold_holds & rate_holds
        flags[at("tpr", target)] = flags[at("fnmr", target)]

        fmr, fnmr = (
            flags[at(rate, target)][pairs.compared & (pairs.counts[kind] > 0)].all()
            for kind, rate in ((IMPOSTOR, "fmr"), (GENUINE, "fnmr"))
        )
        for holds, metrics in (
            (fmr, ("fmr_gap", "fmr_ratio", "fmr_max_geomean", "worst_fmr")),
            (fnmr, ("tpr_gap", "fnmr_ratio", "fnmr_max_geomean")),
            (fmr and fnmr, ("fdr", "garbe")),
        ):
            for metric in metrics:
                flags[at(metric, target)] = holds & ~np.isnan(values[at(metric, target)])
    return flags

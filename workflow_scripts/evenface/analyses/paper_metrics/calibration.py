"""The papers' measures of every calibrator on the listed pairs: ranking, rates and probability."""

import numpy as np
import pandas as pd
from scipy.special import expit

from evenface.analyses.paper_metrics import GROUP_FITS, CalibrationSettings
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.calibrators.catalogue import entry_of
from evenface.stats.calibration_error import ece, log_loss
from evenface.stats.direction import signed
from evenface.study.results import Tables
from evenface.study.scored_pairs import balanced_weights
from evenface.study.study import Study
from evenface.util.names import RAW, at

MEASURES = ["log_loss_pooled", "log_loss_group", "ece_pooled", "ece_group"]
COLUMNS = GROUP_FITS.without("calibrator")


def run(study: Study, settings: CalibrationSettings) -> Tables:
    """Return the metrics, each pair's held-out probability, and the fits on each group alone."""
    pairs, logits = study.listed, study.logits
    metrics = evaluate(
        pairs,
        logits,
        settings.target_fmr,
        resamples=settings.resamples,
        seed=settings.seed,
        not_ranked=[name for name in logits if entry_of(name).monotone_in_group],
    ).metrics
    thresholds = [at("threshold", target) for target in settings.target_fmr]
    raw = metrics["metric"].isin(thresholds) & (metrics["calibrator"] == RAW)
    metrics.loc[raw, "value"] = signed(metrics.loc[raw, "value"], study.higher_is_same)

    held = {name: study.held_out(logits[name]) for name in logits}
    compared = [
        compare_fits(pairs, held[name], study.held_out(group_logits)).assign(calibrator=name)
        for name, group_logits in study.group_logits.items()
    ]
    both = pd.concat(compared or [pd.DataFrame()]).reindex(columns=GROUP_FITS.names)
    as_given = pairs.assign(score=signed(pairs["score"], study.higher_is_same))
    return {"metrics": metrics, "predictions": _predictions(as_given, held), "group_fits": both}


def _predictions(pairs: pd.DataFrame, held: dict[str, np.ndarray]) -> pd.DataFrame:
    table = pairs[["pair", "fold", "group", "same", "score"]]
    rows = np.tile(np.arange(len(pairs)), len(held))
    table = table.iloc[rows]
    table.insert(1, "calibrator", pd.Series(list(held), dtype="str").repeat(len(pairs)).array)
    logits = np.concatenate([[], *held.values()])
    table = table.assign(logit=logits, probability=expit(logits))
    weight = balanced_weights(pairs)
    return table if weight is None else table.assign(weight=weight[rows])


def compare_fits(pairs: pd.DataFrame, pooled: np.ndarray, per_group: np.ndarray) -> pd.DataFrame:
    """Return each group's log loss and ECE under both fits, as means over the same folds.

    `pooled` and `per_group` hold each pair's held-out logit. The second is NaN where a group had
    no fit.
    """
    same, weights, measured = pairs["same"].to_numpy(), balanced_weights(pairs), []
    for (group, _), rows in pairs.groupby(["group", "fold"]).indices.items():
        if not np.isnan(per_group[rows]).any():
            both, own = (pooled[rows], per_group[rows]), None if weights is None else weights[rows]
            losses = [log_loss(logits, same[rows], weights=own) for logits in both]
            errors = [ece(expit(logits), same[rows], weights=own) for logits in both]
            measured.append((group, 1, *losses, *errors))
    by_group = pd.DataFrame(measured, columns=COLUMNS).groupby("group", as_index=False)
    return by_group.agg({"folds": "sum", **dict.fromkeys(MEASURES, "mean")})

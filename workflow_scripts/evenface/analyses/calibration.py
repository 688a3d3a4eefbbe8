"""The papers' measures of every calibrator on the listed pairs: ranking, rates and probability."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from evenface.analyses import Analysis
from evenface.calibrators.catalogue import entry_of
from evenface.core.direction import signed
from evenface.core.names import RAW, at
from evenface.core.results import Results, Tables
from evenface.core.study import Study
from evenface.evaluation.group_fits import COLUMNS, compare_fits
from evenface.evaluation.study import evaluate
from evenface.report.exhibits import Section

ANALYSIS = Analysis(
    rule="evaluate",
    reads=("calibrators",),
    outputs=("metrics.csv", "predictions.parquet", "work/group_fits.csv"),
    order=30,
)


@dataclass
class Settings:
    target_fmr: list[float]
    resamples: int
    seed: int


def run(study: Study, settings: Settings) -> Tables:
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
        compare_fits(pairs, held[name], study.held_out(own)).assign(calibrator=name)
        for name, own in study.group_logits.items()
    ]
    both = pd.concat(compared or [pd.DataFrame()]).reindex(columns=["calibrator", *COLUMNS])
    as_given = pairs.assign(score=signed(pairs["score"], study.higher_is_same))
    return {"metrics": metrics, "predictions": _predictions(as_given, held), "group_fits": both}


def sections(results: Results, figures: Path) -> list[Section]:
    """Return what calibration changes, whether probabilities are right, and further measures."""
    from evenface.report.study_sections import StudySections

    predictions = results.tables["predictions"]
    held = predictions.drop_duplicates("pair").set_index("pair")[["group", "same", "score"]]
    held = held.join(predictions.pivot(index="pair", columns="calibrator", values="logit"))
    score_name = "Cosine similarity" if results.cosine else "Score"
    return StudySections(results, figures, held, results.tables["group_fits"], score_name).build()


def _predictions(pairs: pd.DataFrame, held: dict[str, np.ndarray]) -> pd.DataFrame:
    table = pairs[["pair", "fold", "group", "same", "score"]]
    table = table.iloc[np.tile(np.arange(len(pairs)), len(held))]
    table.insert(1, "calibrator", pd.Series(list(held), dtype="str").repeat(len(pairs)).array)
    logits = np.concatenate([[], *held.values()])
    return table.assign(logit=logits, probability=expit(logits))

"""Each model against the first, on the same pairs and at equal FMR."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from evenface.analyses import Analysis
from evenface.core import intervals, paired
from evenface.core.names import RAW, at
from evenface.core.results import Tables
from evenface.core.study import Study
from evenface.evaluation.pairs import ScoredPairs
from evenface.evaluation.resampling import Resamples
from evenface.evaluation.uncertainty import auroc_estimate
from evenface.report.exhibits import Section

ANALYSIS = Analysis(
    rule="compare_models", scope="dataset", reads=("photos",), outputs=("comparison.csv",)
)
COLUMNS = [
    *("model", "baseline", "group", "metric", "value", "baseline_value"),
    *("difference", "ci_low", "ci_high", "supported", "pairs"),
]
COMPARED = ("auroc", "tpr", "fmr", "worst_fmr")
"""The measures of `metrics.csv` that are compared. TPR is given as FNMR."""


@dataclass
class Settings:
    target_fmr: list[float]
    resamples: int
    seed: int


def run(studies: Mapping[str, Study], settings: Settings) -> Tables:
    """Compare error rates on all the pairs that the raw score is judged on."""
    listed = {model: study.listed for model, study in studies.items()}
    rates = {name: paired.at_equal_fmr(own.counter(RAW).count()) for name, own in studies.items()}
    table = compare_models(listed, settings.target_fmr, settings.resamples, settings.seed, rates)
    return {"comparison": table}


def sections(dataset: str, tables: Tables) -> list[Section]:
    """Return the table of differences."""
    from evenface.report.audit_tables import model_comparison

    return [Section("", [model_comparison(dataset, tables["comparison"])])]


def compare_models(
    scored: Mapping[str, pd.DataFrame],
    targets: Sequence[float],
    resamples: int,
    seed: int,
    rates: Mapping[str, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """Return paired differences in AUROC, FNMR, FMR and the worst group's FMR, of the raw scores.

    Each table is as `evaluate` takes it, with a column `pair` that names the pair. AUROC is that of
    the pairs that all of them have. So are the error rates, unless each model's `rates` are given,
    from `paired.at_equal_fmr`.
    """
    shared = reduce(np.intersect1d, (table["pair"] for table in scored.values()))
    tables = {model: table.set_index("pair").loc[shared] for model, table in scored.items()}
    scores = {model: table["score"].to_numpy() for model, table in tables.items()}
    baseline, *others = scored
    pairs = ScoredPairs(tables[baseline].reset_index())
    rates = rates or {
        m: paired.at_equal_fmr(pairs.count(own, targets)) for m, own in scores.items()
    }
    weights = Resamples(pairs, resamples, seed)
    before, parts = auroc_estimate(weights, scores[baseline]), []
    for model in others:
        after = auroc_estimate(weights, scores[model])
        low, high = intervals.difference_interval(after, before)
        ranking = {"group": pairs.groups, "metric": "auroc", "pairs": len(shared)}
        ranking |= {"value": after.value, "baseline_value": before.value}
        ranking |= {"difference": after.value - before.value, "ci_low": low, "ci_high": high}
        errors = paired.differences(rates[model], rates[baseline]).query("rate != 'fmr_gap'")
        errors["metric"] = list(map(at, errors["rate"], errors["target_fmr"]))
        parts.append(pd.concat([pd.DataFrame(ranking), errors]).assign(model=model))
    return pd.concat(parts, ignore_index=True).assign(baseline=baseline)[COLUMNS]

"""Each model or system against the first, on the same pairs: at equal FMR, and as deployed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from evenface.analyses import Analysis
from evenface.core import intervals, paired
from evenface.core.changes import Comparison
from evenface.core.names import at
from evenface.core.results import Tables
from evenface.core.shared_pairs import MATCHING_COLUMNS, as_they_are, shared
from evenface.core.study import Study
from evenface.evaluation.pairs import ScoredPairs
from evenface.evaluation.resampling import Resamples
from evenface.evaluation.uncertainty import auroc_estimate
from evenface.report.exhibits import Section
from evenface.verdict import changes as verdict

ANALYSIS = Analysis(
    rule="compare_models",
    scope="dataset",
    reads=("photos", "all_listed"),
    outputs=("comparison.csv", "changes.csv", "matching.csv"),
    limits={"no_group_worse": {"type": "boolean"}},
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
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)


def run(studies: Mapping[str, Study], settings: Settings) -> Tables:
    """Compare error rates on all the pairs that the raw score is judged on, and that both have."""
    baseline, *others = studies
    tables: dict[str, list[pd.DataFrame]] = {"comparison": [], "changes": [], "matching": []}
    for model in others:
        names = baseline, model
        if settings.systems:
            before, after, matching = shared(*_as_deployed(names, studies, settings.systems))
        else:
            before, after = (as_they_are(studies[name]) for name in names)
            matching = pd.DataFrame(columns=MATCHING_COLUMNS)
        counted = Comparison(before, after)
        rates = dict(
            zip(names, map(paired.at_equal_fmr, (counted.before, counted.after)), strict=True)
        )
        listed = {baseline: before.listed, model: after.listed}
        tables["comparison"].append(
            compare_models(listed, settings.target_fmr, settings.resamples, settings.seed, rates)
        )
        for name, table in ("changes", counted.table(len(others))), ("matching", matching):
            named = table.assign(model=model, baseline=baseline)
            tables[name].append(named[["model", "baseline", *table]])
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}


def _as_deployed(
    names: Sequence[str], studies: Mapping[str, Study], systems: Mapping[str, Mapping[str, Any]]
) -> Iterator[Study]:
    """Yield each study with the first's way to count, and its own thresholds if both have some."""
    in_use = all(systems[name]["thresholds"] for name in names)
    for name in names:
        own = systems[name]
        rule = {"thresholds": own["thresholds"] * in_use, "match_rule": own["match_rule"]}
        counting = replace(studies[names[0]].counting, **rule)
        yield replace(
            studies[name], counting=counting, higher_is_same=own.get("higher_is_same", True)
        )


def sections(dataset: str, tables: Tables) -> list[Section]:
    """Return the tables of differences. Among models, the shortest one stands for the rest."""
    from evenface.report import change_tables
    from evenface.report.audit_tables import model_comparison

    overview, matching = model_comparison(dataset, tables["comparison"]), tables["matching"]
    changes = change_tables.changes(dataset, tables["changes"], folded=matching.empty)
    if matching.empty:
        return [Section("", [overview, *changes])]
    exhibits = [*changes, change_tables.matching(dataset, matching), replace(overview, folded=True)]
    return [Section(f"System against system: {dataset}", [*exhibits])]


def findings(dataset: str, tables: Tables) -> list[dict[str, Any]]:
    """Return every rate that changed between two systems, and what only one of them scored."""
    if (matching := tables["matching"]).empty:
        return []
    return [*verdict.point_findings(tables["changes"]), *verdict.matching_findings(matching)]


def checks(dataset: str, tables: Tables, gate: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Fail a system or a model that makes any group clearly worse off than the first does."""
    if not gate["no_group_worse"]:
        return []
    return [*verdict.no_group_worse(dataset, tables["changes"], tables["matching"])]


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
    common = reduce(np.intersect1d, (table["pair"] for table in scored.values()))
    tables = {model: table.set_index("pair").loc[common] for model, table in scored.items()}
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
        ranking = {"group": pairs.groups, "metric": "auroc", "pairs": len(common)}
        ranking |= {"value": after.value, "baseline_value": before.value}
        ranking |= {"difference": after.value - before.value, "ci_low": low, "ci_high": high}
        errors = paired.differences(rates[model], rates[baseline]).query("rate != 'fmr_gap'")
        errors["metric"] = list(map(at, errors["rate"], errors["target_fmr"]))
        parts.append(pd.concat([pd.DataFrame(ranking), errors]).assign(model=model))
    return pd.concat(parts, ignore_index=True).assign(baseline=baseline)[COLUMNS]

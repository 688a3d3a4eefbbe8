"""Each model or system against the first, on the same pairs: at equal FMR, and as deployed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from evenface.analyses.systems import CHANGES, COMPARISON, ComparisonSettings
from evenface.analyses.systems.attribute_changes import attribute_changes
from evenface.analyses.systems.called_models import on_the_same_pairs
from evenface.analyses.systems.changes import Comparison, Estimates
from evenface.analyses.systems.shared_pairs import MATCHING_COLUMNS, Side, as_they_are, shared
from evenface.stats import intervals, paired
from evenface.study.bootstrap import Resamples, auroc_estimate
from evenface.study.results import Tables
from evenface.study.scored_pairs import ScoredPairs
from evenface.study.study import Study
from evenface.util.names import at


def run(studies: Mapping[str, Study], settings: ComparisonSettings) -> Tables:
    """Compare error rates on all the pairs that the raw score is judged on, and that both have."""
    baseline, *others = studies
    tables: dict[str, list[pd.DataFrame]] = {"comparison": [], "changes": [], "matching": []}
    tables["attribute_changes"] = []
    entries, columns = studies[baseline].breakdown_settings.report_by, studies[baseline].columns
    attributes = [name for name, parts in entries.items() if {*parts} <= {*columns}]
    on_first_list: dict[str, Side] = {}
    for model in others:
        names = baseline, model
        before, after, matching = _sides(names, studies, settings)
        if settings.systems and _scored_the_same_list(studies[baseline], studies[model]):
            on_first_list[model] = after
        counted = Comparison(before, after, attributes)
        rates = dict(
            zip(names, map(paired.at_equal_fmr, (counted.before, counted.after)), strict=True)
        )
        listed = {baseline: before.listed, model: after.listed}
        tables["comparison"].append(
            compare_models(listed, settings.target_fmr, settings.resamples, settings.seed, rates)
        )
        for name, table in {
            "changes": counted.table(len(others)),
            "attribute_changes": attribute_changes(
                counted, len(others), studies[baseline].breakdown_settings
            ),
            "matching": matching,
        }.items():
            named = table.assign(model=model, baseline=baseline)
            tables[name].append(named[["model", "baseline", *table]])
    against_first = dict(zip(others, tables["changes"], strict=True))
    tables["head_to_head"] = list(_head_to_head(studies, settings, against_first, on_first_list))
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items()}


def _sides(
    names: Sequence[str], studies: Mapping[str, Study], settings: ComparisonSettings
) -> tuple[Side, Side, pd.DataFrame]:
    if settings.systems:
        return shared(*_as_deployed(names, studies, settings.systems))
    if settings.called.keys() & names:
        keys = {name: {"thresholds": [], "match_rule": ">"} for name in names} | settings.called
        return shared(*on_the_same_pairs(*_as_deployed(names, studies, keys)))
    before, after = (as_they_are(studies[name]) for name in names)
    return before, after, pd.DataFrame(columns=MATCHING_COLUMNS)


def _scored_the_same_list(first: Study, second: Study) -> bool:
    """Tell whether two systems differ in their scores alone."""
    return (
        not (first.generated or second.generated)
        and first.all_listed.drop(columns="score").equals(second.all_listed.drop(columns="score"))
        and first.listed["pair"].equals(second.listed["pair"])
        and first.accounts["group"].equals(second.accounts["group"])
    )


def _head_to_head(
    studies: Mapping[str, Study],
    settings: ComparisonSettings,
    against_first: Mapping[str, pd.DataFrame],
    on_first_list: Mapping[str, Side],
) -> Iterator[pd.DataFrame]:
    """Yield the changes between every two systems, whatever their order in the config.

    The one that lists more is the baseline, so that nobody gains by leaving out hard pairs. Two
    systems that are `on_first_list` have the same pairs, which need not be matched again.
    """
    sizes = {
        name: len(study.faces if study.generated else study.all_listed)
        for name, study in studies.items()
    }
    estimates: Estimates = {}
    for baseline, model in combinations(sorted(studies, key=lambda name: -sizes[name]), 2):
        if baseline == next(iter(studies)):
            yield against_first[model]
            continue
        names = baseline, model
        known = [on_first_list[name] for name in names if name in on_first_list]
        if len(known) == 2 and all(
            side.study.counting == study.counting
            for side, study in zip(
                known, _as_deployed(names, studies, settings.systems), strict=True
            )
        ):
            compared = Comparison(known[0], known[1], estimates=estimates)
        else:
            compared = Comparison(*_sides(names, studies, settings)[:2])
        changes = compared.table(len(against_first))
        yield changes.assign(model=model, baseline=baseline)[CHANGES.names]


def _as_deployed(
    names: Sequence[str], studies: Mapping[str, Study], systems: Mapping[str, Mapping[str, Any]]
) -> Iterator[Study]:
    """Yield each study with the first's way to count, and its own thresholds if both have some."""
    in_use = len({len(systems[name]["thresholds"]) for name in names}) == 1
    for name in names:
        system = systems[name]
        thresholds = system["thresholds"] if in_use else []
        counting = replace(
            studies[names[0]].counting, thresholds=thresholds, match_rule=system["match_rule"]
        )
        yield replace(
            studies[name], counting=counting, higher_is_same=system.get("higher_is_same", True)
        )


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
        m: paired.at_equal_fmr(pairs.count(model_scores, targets))
        for m, model_scores in scores.items()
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
    return pd.concat(parts, ignore_index=True).assign(baseline=baseline)[COMPARISON.names]

"""Each method's errors at every threshold: by group, by every breakdown, and against beta's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenface.analyses.error_rates import (
    AT_YOUR_FMR,
    DET_CURVES,
    OPERATING_POINTS,
    OperatingPointSettings,
)
from evenface.analyses.error_rates.differentials import differentials, score_shifts
from evenface.analyses.error_rates.failed_comparisons import failure_table, with_failures
from evenface.analyses.error_rates.repeated_false_matches import RepeatedFalseMatches
from evenface.calibrators.catalogue import entry_of
from evenface.stats import paired, rate_tables
from evenface.stats.breakdowns import GROUP, by_two_groups
from evenface.stats.counting import (
    DecisionThreshold,
    count,
    neighbouring,
    points_and_neighbours,
    points_for,
)
from evenface.stats.direction import for_user, signed
from evenface.stats.sources import Block, PairSource
from evenface.stats.standing import standing_columns
from evenface.stats.sweep import Sweep, steps_for
from evenface.study.results import Tables
from evenface.study.study import Study
from evenface.util.groups import ALL, MIXED
from evenface.util.names import BASELINE, RAW

MATRIX = "two groups: both"
MOST_GROUPS_IN_MATRIX = 30
DET_COLUMNS = DET_CURVES.without("calibrator")
AT_YOUR_FMR_COLUMNS = AT_YOUR_FMR.without("calibrator")


def run(study: Study, settings: OperatingPointSettings, method: str) -> Tables:
    """Return one method's rows of each table."""
    counter, groups = study.counter(method), study.faces["group"]
    further = {name: study.by_attribute(name) for name in study.attributes}
    reported = {GROUP: study.by_group, **further}
    across = (study.listed["group"] == MIXED).any() and (groups != MIXED).all()
    if across and groups.nunique() <= MOST_GROUPS_IN_MATRIX:
        further[MATRIX] = by_two_groups(groups)
    repeated = RepeatedFalseMatches(study.people, study.by_group, counter.points)
    listed = study.listed["score"] if method == RAW else study.held_out(study.logits[method])
    steps = steps_for(listed, study.listed["same"], counter.points)
    sweep = Sweep(counter.source, steps, reported, study.people)

    def watch(block: Block, same: bool) -> None:
        repeated(block, same)
        sweep(block, same)

    counts = counter.count(further, watch)
    curves = sweep.table(counts)

    available = counter.source.available
    rates = {
        name: rate_tables.operating_points(counts, name, available) for name in counts.breakdowns
    }
    points = pd.concat([rates[name] for name in reported], ignore_index=True)
    points = with_failures(points, failure_table(study)).join(repeated.table())
    points["sides"] = points["attribute"].map(study.breakdown_settings.sides_of)
    standings = [standing_columns(counts, name, len(reported)) for name in reported]
    points = points.join(pd.concat(standings, ignore_index=True))
    if study.people.nameless:  # a few people who recur could make any gap
        points[list(standings[0])] = 0
    represented = [counts.impostor[name].represented() for name in reported for _ in counts.points]
    points["impostors_represented"] = np.concatenate(represented).round()
    points["measured"] = points["attribute"].isin(_measured(study)).astype(int)
    points = points[OPERATING_POINTS.without("calibrator")]
    gaps = [row for name in reported for row in rate_tables.gaps(counts, name)]
    measures = [differentials(counts, name, study.counting.seed) for name in reported]
    if method == RAW and len(measures[0]):
        measures.append(
            score_shifts(study.pairs, study.by_group, study.people, study.higher_is_same)
        )
    by_group_thresholds = method != RAW and entry_of(method).needs_groups_to_predict
    in_use = [] if method == RAW else study.in_use(settings.thresholds, settings.match_rule)
    tables = {
        "operating_points": rate_tables.occupied(points),
        "gaps": pd.DataFrame(gaps, columns=rate_tables.GAP_COLUMNS),
        "fmr_matrix": _matrix(rates.get(MATRIX, points.head(0))),
        "det_curves": curves.loc[curves["attribute"] == GROUP, DET_COLUMNS].dropna(),
        "error_curves": curves,
        "at_equal_fmr": paired.at_equal_fmr(counts),
        "differentials": pd.concat(measures, ignore_index=True).assign(
            per_group_thresholds=int(by_group_thresholds)
        ),
        "at_your_fmr": at_your_fmr(study, counter.source, in_use),
    }
    as_given = study.higher_is_same or method != RAW
    return {name: for_user(table, as_given) for name, table in tables.items()}


def gather(stacked: Tables, settings: OperatingPointSettings) -> Tables:
    """Add each calibrator's differences from beta, which is judged on the same pairs."""
    rates = dict(list(stacked["at_equal_fmr"].groupby("calibrator", sort=False)))
    changes = [
        paired.differences(method_rates, rates[BASELINE]).assign(calibrator=name, baseline=BASELINE)
        for name, method_rates in rates.items()
        if BASELINE in rates and name not in (RAW, BASELINE)
    ]
    columns = ["calibrator", "baseline", *paired.DIFFERENCE_COLUMNS]
    differences = pd.concat(changes or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)
    return {**stacked, "differences": differences}


def _measured(study: Study) -> list[str]:
    """Return the entries of `report_by` that have a column that is not the user's."""
    entries = study.breakdown_settings.report_by.items()
    return [name for name, columns in entries if not {*columns} <= {*study.columns}]


def _matrix(points: pd.DataFrame) -> pd.DataFrame:
    cells = points[points["group"] != ALL]
    sides = pd.DataFrame(cells["group"].tolist(), cells.index, ["group_a", "group_b"], dtype="str")
    counts = ["impostors", "false_matches", "fmr", "fmr_low", "fmr_high", "fmr_supported"]
    return sides.join(cells[["target_fmr", "threshold", *counts]])


def at_your_fmr(
    study: Study, calibrated: PairSource, in_use: Sequence[DecisionThreshold]
) -> pd.DataFrame:
    """Set a calibrator against the raw score at each of its points `in_use`.

    The raw score is counted on the calibrator's own pairs, so that nothing but the method differs.
    A point at which none of those impostor pairs match, or all do, gives no FMR to aim at.
    """
    if not in_use:
        return pd.DataFrame(columns=AT_YOUR_FMR_COLUMNS, dtype=float)
    raw = study.source_of(study.listed["score"].to_numpy(), (), as_calibrator=True)
    shares, counted = study.shares(calibrated), ({GROUP: study.by_group}, study.people)
    today, parts = count(raw, list(in_use), *counted, shares=shares), []
    for index, point in enumerate(in_use):
        if not 0 < (fmr := float(today.fmr(GROUP, index).value[0])) < 1:
            continue
        around = points_for(raw, neighbouring([fmr]), shares)
        before = count(raw, [point._replace(target=fmr)], *counted, None, shares, around)
        points, around = points_and_neighbours(calibrated, [fmr], shares)
        after = count(calibrated, points, *counted, None, shares, around)
        changes = paired.differences(paired.at_equal_fmr(after), paired.at_equal_fmr(before))
        rates = rate_tables.operating_points(after, GROUP).set_index("group")
        for end in ("low", "high"):
            changes[f"value_{end}"] = [
                rates.loc[group].get(f"{rate}_{end}", np.nan)
                for group, rate in zip(changes["group"], changes["rate"], strict=True)
            ]
        changes["your_threshold"] = signed(point.threshold, study.higher_is_same)
        parts.append(changes.assign(**rates[["threshold", "reached"]].iloc[0]))
    return pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(
        columns=AT_YOUR_FMR_COLUMNS
    )

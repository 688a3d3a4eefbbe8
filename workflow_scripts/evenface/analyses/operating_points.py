"""Each method's errors at every threshold: by group, by every breakdown, and against beta's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenface.analyses import Analysis
from evenface.calibrators.catalogue import entry_of
from evenface.core import paired, tables
from evenface.core.at_your_fmr import at_your_fmr
from evenface.core.breakdowns import GROUP, by_two_groups
from evenface.core.couples import Couples
from evenface.core.differentials import differentials
from evenface.core.direction import for_user
from evenface.core.names import BASELINE, RAW
from evenface.core.results import Results, Tables
from evenface.core.score_shifts import score_shifts
from evenface.core.sources import Block
from evenface.core.study import Study
from evenface.core.sweep import Sweep, steps_for
from evenface.groups import ALL, MIXED
from evenface.protocol.accounts import failed_shares
from evenface.report.exhibits import Section

ANALYSIS = Analysis(
    rule="audit",
    scope="method",
    reads=("photos", "attributes", "calibrators"),
    outputs=(
        "operating_points.csv",
        "gaps.csv",
        "fmr_matrix.csv",
        "differences.csv",
        "det_curves.csv",
        "differentials.csv",
        "at_your_fmr.csv",
        "work/error_curves.parquet",
    ),
    order=10,
)
MATRIX = "two groups: both"
MOST_GROUPS_IN_MATRIX = 30
DET_COLUMNS = ["group", "threshold", "fmr", "fnmr", "match_rule"]


@dataclass
class Settings:
    """The raw score's thresholds, which a calibrator's `counting` lacks."""

    thresholds: Sequence[float] = ()
    match_rule: str = ">"


def run(study: Study, settings: Settings, method: str) -> Tables:
    """Return one method's rows of each table."""
    counter, groups = study.counter(method), study.faces["group"]
    further = {name: study.by_attribute(name) for name in study.attributes}
    reported = {GROUP: study.by_group, **further}
    across = (study.listed["group"] == MIXED).any() and (groups != MIXED).all()
    if across and groups.nunique() <= MOST_GROUPS_IN_MATRIX:
        further[MATRIX] = by_two_groups(groups)
    couples = Couples(study.people, study.by_group, counter.points)
    listed = study.listed["score"] if method == RAW else study.held_out(study.logits[method])
    steps = steps_for(listed, study.listed["same"], counter.points)
    sweep = Sweep(counter.source, steps, reported, study.people)

    def watch(block: Block, same: bool) -> None:
        couples(block, same)
        sweep(block, same)

    counts = counter.count(further, watch)
    curves = sweep.table(counts)

    available = counter.source.available
    rates = {name: tables.operating_points(counts, name, available) for name in counts.breakdowns}
    points = pd.concat([rates[name] for name in reported], ignore_index=True)
    points = tables.with_failures(points, _failed(study)).join(couples.table())
    points["sides"] = points["attribute"].map(study.sorting.sides_of)
    gaps = [row for name in reported for row in tables.gaps(counts, name)]
    measures = [differentials(counts, name, study.counting.seed) for name in reported]
    if method == RAW and len(measures[0]):
        measures.append(
            score_shifts(study.pairs, study.by_group, study.people, study.higher_is_same)
        )
    own_thresholds = method != RAW and entry_of(method).needs_groups_to_predict
    in_use = study.in_use(settings.thresholds, settings.match_rule) * (method != RAW)
    found = {
        "operating_points": tables.occupied(points),
        "gaps": pd.DataFrame(gaps, columns=tables.GAP_COLUMNS),
        "fmr_matrix": _matrix(rates.get(MATRIX, points.head(0))),
        "det_curves": curves.loc[curves["attribute"] == GROUP, DET_COLUMNS].dropna(),
        "error_curves": curves,
        "at_equal_fmr": paired.at_equal_fmr(counts),
        "differentials": pd.concat(measures, ignore_index=True).assign(
            per_group_thresholds=int(own_thresholds)
        ),
        "at_your_fmr": at_your_fmr(study, counter.source, in_use),
    }
    as_given = study.higher_is_same or method != RAW
    return {name: for_user(table, as_given) for name, table in found.items()}


def gather(stacked: Tables, settings: Settings) -> Tables:
    """Add each calibrator's differences from beta, which is judged on the same pairs."""
    rates = dict(list(stacked["at_equal_fmr"].groupby("calibrator", sort=False)))
    changes = [
        paired.differences(own, rates[BASELINE]).assign(calibrator=name, baseline=BASELINE)
        for name, own in rates.items()
        if BASELINE in rates and name not in (RAW, BASELINE)
    ]
    columns = ["calibrator", "baseline", *paired.DIFFERENCE_COLUMNS]
    differences = pd.concat(changes or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)
    return {**stacked, "differences": differences}


def sections(results: Results, figures: Path) -> list[Section]:
    """Return whom the raw score fails, and what a calibrator would change about that today."""
    from evenface.report import differential_sections
    from evenface.report.audit_sections import AuditSections

    return [
        *AuditSections.of(results, figures).failures(),
        *differential_sections.summary_measures(results),
        *differential_sections.at_your_fmr(results),
    ]


def _failed(study: Study) -> pd.Series:
    """Return each group's share of genuine pairs that a failed photo or comparison cost."""
    if study.generated:
        asked = study.counting
        cap = math.inf if asked.every_pair else asked.max_genuine_per_identity
        return failed_shares(study.photos, cap, "role" in study.photos)
    counts = study.accounts.set_index("group")
    return counts["failed_genuine"] / (counts["failed_genuine"] + counts["genuine"])


def _matrix(points: pd.DataFrame) -> pd.DataFrame:
    cells = points[points["group"] != ALL]
    sides = pd.DataFrame(cells["group"].tolist(), cells.index, ["group_a", "group_b"], dtype="str")
    counts = ["impostors", "false_matches", "fmr", "fmr_low", "fmr_high", "fmr_supported"]
    return sides.join(cells[["target_fmr", "threshold", *counts]])

"""The gate's `max_fpir`."""

import math
from collections.abc import Iterator

import pandas as pd

from evenface.analyses.search.findings import counts_of, settings_of, title_of
from evenface.exhibits.findings import Check, GateSettings
from evenface.exhibits.rate_limits import RateTable, table_checks, unmeasured
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import RAW

LIMIT = "max_fpir"
COLUMNS = {"fpir": "value", "fpir_low": "low", "fpir_high": "high", "searches": "trials"}


def checks(results: Results, gate: GateSettings) -> Iterator[Check]:
    """Judge every group's FPIR in each gallery: at the user's thresholds, or else the targets."""
    method, study = gate.calibrator, f"Model {results.model} on {results.dataset}"
    settings = list(settings_of(results, method))
    in_use = [(point, rows) for point, rows in settings if point.in_use and method == RAW]
    at_targets = [(point, rows) for point, rows in settings if not point.in_use]
    if gate.of_everyone(LIMIT):  # everyone's FPIR is the target, so a looser one shows nothing
        at_targets = [entry for entry in at_targets if entry[0].target <= gate.limits[LIMIT]]
    for point, rows in in_use or at_targets:
        for size in results.tables["identification"]["gallery_size"].unique():
            groups = rows[rows["gallery_size"] == size].drop_duplicates("group").set_index("group")
            judged = ~groups.index.isin(NOT_IN_GAPS) | (groups["supported"] == 1)
            rates = RateTable(
                rows=groups[judged & (groups["searches"] > 0)].rename(columns=COLUMNS),
                rate="FPIR",
                study=study,
                place=f"in a gallery of {size:,.0f} at {title_of(point)}",
                measured_at={
                    "gallery_size": int(size),
                    "target_fpir": point.target,
                    "threshold": point.threshold,
                },
                trial_name="searches",
            )
            if cause := _unmeasured(groups, counts_of(results, method), point):
                yield unmeasured(rates, LIMIT, gate, cause)
            else:
                yield from table_checks(rates, LIMIT, "rate", gate)
    if not in_use and not at_targets:
        yield Check.worded(
            study,
            f"in a search: {LIMIT} cannot be measured. Add {gate.limits[LIMIT]:g} to "
            "`search.target_fpir`",
            limit=LIMIT,
            allowed=gate.limits[LIMIT],
            value=math.nan,
            outcome="unproven",
        )


def _unmeasured(rows: pd.DataFrame, counts: pd.DataFrame, point: OperatingPoint) -> str:
    if rows.empty:
        return f"a fold allows the calibrator a gallery of {counts['largest_gallery'][ALL]:,.0f}"
    for group in counts.index.difference([*NOT_IN_GAPS, *rows.index[rows["searches"] > 0]]):
        # A group of distractors alone was never meant to search.
        if counts.loc[group, "probes"] or counts.loc[group, "lost_mated_searches"]:
            return f"'{group}' has no searches"
    if not point.in_use and not rows["supported"][ALL]:
        return "the data is too small for this target"
    if not point.in_use and rows["fpir"][ALL] < point.target / 2:
        return "tied scores keep the FPIR below half of this target"
    return ""

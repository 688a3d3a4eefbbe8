"""The gate's `no_group_worse`: whether a system leaves any group worse off than the baseline."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evenface.analyses.systems.changes import WITH_FAILURES
from evenface.analyses.systems.findings import at_each_point, obstacle
from evenface.exhibits.display_names import attribute_label
from evenface.exhibits.findings import Check, GateSettings, Phrases
from evenface.exhibits.outcomes import Measurement, decide
from evenface.stats import sample_size
from evenface.stats.breakdowns import GROUP
from evenface.stats.rates import share
from evenface.study.allowances import TOLERATED, bonferroni_interval
from evenface.study.results import Tables, Value
from evenface.util.groups import ALL, NOT_IN_GAPS, UNKNOWN
from evenface.util.wording import NO_IDENTITIES, percent

LIMIT = "no_group_worse"
MOST_LACKED = 0.1
"""The gate does not pass a system whose list lacks more of a group's impostor pairs than this."""
VERDICTS = {
    "kept": "a rise of a quarter is ruled out in",
    "broken": "clearly worse in",
    "unproven": "a rise of a quarter cannot be ruled out in",
}


def checks(dataset: str, tables: Tables, gate: GateSettings) -> list[Check]:
    """Judge each later system or model against the first."""
    if not gate.limits[LIMIT]:
        return []
    changes = tables["changes"].assign(attribute=GROUP)
    if len(further := tables.get("attribute_changes", ())):
        changes = pd.concat([changes, further], ignore_index=True)
    if gate.attributes:
        changes = changes[changes["attribute"].isin(gate.attributes) | (changes["group"] == ALL)]
    return [*no_group_worse(dataset, changes, tables["matching"])]


def no_group_worse(dataset: str, changes: pd.DataFrame, matching: pd.DataFrame) -> Iterator[Check]:
    """Judge each system at its own thresholds if the baseline has some too, or else at targets."""
    in_use = changes["target_fmr"].isna()
    judged = in_use | ~in_use.groupby(changes["model"]).transform("any")
    for point, rows in at_each_point(changes[judged]):
        first, comparable = rows.iloc[0], rows["comparable"].any()
        study = f"On {dataset}, from {first['baseline']} to {first['model']}"
        fields = {
            "model": first["model"],
            "measured_at": {"target_fmr": first["target_fmr"], "threshold": first["threshold"]},
            "limit": LIMIT,
            "allowed": TOLERATED,
        }
        of_model = matching[matching["model"] == first["model"]]
        if cause := _lacking(of_model) if comparable else obstacle(rows):
            text = f"{study}, at {point}: {LIMIT} cannot be measured, since {cause}."
            yield Check(**fields, value=math.nan, outcome="unproven", text=text)
        for row in _judged_rates(rows).itertuples() if comparable else ():
            check = _check(row, study, point, fields)
            # A few `mixed` or `unknown` pairs prove nothing, and count towards everyone's.
            if row.group not in NOT_IN_GAPS or check.outcome == "broken":
                yield check


def _judged_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """Failures count as rejections, and at a target everyone's FMR is equal by design."""
    without_failures = (rows["rate"] == "fnmr") & (rows["rate"] == WITH_FAILURES).any()
    made_equal = rows["target_fmr"].notna() & (rows["rate"] == "fmr") & (rows["group"] == ALL)
    return rows[~without_failures & ~made_equal]


def _check(row: Any, study: str, point: str, fields: dict[str, Any]) -> Check:
    """Break the limit on a clear rise, and keep it only where a rise of a quarter is ruled out.

    At an equal overall FMR, one group's must rise where another's falls. So an FMR that was below
    the target is set against the target. Tables of version 4 have no column `people`.
    """
    levelled = row.rate == "fmr" and row.baseline_value < row.target_fmr
    reference = row.target_fmr if levelled else row.baseline_value
    people = getattr(row, "people", math.nan)
    nameless = hasattr(row, "people") and math.isnan(people)
    # Any rate could rise by chance, so the lower limit allows for their number.
    change = Value(row.difference, math.nan, row.ci_low, row.ci_high)
    lowest = bonferroni_interval(change, max(row.comparisons, 1)).ci_low
    limits = np.full(2, np.nan) if nameless else np.array([lowest, row.ci_high])
    low, high = (row.baseline_value + limits).clip(0, 1).tolist()
    clear = row.change == "worse" and not nameless
    allowed = reference if clear and not levelled else TOLERATED * reference
    outcome = decide(Measurement(row.value, low, high, clear), allowed, "upper_limit")
    who, needed = "everyone" if row.group == ALL else f"'{row.group}'", math.nan
    attribute = getattr(row, "attribute", GROUP)
    who += "" if attribute == GROUP else f" by {attribute_label(attribute, row.sides)}"
    figures = f"from {percent(row.baseline_value)} to {percent(row.value)}"
    if not row.comparable:
        kind = "impostor" if row.rate.startswith("fmr") else "genuine"
        figures = f"since {who} has no {kind} pairs that both scored"
    elif nameless:
        figures += ", for want of identities"
    elif outcome == "unproven":
        figures += f", and may be as high as {percent(high)}"
        if (needed := sample_size.for_limit(row.value, low, high, allowed, people)) > 0:
            figures += f", where about {needed:,.0f} people would settle it"
    item = f"the {row.label} of {who} ({figures})"
    text = f"{study}, at {point}: {VERDICTS[outcome]} {item}."
    ratios = share(np.array([row.value, low, high]), np.array(reference)).tolist()
    return Check(
        **fields,
        rate=row.rate,
        attribute=attribute,
        group=row.group,
        value=math.inf if row.value > reference == 0 else ratios[0],
        value_low=ratios[1],
        value_high=ratios[2],
        outcome=outcome,
        people=people,
        people_needed=needed,
        text=f"{text} {NO_IDENTITIES}" if nameless else text,
        phrases=Phrases(study, f"at {point}: {LIMIT}", item),
    )


def _lacking(matching: pd.DataFrame) -> str:
    """Say which group's impostor pairs a system lacks too many of, given its rows of `matching`.

    A genuine pair that it lacks counts against it. An impostor pair may have been a false match.
    """
    for row in matching[(matching["kind"] == "impostor") & (matching["group"] != ALL)].itertuples():
        if row.model_lacks > MOST_LACKED * (total := row.both + row.model_failed + row.model_lacks):
            whose = "" if row.group == UNKNOWN else f" of '{row.group}'"
            return (
                f"{row.model} lacks {row.model_lacks:,.0f} of the {total:,.0f} impostor pairs"
                f"{whose} that {row.baseline} scored. Score them, or give a pair that failed a row "
                "with `nan`"
            )
    return ""

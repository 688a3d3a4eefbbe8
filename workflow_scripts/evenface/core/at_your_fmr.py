"""What a calibrator would change today: its rates at the FMR that a threshold in use gives."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenface.core import paired, tables
from evenface.core.breakdowns import GROUP
from evenface.core.counting import Point, count, neighbouring, points_and_neighbours, points_for
from evenface.core.direction import signed
from evenface.core.sources import PairSource
from evenface.core.study import Study

COLUMNS = [
    *("your_threshold", "target_fmr", "threshold", "reached", "group", "rate"),
    *("value", "value_low", "value_high", "baseline_value"),
    *("difference", "ci_low", "ci_high", "supported", "pairs"),
]


def at_your_fmr(study: Study, calibrated: PairSource, in_use: Sequence[Point]) -> pd.DataFrame:
    """Set a calibrator against the raw score at each of its points `in_use`.

    The raw score is counted on the calibrator's own pairs, so that nothing but the method differs.
    A point at which none of those impostor pairs match, or all do, gives no FMR to aim at.
    """
    if not in_use:
        return pd.DataFrame(columns=COLUMNS, dtype=float)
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
        rates = tables.operating_points(after, GROUP).set_index("group")
        for end in ("low", "high"):
            changes[f"value_{end}"] = [
                rates.loc[group].get(f"{rate}_{end}", np.nan)
                for group, rate in zip(changes["group"], changes["rate"], strict=True)
            ]
        changes["your_threshold"] = signed(point.threshold, study.higher_is_same)
        parts.append(changes.assign(**rates[["threshold", "reached"]].iloc[0]))
    return pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=COLUMNS)

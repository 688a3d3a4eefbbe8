"""What changes from one system to another for each value of the user's `report_by` columns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from evenface.analyses.systems import ATTRIBUTE_CHANGES
from evenface.analyses.systems.changes import FMR_WITH_FAILURES, OF_IMPOSTORS, Comparison
from evenface.data.breakdown_settings import BreakdownSettings
from evenface.stats import paired
from evenface.stats.breakdowns import GROUP
from evenface.study.allowances import bonferroni_interval
from evenface.study.results import Value
from evenface.util.groups import ALL

COLUMNS = ATTRIBUTE_CHANGES.without("model", "baseline")


def attribute_changes(
    compared: Comparison, systems: int, settings: BreakdownSettings
) -> pd.DataFrame:
    """Return the rows of `attribute_changes.csv`, where so many `systems` meet the baseline."""
    if not (parts := list(_parts(compared))):
        return pd.DataFrame(columns=COLUMNS, dtype=float)
    table = pd.concat(parts, ignore_index=True)
    at_target = table["target_fmr"].notna()
    table["comparisons"] = systems * table["comparable"].groupby(at_target).transform("sum")
    table["change"] = [*map(_change, table.itertuples())]
    table["sides"] = table["attribute"].map(settings.sides_of)
    return table[COLUMNS]


def _parts(compared: Comparison) -> Iterator[pd.DataFrame]:
    for attribute in (name for name in compared.before.breakdowns if name != GROUP):
        for index, point in enumerate(compared.before.points):
            for name, (before, after, _) in compared.rates.items():
                if name == FMR_WITH_FAILURES and not math.isnan(point.target):
                    continue
                rate = "fmr" if name in OF_IMPOSTORS else "fnmr"
                old, new = (paired.rate_at(c, rate, index, attribute) for c in (before, after))
                rows = paired.differences(new, old)
                people = pd.Series(compared.people(attribute), old["group"])
                rows = rows[rows["group"] != ALL]
                yield rows.assign(
                    attribute=attribute,
                    rate=name,
                    comparable=np.isfinite(rows["difference"]) * int(compared.level(index)),
                    people=rows["group"].map(people),
                    **compared.thresholds(index),
                )


def _change(row: Any) -> str:
    if not row.comparable:
        return ""
    strict = bonferroni_interval(
        Value(row.difference, math.nan, row.ci_low, row.ci_high), row.comparisons
    )
    return "worse" if strict.ci_low > 0 else "better" if strict.ci_high < 0 else ""

"""Paired differences between two methods' error rates on the same pairs.

Each method has its own threshold: a given one, or that for a common target FMR. The variance of a
difference is the summed squared difference of each person's influence on the two rates. What the
methods share cancels, so a change is measured far more precisely than either rate.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evenface.stats import fairness, intervals
from evenface.stats.breakdowns import GROUP
from evenface.stats.counting import Counts
from evenface.stats.intervals import Estimate
from evenface.stats.rate_tables import supported_rates
from evenface.stats.standing import is_compared
from evenface.util.groups import ALL, NOT_IN_GAPS

DIFFERENCE_COLUMNS = [
    *("group", "rate", "target_fmr", "value", "baseline_value"),
    *("difference", "ci_low", "ci_high", "supported", "pairs"),
]


def at_equal_fmr(counts: Counts) -> pd.DataFrame:
    """Return each group's FMR and FNMR at each target, with all that `differences` needs."""
    targets = [index for index, point in enumerate(counts.points) if not np.isnan(point.target)]
    parts = [rate_at(counts, rate, index) for index in targets for rate in ("fmr", "fnmr")]
    return pd.concat(parts, ignore_index=True)


def rate_at(counts: Counts, rate: str, index: int, attribute: str = GROUP) -> pd.DataFrame:
    """Return the rows of `at_equal_fmr` for one rate at one point, which need not be a target."""
    target, estimate = counts.points[index].target, getattr(counts, rate)(attribute, index)
    ceiling = 1.0
    if rate == "fmr" and not np.isnan(target) and attribute == GROUP:
        # A group that gave every false match would have the target over its weight.
        ceiling = target / np.maximum(np.r_[1, counts.group_weights()], target)
    counted = sum(tallies[GROUP].counts(-1)[1][0] for tallies in (counts.impostor, counts.genuine))
    return pd.DataFrame(
        {
            "group": [ALL, *counts.breakdowns[attribute].names],
            "rate": rate,
            "target_fmr": target,
            "value": estimate.value,
            "pairs": estimate.pairs,
            "people": estimate.people,
            "ceiling": ceiling,
            "influence": list(counts.influence(rate, attribute, index)),
            "supported": supported_rates(counts, attribute, index)[rate == "fnmr"],
            "counted": counted,
        }
    )


def differences(
    rates: pd.DataFrame, baseline: pd.DataFrame, alpha: float = intervals.ALPHA
) -> pd.DataFrame:
    """Return each rate of `at_equal_fmr` less the baseline's, and so for the worst FMR and gap.

    `alpha` is the level of the groups' own intervals.
    """
    rows: list[tuple] = []
    points = rates.reset_index(drop=True).groupby(["target_fmr", "rate"], sort=False, dropna=False)
    for (target, rate), point_rates in points:
        compared = _compared(rate, point_rates, baseline.iloc[point_rates.index], alpha)
        rows += [(group, name, target, *rest) for group, name, *rest in compared]
    return pd.DataFrame(rows, columns=DIFFERENCE_COLUMNS[:-1]).assign(pairs=rates["counted"].max())


def _compared(
    rate: str, rates: pd.DataFrame, baseline: pd.DataFrame, alpha: float
) -> Iterator[tuple]:
    ours, theirs = _estimate(rates), _estimate(baseline)
    supported = (rates["supported"].to_numpy() & baseline["supported"].to_numpy()).astype(int)
    low, high = intervals.difference_interval(ours, theirs, alpha)
    if rate == "fmr" and rates["target_fmr"].notna().all():
        # Everyone's is the target on both sides, but for a threshold's rounding.
        low[0], high[0] = np.minimum(low[0], 0), np.maximum(high[0], 0)
    columns = ours.value, theirs.value, ours.value - theirs.value, low, high, supported
    for group, pairs, *row in zip(rates["group"], ours.pairs, *columns, strict=True):
        if pairs or group not in NOT_IN_GAPS:
            yield group, rate, *row
    if rate == "fmr":
        compared = is_compared(rates["group"]) & (ours.pairs > 0)
        ours, theirs = ours.of(compared), theirs.of(compared)
        for name, summary, interval in (
            ("worst_fmr", fairness.highest, intervals.highest_difference_interval),
            ("fmr_gap", fairness.gap, intervals.gap_difference_interval),
        ):
            value, before = summary(ours.value), summary(theirs.value)
            all_supported = int(supported[compared].all() and not np.isnan(value))
            limits = interval(ours, theirs)
            yield ALL, name, value, before, value - before, *np.concatenate(limits), all_supported


def _estimate(rates: pd.DataFrame) -> Estimate:
    value, pairs, people, ceiling = (
        rates[column].to_numpy() for column in ("value", "pairs", "people", "ceiling")
    )
    estimate = Estimate(value, value[:, None], pairs, people, ceiling=ceiling)
    return estimate.with_influence(np.stack(rates["influence"].to_list()))

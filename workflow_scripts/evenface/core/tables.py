"""From counts to the tables of rates and of gaps."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from evenface.core import fairness, intervals
from evenface.core.counting import Counts
from evenface.core.support import MIN_ERRORS, MIN_PEOPLE, REFERENCE_FNMR, enough
from evenface.groups import ALL, NOT_IN_GAPS

GAP_COLUMNS = [
    *("attribute", "target_fmr", "threshold", "rate", "worst_group", "worst", "best_group", "best"),
    *("ratio", "ratio_low", "ratio_high", "gap", "gap_low", "gap_high", "significant"),
    *("raised_group", "raised"),
]
CLAIMS = {"fmr": 1, "fnmr": 2}
"""FMR is the question that an audit asks. FNMR is a second look, and takes more evidence."""


def operating_points(
    counts: Counts, attribute: str, available: Mapping[str, int] | None = None
) -> pd.DataFrame:
    """Return a row for each point, for everyone and for each cell of one breakdown.

    `available` is each group's number of held-out impostor pairs, where pairs are generated.
    """
    impostor, genuine = counts.impostor[attribute], counts.genuine[attribute]
    names, parts = [ALL, *counts.breakdowns[attribute].names], []
    for index, point in enumerate(counts.points):
        fmr, fnmr, people = impostor.fmr(index), genuine.rate(index), impostor.people()
        at_target = not math.isnan(point.target)
        expected = point.target if at_target else fmr.value[0]
        steady = not at_target or round(fmr.pairs[0] * expected, 6) >= MIN_ERRORS
        fmr_holds = steady & enough(fmr.value, fmr.pairs, people, expected)
        fnmr_holds = steady & enough(fnmr.value, fnmr.pairs, genuine.people(), REFERENCE_FNMR)
        supported = (
            enough(np.zeros(len(names)), fmr.pairs, people, expected) if at_target else fmr_holds
        )
        needed = _people_needed(fmr.pairs, people, expected, names, attribute, available)
        lowest = counts.lowest_match[index]
        columns = {
            "attribute": attribute,
            "group": names,
            "target_fmr": point.target,
            "threshold": point.threshold,
            **dict(zip(("false_matches", "impostors"), impostor.counts(index), strict=True)),
            **dict(zip(("false_non_matches", "genuine"), genuine.counts(index), strict=True)),
            "fmr": fmr.value,
            "fnmr": fnmr.value,
            **dict(zip(("fmr_low", "fmr_high"), intervals.rate_interval(fmr), strict=True)),
            **dict(zip(("fnmr_low", "fnmr_high"), intervals.rate_interval(fnmr), strict=True)),
            "supported": supported.astype(int),
            "fmr_supported": fmr_holds.astype(int),
            "fnmr_supported": fnmr_holds.astype(int),
            "people": people,
            "people_needed": np.where(supported, np.nan, needed),
            "match_rule": ">=" if point.inclusive else ">",
            "lowest_match": lowest if np.isfinite(lowest) else np.nan,
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def _people_needed(
    pairs: np.ndarray,
    people: np.ndarray,
    rate: float,
    names: list[str],
    attribute: str,
    available: Mapping[str, int] | None,
) -> np.ndarray:
    """Return about how many people like these would give enough pairs for `rate`.

    Generated pairs grow with the square of the people, and a given list with their number.
    """
    if available is not None and attribute == "group":
        everyone = {**available, ALL: sum(available.values())}
        pairs = np.array([everyone.get(name, 0) for name in names])
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = (MIN_ERRORS / (np.float64(rate) * pairs)) ** (1 if available is None else 0.5)
        needed = np.maximum(np.ceil(people * factor), MIN_PEOPLE)
    return np.where(np.isfinite(needed), needed, np.nan)


def gaps(counts: Counts, attribute: str) -> Iterator[tuple]:
    """Yield a row of `GAP_COLUMNS` for each point and each of FMR and FNMR.

    `significant` is 1 if the worst cell lies above at least one other by more than chance,
    allowing for the number of points. `raised_group` is the highest cell that does: a tiny one
    may have the worst rate and prove nothing.
    """
    names = np.array([ALL, *counts.breakdowns[attribute].names])
    compared = ~np.isin(names, [ALL, *NOT_IN_GAPS])
    for index, point in enumerate(counts.points):
        fmr, fnmr = counts.impostor[attribute].fmr(index), counts.genuine[attribute].rate(index)
        for rate, everyone in (("fmr", fmr), ("fnmr", fnmr)):
            rates, own = everyone.of(compared), names[compared & ~np.isnan(everyone.value)]
            if len(own) > 1:
                worst, best = rates.value.argmax(), rates.value.argmin()
                raised = intervals.above_another(rates, CLAIMS[rate] * len(counts.points))
                shown = np.where(raised, rates.value, -1).argmax()
                yield (
                    *(attribute, point.target, point.threshold, rate),
                    *(own[worst], rates.value[worst], own[best], rates.value[best]),
                    fairness.ratio(rates.value),
                    *np.concatenate(intervals.ratio_interval(rates)),
                    fairness.gap(rates.value),
                    *np.concatenate(intervals.gap_interval(rates)),
                    int(raised[worst]),
                    *((own[shown], rates.value[shown]) if raised.any() else ("", np.nan)),
                )


def with_failures(points: pd.DataFrame, failed: pd.Series) -> pd.DataFrame:
    """Add each group's share of `failed` genuine pairs, and its FNMR with those as rejections."""
    share = points["group"].map(failed).where(points["attribute"] == "group")
    total = (share + (1 - share) * points["fnmr"]).mask(share == 1, 1.0)
    return points.assign(failed_share=share, fnmr_with_failures=total)

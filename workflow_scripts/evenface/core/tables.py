"""From counts to the tables of rates and of gaps."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from evenface.core import fairness, intervals, sample_size
from evenface.core.breakdowns import GROUP
from evenface.core.counting import Counts, Point
from evenface.core.intervals import Estimate
from evenface.core.support import enough, enough_errors, expected_fnmr
from evenface.groups import ALL, NOT_IN_GAPS

GAP_COLUMNS = [
    *("attribute", "target_fmr", "threshold", "rate", "worst_group", "worst", "best_group", "best"),
    *("ratio", "ratio_low", "ratio_high", "gap", "gap_low", "gap_high", "significant"),
    *("raised_group", "raised", "people_needed"),
]
CLAIMS = {"fmr": 1, "fnmr": 2}
"""FMR is the question that an audit asks. FNMR is a second look, and takes more evidence."""
SINCE_VERSION_2 = (
    *("weight", "impostors_available", "genuine_represented", "reached", "tied"),
    *("fmr_people_for_precision", "fnmr_people_for_precision"),
)
"""These columns come last, so that the others keep their places."""
REACHED = 0.9
"""A target is reached if everyone's FMR is this share of it. Ties or few pairs can prevent that."""


def supported_rates(counts: Counts, attribute: str, index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, for everyone and each cell, whether enough pairs support its FMR, and its FNMR."""
    target = counts.points[index].target
    rates = counts.fmr(attribute, index), counts.fnmr(attribute, index)
    steady = math.isnan(target) or enough_errors(rates[0].pairs[0] * target)
    fmr, fnmr = large_enough(counts, attribute, index, *rates)
    return steady & fmr, steady & fnmr


def large_enough(
    counts: Counts, attribute: str, index: int, fmr: Estimate, fnmr: Estimate
) -> tuple[np.ndarray, np.ndarray]:
    """Return which cells others may be compared with, in FMR and in FNMR.

    That asks less than `supported_rates`: a threshold that is rough for its target is still one
    threshold for everyone.
    """
    point = counts.points[index]
    people = counts.impostor[attribute].people(), counts.genuine[attribute].people()
    return (
        enough(fmr.value, fmr.pairs, people[0], _expected_fmr(point, fmr.value[0])),
        enough(fnmr.value, fnmr.pairs, people[1], expected_fnmr(fnmr.value[0])),
    )


def fnmr_interval(counts: Counts, attribute: str, index: int) -> intervals.Interval:
    """Return the limits of each FNMR. At a target, they allow for the error of its threshold too.

    Such a rate is read both as "at this threshold" and as "at this FMR", so they cover both. Where
    ties keep the target out of reach, only the first reading is left.
    """
    fnmr = counts.fnmr(attribute, index)
    low, high = intervals.rate_interval(fnmr)
    if not counts.neighbours or math.isnan(counts.points[index].target):
        return low, high
    if counts.tied[index] <= 1 or _reached(counts.points[index], counts.fmr(attribute, index)):
        wider = intervals.rate_interval(
            fnmr.with_influence(counts.influence("fnmr", attribute, index))
        )
        low, high = np.minimum(low, wider[0]), np.maximum(high, wider[1])
    return low, high


def _reached(point: Point, fmr: Estimate) -> bool:
    return not fmr.value[0] < REACHED * point.target


def _expected_fmr(point: Point, everyone: float) -> float:
    return everyone if math.isnan(point.target) else point.target


def operating_points(
    counts: Counts, attribute: str, available: Mapping[str, int] | None = None
) -> pd.DataFrame:
    """Return a row for each point, for everyone and for each cell of one breakdown.

    `available` is the number of impostor pairs that each group's photos could give.
    """
    impostor, genuine = counts.impostor[attribute], counts.genuine[attribute]
    names, parts = [ALL, *counts.breakdowns[attribute].names], []
    could_give = np.full(len(names), np.nan)
    if available is not None and attribute == GROUP:
        could_give[:] = sum(available.values()), *(available.get(name, 0) for name in names[1:])
    for index, point in enumerate(counts.points):
        fmr, fnmr = counts.fmr(attribute, index), counts.fnmr(attribute, index)
        fmr_holds, fnmr_holds = supported_rates(counts, attribute, index)
        at_target, people = not math.isnan(point.target), impostor.people()
        expected = _expected_fmr(point, fmr.value[0])
        supported = (
            enough(np.zeros(len(names)), fmr.pairs, people, expected) if at_target else fmr_holds
        )
        needed = sample_size.for_errors(
            fmr.pairs, could_give, people, expected, available is not None
        )
        if counts.shares:  # everyone's pairs are then worth fewer than their number
            needed[0] = sample_size.for_errors(
                fmr.pairs, np.nan, people, expected, bool(available)
            )[0]
        lowest, fnmr_limits = counts.lowest_match[index], fnmr_interval(counts, attribute, index)
        columns = {
            "attribute": attribute,
            "group": names,
            "target_fmr": point.target,
            "threshold": point.threshold,
            **dict(zip(("impostors", "false_matches"), impostor.counts(index)[::-1], strict=True)),
            **dict(zip(("genuine", "false_non_matches"), genuine.counts(index)[::-1], strict=True)),
            "fmr": fmr.value,
            "fnmr": fnmr.value,
            **dict(zip(("fmr_low", "fmr_high"), intervals.reported_interval(fmr), strict=True)),
            **dict(zip(("fnmr_low", "fnmr_high"), fnmr_limits, strict=True)),
            "supported": supported.astype(int),
            "fmr_supported": fmr_holds.astype(int),
            "fnmr_supported": fnmr_holds.astype(int),
            "people": people,
            "people_needed": np.where(supported, np.nan, needed),
            "match_rule": ">=" if point.inclusive else ">",
            "lowest_match": lowest if np.isfinite(lowest) else np.nan,
            "weight": np.r_[1, counts.group_weights()] if attribute == GROUP else np.nan,
            "impostors_available": could_give,
            "genuine_represented": genuine.represented().round().astype(np.int64),
            "reached": int(_reached(point, fmr)),
            "tied": counts.tied[index] if counts.tied else np.nan,
            "fmr_people_for_precision": sample_size.for_precision(fmr, people),
            "fnmr_people_for_precision": sample_size.for_precision(fnmr, genuine.people()),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def gaps(counts: Counts, attribute: str) -> Iterator[tuple]:
    """Yield a row of `GAP_COLUMNS` for each point and each of FMR and FNMR.

    The best cell is the lowest of those with enough pairs to support their rate, and nothing is
    set against any other. `significant` is 1 if the worst cell lies above such a cell by more than
    chance, allowing for the number of points. `raised_group` is the highest cell that does: a tiny
    one may have the worst rate and prove nothing. If none does, `people_needed` is what the worst
    and the best cell would take for a gap between them to be found.
    """
    names = np.array([ALL, *counts.breakdowns[attribute].names], dtype=object)
    for index, point in enumerate(counts.points):
        estimates = counts.fmr(attribute, index), counts.fnmr(attribute, index)
        holds = large_enough(counts, attribute, index, *estimates)
        for rate, everyone, supported in zip(CLAIMS, estimates, holds, strict=True):
            compared = ~np.isin(names, [ALL, *NOT_IN_GAPS]) & ~np.isnan(everyone.value)
            if compared.sum() > 1:
                people = (counts.impostor if rate == "fmr" else counts.genuine)[attribute].people()
                cells = (
                    everyone.of(compared),
                    names[compared],
                    supported[compared],
                    people[compared],
                )
                found = _gap(*cells, CLAIMS[rate] * len(counts.points))
                yield attribute, point.target, point.threshold, rate, *found


def _gap(
    rates: Estimate, names: np.ndarray, supported: np.ndarray, people: np.ndarray, claims: int
) -> tuple:
    worst = rates.value.argmax()
    others = supported & (np.arange(len(names)) != worst)
    best = np.where(others, rates.value, np.inf).argmin()
    ends = np.array([rates.value[worst], rates.value[best] if others.any() else np.nan])
    raised = intervals.above_another(rates, claims, supported)
    shown = np.where(raised, rates.value, -1).argmax()
    needed, two = np.nan, np.array([worst, best])
    if others.any() and not raised.any():
        comparisons = claims * math.comb(len(names), 2)
        needed = sample_size.for_ratio(rates.at(two), people[two], comparisons)
    return (
        *(names[worst], ends[0], names[best] if others.any() else "", ends[1]),
        *(fairness.ratio(ends), *np.concatenate(intervals.ratio_interval(rates, supported))),
        *(fairness.gap(ends), *np.concatenate(intervals.gap_interval(rates, supported))),
        int(raised[worst]),
        *((names[shown], rates.value[shown]) if raised.any() else ("", np.nan)),
        needed,
    )


def with_failures(points: pd.DataFrame, failed: pd.Series) -> pd.DataFrame:
    """Add each group's share of `failed` genuine pairs, and its FNMR with those as rejections."""
    share = points["group"].map(failed).where(points["attribute"] == GROUP)
    total = counting_failures(points["fnmr"], share).mask(share == 1, 1.0)
    later = [name for name in points if name in SINCE_VERSION_2]
    released = points.drop(columns=later).assign(failed_share=share, fnmr_with_failures=total)
    return released.join(points[later])


def occupied(points: pd.DataFrame) -> pd.DataFrame:
    """Leave out `mixed` and `unknown` where they hold nothing. A real group always stays."""
    empty = ~(points.filter(["impostors", "genuine", "failed_share"]) > 0).any(axis=1)
    return points[~(empty & points["group"].isin(NOT_IN_GAPS))].reset_index(drop=True)


def counting_failures(fnmr: pd.Series, failed: pd.Series) -> pd.Series:
    """Return the FNMR when the share of comparisons that `failed` are rejections too."""
    return failed + (1 - failed) * fnmr

"""From counts to the tables of rates and of gaps."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenface.stats import fairness, intervals, sample_size
from evenface.stats.breakdowns import GROUP
from evenface.stats.counting import Counts, DecisionThreshold
from evenface.stats.intervals import Estimate
from evenface.stats.standing import is_compared
from evenface.stats.support import carrier_shortfall, enough, enough_errors, expected_fnmr
from evenface.util.groups import ALL, NOT_IN_GAPS


class Gap(NamedTuple):
    """A row of `gaps.csv`: how one rate differs among the cells of a breakdown. See `gaps`."""

    attribute: str
    target_fmr: float
    threshold: float
    rate: str
    worst_group: str
    worst: float
    best_group: str
    best: float
    ratio: float
    ratio_low: float
    ratio_high: float
    gap: float
    gap_low: float
    gap_high: float
    significant: int
    raised_group: str
    raised: float
    people_needed: float


GAP_COLUMNS = list(Gap._fields)
CLAIMS = {"fmr": 1, "fnmr": 2}
"""Bonferroni factors for a significant gap. FMR is an audit's primary outcome. FNMR is secondary,
so its test is twice as strict."""
REACHED = 0.9
"""A target counts as reached if the overall FMR is at least this share of it. Tied scores or too
few pairs can keep it lower."""


def supported_rates(counts: Counts, attribute: str, index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, for everyone and each cell, whether its FMR is supported, and its FNMR."""
    target = counts.points[index].target
    rates = counts.fmr(attribute, index), counts.fnmr(attribute, index)
    steady = math.isnan(target) or enough_errors(rates[0].pairs[0] * target)
    fmr, fnmr = large_enough(counts, attribute, index, *rates)
    spread = [carrier_shortfall(rate) == 1 for rate in rates]
    return steady & fmr & spread[0], steady & fnmr & spread[1]


def large_enough(
    counts: Counts, attribute: str, index: int, fmr: Estimate, fnmr: Estimate
) -> tuple[np.ndarray, np.ndarray]:
    """Return which cells have enough data to be a comparison's reference, in FMR and in FNMR.

    Unlike `supported_rates`, it does not ask for enough pairs to set the threshold precisely, or
    that many people share the errors. The intervals on comparisons allow for both.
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
    sample = counts.impostor[attribute]
    if sample.represented()[0] > sample.counts(index)[1][0]:
        # A sample's threshold is rough. An error or two that lie close to it may be none on all
        # pairs, and an interval around a count never reaches 0.
        _, looser = counts.neighbours_of(index)
        low = np.where(counts.genuine[attribute].counts(looser)[0] == 0, 0, low)
    return low, high


def _reached(point: DecisionThreshold, fmr: Estimate) -> bool:
    return not fmr.value[0] < REACHED * point.target


def _expected_fmr(point: DecisionThreshold, everyone: float) -> float:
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
        fmr_supported, fnmr_supported = supported_rates(counts, attribute, index)
        at_target, people = not math.isnan(point.target), impostor.people()
        expected = _expected_fmr(point, fmr.value[0])
        supported = (
            enough(np.zeros(len(names)), fmr.pairs, people, expected)
            if at_target
            else fmr_supported
        )
        needed = sample_size.for_errors(
            fmr.pairs, could_give, people, expected, available is not None
        )
        if counts.shares:  # everyone's pairs are then worth fewer than their number
            needed[0] = sample_size.for_errors(
                fmr.pairs, np.nan, people, expected, bool(available)
            )[0]
        shortfall = carrier_shortfall(fmr)
        needed = np.where(shortfall > 1, np.fmax(needed, np.ceil(people * shortfall)), needed)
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
            "fmr_supported": fmr_supported.astype(int),
            "fnmr_supported": fnmr_supported.astype(int),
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


def gaps(counts: Counts, attribute: str) -> Iterator[Gap]:
    """Yield a row for each point and each of FMR and FNMR.

    The best cell is the lowest of those with enough pairs to support their rate, and nothing is
    set against any other. `significant` is 1 if the worst cell lies above such a cell by more than
    chance, allowing for the number of points. `raised_group` is the highest cell that does: a tiny
    one may have the worst rate and prove nothing. If none does, `people_needed` is what the worst
    and the best cell would take for a gap between them to be found. Without identities, none does.
    """
    names = np.array([ALL, *counts.breakdowns[attribute].names], dtype=object)
    for index, point in enumerate(counts.points):
        estimates = counts.fmr(attribute, index), counts.fnmr(attribute, index)
        comparable = large_enough(counts, attribute, index, *estimates)
        for rate, everyone, supported in zip(CLAIMS, estimates, comparable, strict=True):
            compared = is_compared(names) & ~np.isnan(everyone.value)
            if compared.sum() > 1:
                people = (counts.impostor if rate == "fmr" else counts.genuine)[attribute].people()
                cells = (
                    everyone.of(compared),
                    names[compared],
                    supported[compared],
                    people[compared],
                )
                gap = _gap(attribute, point, rate, *cells, CLAIMS[rate] * len(counts.points))
                if counts.nameless:
                    gap = gap._replace(
                        significant=0, raised_group="", raised=np.nan, people_needed=np.nan
                    )
                yield gap


def _gap(
    attribute: str,
    point: DecisionThreshold,
    rate: str,
    rates: Estimate,
    names: np.ndarray,
    supported: np.ndarray,
    people: np.ndarray,
    claims: int,
) -> Gap:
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
    ratio_low, ratio_high = np.concatenate(intervals.ratio_interval(rates, supported))
    gap_low, gap_high = np.concatenate(intervals.gap_interval(rates, supported))
    return Gap(
        attribute=attribute,
        target_fmr=point.target,
        threshold=point.threshold,
        rate=rate,
        worst_group=names[worst],
        worst=ends[0],
        best_group=names[best] if others.any() else "",
        best=ends[1],
        ratio=fairness.ratio(ends),
        ratio_low=ratio_low,
        ratio_high=ratio_high,
        gap=fairness.gap(ends),
        gap_low=gap_low,
        gap_high=gap_high,
        significant=int(raised[worst]),
        raised_group=names[shown] if raised.any() else "",
        raised=rates.value[shown] if raised.any() else np.nan,
        people_needed=needed,
    )


def occupied(points: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows of `mixed` and `unknown` if they have no pairs. A real group always stays."""
    empty = ~(points.filter(["impostors", "genuine", "failed_share"]) > 0).any(axis=1)
    return points[~(empty & points["group"].isin(NOT_IN_GAPS))].reset_index(drop=True)


def counting_failures(fnmr: pd.Series, failed: pd.Series) -> pd.Series:
    """Return the FNMR when the share of comparisons that `failed` are rejections too."""
    return failed + (1 - failed) * fnmr

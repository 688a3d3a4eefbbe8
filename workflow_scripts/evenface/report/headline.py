"""The one threshold that the first screen tells of, and how each error is spread there."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from evenface.exhibits.disparities import (
    ANOTHER_WAY,
    FMR,
    FNMR,
    PAIR_ERRORS,
    Disparity,
    ErrorKind,
    rates_by_group,
)
from evenface.exhibits.findings import Check
from evenface.exhibits.rate_limits import LIMITS
from evenface.report import contributions
from evenface.stats.intervals import Estimate
from evenface.stats.sample_size import rounded_up
from evenface.stats.standing import ABOVE, compared, standings
from evenface.study.results import OperatingPoint, Results, Value
from evenface.util.groups import ALL
from evenface.util.names import RAW

NO_SCORE = ErrorKind(
    name="no_score",
    title="No result",
    meaning="A person's comparison gives no score",
    suffers="left without any result",
    happens="comparisons of a person with themselves give no result",
    safeguard=ANOTHER_WAY,
)
PAIRS = {FMR: "impostors", FNMR: "genuine"}


@dataclass(frozen=True)
class Headline:
    """What the answers on one study, and the tables and picture beside them, are made from."""

    point: OperatingPoint
    disparities: Sequence[Disparity]
    """Each kind of error that is shown, for the groups and for each attribute."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """Labelled sentences for "What was counted"."""
    gap_elsewhere: bool = False
    """Whether none is clear here, and one is at another threshold."""
    beyond_limits: Mapping[Disparity, Sequence[str]] = field(default_factory=dict)
    """Who breaks a limit of the gate here and is not named: groups, or everyone."""
    people_needed: Mapping[str, float] = field(default_factory=dict)
    """Where no gap is clear: for the groups that are too small, the size that it would take."""

    @property
    def clear(self) -> list[Disparity]:
        """Those in which a group stands out, the largest first. One between groups leads."""
        clear = sorted(
            (each for each in self.disparities if each.clear),
            key=lambda each: (not each.named, -each.size, each.attribute, each.kind.name),
        )
        first = [each for each in clear if each.attribute == "group"][:1]
        return list(dict.fromkeys([*first, *clear]))

    @property
    def leading(self) -> list[Disparity]:
        """The one or two that the first sentence has room for."""
        return self.clear[:2]

    def of(self, attribute: str = "group") -> list[Disparity]:
        """Return those of one breakdown, the clear ones first."""
        ordered = dict.fromkeys([*self.clear, *self.disparities])
        return [each for each in ordered if each.attribute == attribute]


def headline_of(
    results: Results, checks: Collection[Check] = (), point: OperatingPoint | None = None
) -> Headline:
    """Return what the raw score does to each group, at `point` or else at the most telling one.

    `checks` are the gate's, of this study.
    """
    by_point = {each: pair_disparities(results, each) for each in results.reported_points}
    point = point or _most_telling(results, by_point, checks)
    points, further = results.points(RAW, point), contributions.further_errors(results)
    optional = [error.disparity for error in further if not error.always_shown]
    if not any(error.covers_unscored_pairs for error in further):
        optional.append(_unscored_pairs(points, results.nameless))
    disparities = [*by_point[point], *(error.disparity for error in further if error.always_shown)]
    disparities += [each for each in optional if _worth_showing(each, points[FNMR][ALL])]
    facts = {label: text for error in further for label, text in error.facts.items()}
    beyond_limits = _beyond_limits(disparities, point, checks)
    headline = Headline(point, tuple(disparities), facts, beyond_limits=beyond_limits)
    if headline.clear:
        elsewhere = not any(each.clear for each in headline.of("group")) and any(
            each.clear and each.attribute == "group" for at in by_point.values() for each in at
        )
        return replace(headline, gap_elsewhere=elsewhere)
    elsewhere = any(each.clear for at in by_point.values() for each in at)
    return replace(headline, gap_elsewhere=elsewhere, people_needed=_people_needed(results, point))


def pair_disparities(results: Results, point: OperatingPoint) -> list[Disparity]:
    """Return the raw score's FMR and FNMR, for the groups and then for each attribute."""
    disparities = []
    for attribute in ("group", *results.attributes):
        if (points := results.points(RAW, point, attribute)).empty:
            continue
        for rate, kind in PAIR_ERRORS.items():
            rates = rates_by_group(points, rate, f"{rate}_supported")
            standing = _standings(results, point, attribute, rate, points)
            pairs, sides = points[PAIRS[rate]], results.sides(attribute)
            disparities.append(Disparity.of(kind, rates, pairs, standing, attribute, sides))
    return disparities


def _standings(
    results: Results, point: OperatingPoint, attribute: str, rate: str, points: pd.DataFrame
) -> pd.Series:
    if (column := f"{rate}_standing") in points:
        return points[column]
    # Before format version 5, the tables told only of the highest group that is above another.
    gaps = results.gaps_at(RAW, point)
    raised = gaps.loc[(gaps["attribute"] == attribute) & (gaps["rate"] == rate), "raised_group"]
    return pd.Series(np.where(points.index.isin(raised), ABOVE, 0), points.index)


def _most_telling(
    results: Results,
    by_point: Mapping[OperatingPoint, Sequence[Disparity]],
    checks: Collection[Check],
) -> OperatingPoint:
    """Return one of the user's thresholds, or else a target. Ties go to the first."""

    def shows(point: OperatingPoint) -> tuple[bool, ...]:
        clear = [each.attribute for each in by_point[point] if each.clear]
        broken = any(check.outcome == "broken" and is_at(check, point) for check in checks)
        supported = bool(results.points(RAW, point)["supported"][ALL])
        return broken, bool(clear), supported, "group" in clear

    candidates = [point for point in by_point if point.in_use] or list(by_point)
    shown = [shows(point) for point in candidates]
    if not any(map(any, shown)) and not candidates[0].in_use:
        return max(candidates, key=lambda point: point.target)
    return candidates[shown.index(max(shown))]


def _beyond_limits(
    disparities: Sequence[Disparity], point: OperatingPoint, checks: Collection[Check]
) -> dict[Disparity, list[str]]:
    """A limit goes by the estimate, so a group can break it without being clearly above others."""
    broken = {
        (check.attribute, LIMITS[check.limit][0], check.group)
        for check in checks
        if check.outcome == "broken" and check.limit in LIMITS and is_at(check, point)
    }
    named = {(each.attribute, group) for each in disparities for group in each.named}
    by_disparity = {
        each: [
            group
            for group in (ALL, *each.ratios)
            if (each.attribute, each.kind.name, group) in broken
            and (each.attribute, group) not in named
        ]
        for each in disparities
    }
    return {each: groups for each, groups in by_disparity.items() if groups}


def is_at(check: Check, point: OperatingPoint) -> bool:
    """Tell whether a check of the gate was made at this threshold."""
    target = check.measured_at.get("target_fmr", math.nan)
    if point.in_use:
        return math.isnan(target) and check.measured_at.get("threshold") == point.threshold
    return target == point.target


def _worth_showing(disparity: Disparity, fnmr: float) -> bool:
    """A high rate that is not clear counts if it costs more than everyone's rejections do."""
    return disparity.clear or any(disparity.rates[g].value > fnmr for g in disparity.unsure)


def _unscored_pairs(points: pd.DataFrame, nameless: bool) -> Disparity:
    """Keep a group from looking well served on the few pairs that were scored.

    A person's comparisons tend to fail together, so each person counts as a single trial.
    """
    shares, lost = points["failed_share"].astype(float), points["failed_share"] == 1
    pairs = (points["genuine"] / (1 - shares)).mask(lost, 1)
    trials = np.fmin(points["people"], pairs).to_numpy(dtype=float)
    estimate = Estimate(shares.to_numpy(), np.zeros((len(shares), 2)), trials, trials, True)
    standing = pd.Series(0 if nameless else standings(estimate, points.index, 1), points.index)
    rates = {str(group): Value(share) for group, share in shares.items()}
    return Disparity.of(NO_SCORE, rates, pairs, standing.mask(lost, ABOVE))


def _people_needed(results: Results, point: OperatingPoint) -> dict[str, float]:
    """Return what would support each small group's FMR, or else what would find a twofold gap."""
    groups = compared(results.points(RAW, point))
    needed = groups.loc[groups["fmr_supported"] == 0, "people_needed"]
    if (groups["fmr_supported"] != 0).all():
        gaps = results.gaps_at(RAW, point).query("attribute == 'group'")
        for_gap = gaps.get("people_needed", pd.Series(dtype=float)).dropna()
        needed = pd.Series(for_gap.iloc[0] if len(for_gap) else math.nan, groups.index)
    needed = needed[needed > groups["people"][needed.index]].sort_index()
    return {str(group): rounded_up(people) for group, people in needed.items()}

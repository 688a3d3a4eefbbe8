"""Which group fares worst, by how much, and what the data is too small to tell."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from evenface.data.roles import ENROLMENT, PROBE
from evenface.exhibits.disparities import Disparity
from evenface.exhibits.findings import INLINE, OPTIONAL, Finding
from evenface.report.headline import pair_disparities
from evenface.report.too_small import MOST_LISTED, too_small, too_small_for_gap
from evenface.stats.population import PAIRS
from evenface.stats.standing import compared
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import ALL, MIXED, NOT_IN_GAPS
from evenface.util.names import RAW
from evenface.util.wording import NO_IDENTITIES, factor, listed, percent, threshold
from evenface.util.wording import rate as round_rate

ERRORS = {"fmr": "false matches", "fnmr": "false non-matches"}
FEWEST_FOR_COUPLES = 5
"""Of fewer false matches, two couples give most by chance."""


@dataclass(frozen=True, kw_only=True)
class GroupGap:
    """The highest and the lowest of the groups' rates, as in a row of `gaps.csv`."""

    worst_group: str
    worst: float
    best_group: str | None
    """None if no other group has enough pairs to be compared with."""
    best: float
    ratio: float
    ratio_low: float
    ratio_high: float
    raised_group: str | None
    """The highest group that is clearly above another. The worst may be too small for that."""


@dataclass(frozen=True, kw_only=True)
class RateFinding:
    """FMR or FNMR at one threshold."""

    everyone: float
    named_group: str | None = None
    """The first of the groups that are clearly above the others together."""
    gap: GroupGap | None = field(default=None, metadata=INLINE)
    """None without two groups to compare."""

    @property
    def raised_group(self) -> str | None:
        """The highest group that is clearly above another."""
        return self.gap.raised_group if self.gap else None


@dataclass(frozen=True, kw_only=True)
class ThresholdFinding(Finding):
    """What the raw scores show at one threshold."""

    target_fmr: float
    """NaN for a threshold of the user's."""
    threshold: float
    fmr: RateFinding
    fnmr: RateFinding
    reached: bool
    more_people_needed: Mapping[str, float] | None = field(default=None, metadata=OPTIONAL)
    """For each group that is too small for the target."""
    more_pairs_needed: Mapping[str, float] | None = field(default=None, metadata=OPTIONAL)
    """Takes the place of `more_people_needed` if the pairs name no identities."""


def threshold_finding(results: Results, point: OperatingPoint) -> ThresholdFinding:
    """Return what the raw scores show at one threshold."""
    points, gaps = results.points(RAW, point), results.gaps_at(RAW, point)
    everyone = points.loc[ALL]
    group_gaps = gaps[gaps["attribute"] == "group"].set_index("rate")
    disparities = pair_disparities(results, point)
    of_groups = {each.kind.name: each for each in disparities if each.attribute == "group"}
    fmr, fnmr = (_rate_finding(of_groups[rate], group_gaps) for rate in ERRORS)
    small = points[(points["supported"] == 0) & ~points.index.isin(NOT_IN_GAPS)]
    needed = (small["people_needed"] - small["people"]).clip(lower=0).to_dict()
    unit = "impostor pairs" if results.nameless else "people"
    sentences = [_overall(everyone, point), *_not_reached(everyone, point)]
    for rate, gap in group_gaps.iterrows():
        if (disparity := of_groups[str(rate)]).clear:
            sentences.append(_standing_out(disparity, points))
        elif rate == "fmr" or gap["raised_group"]:
            sentences += [_gap(gap, points, str(rate)), *too_small_for_gap(gap, unit)]
    sentences += _couples(points.drop(ALL) if results.groups else points)
    sentences += [
        f"By {each.attribute}: {_standing_out(each, results.points(RAW, point, each.attribute))}"
        for each in disparities
        if each.clear and each.attribute != "group"
    ]
    sentences += too_small(points, point, unit, fmr.named_group)
    return ThresholdFinding(
        target_fmr=point.target,
        threshold=everyone["threshold"],
        fmr=fmr,
        fnmr=fnmr,
        reached=point.instead is None,
        more_people_needed=None if results.nameless else needed,
        more_pairs_needed=needed if results.nameless else None,
        text=" ".join(sentences),
    )


def _rate_finding(disparity: Disparity, group_gaps: pd.DataFrame) -> RateFinding:
    rate, everyone = disparity.kind.name, disparity.rates[ALL].value
    if rate not in group_gaps.index:
        return RateFinding(everyone=everyone)
    gap = group_gaps.loc[rate]
    return RateFinding(
        everyone=everyone,
        named_group=next(iter(disparity.named), None),
        gap=GroupGap(
            worst_group=gap["worst_group"],
            worst=gap["worst"],
            best_group=gap["best_group"] or None,
            best=gap["best"],
            ratio=gap["ratio"],
            ratio_low=gap["ratio_low"],
            ratio_high=gap["ratio_high"],
            raised_group=gap["raised_group"] or None,
        ),
    )


def caveats(results: Results) -> Iterator[str]:
    """Yield what qualifies every finding of a study."""
    failed = results.points(RAW, results.reported_points[0])["failed_share"].drop(ALL).dropna()
    if results.has_gaps and failed.max() > 0:
        yield (
            f"Failed photos or comparisons cost '{failed.idxmax()}' most: {percent(failed.max())} "
            f"of its genuine pairs, against {percent(failed.min())} for '{failed.idxmin()}'. The "
            "groups' rates leave those out."
        )
    if results.calibrators and results.counting and results.counting.population != PAIRS:
        raw, calibrated = (
            results.points(m, results.reported_points[-1]) for m in (RAW, results.calibrators[0])
        )
        if lost := [
            f"'{group}'" for group in raw.index[(raw["weight"] > 0) & ~(calibrated["weight"] > 0)]
        ]:
            yield (
                f"No two people of {listed(lost)} share a fold. So `population` leaves them out of "
                "the calibrators' thresholds, saved ones too, but not out of the raw score's. "
                "Lower `folds`, or add people."
            )
    if results.nameless:
        yield (
            "The pairs name no identities, so each is taken as independent, and every interval may "
            f"be too narrow. No group is named, and no threshold is saved. {NO_IDENTITIES}"
        )


def pairs_counted(results: Results) -> str:
    """Say which pairs the rates rest on, and how groups weigh in everyone's FMR."""
    raw, asked = results.points(RAW, results.reported_points[0]), results.counting
    if "impostors_available" not in raw or asked is None:
        return ""

    def impostors(everyone: pd.Series) -> str:
        counted, available = everyone[["impostors", "impostors_available"]]
        return (
            f"{counted:,.0f} of the {available:,.0f}"
            if counted < available
            else f"all {counted:,.0f}"
        )

    everyone = raw.loc[ALL]
    genuine = f"{everyone['genuine']:,.0f} genuine pairs"
    if everyone["genuine"] < everyone["genuine_represented"]:
        genuine += f" (a sample of about {everyone['genuine_represented']:,.0f})"
    kind = "impostor pairs"
    if results.groups and not raw["impostors"].get(MIXED):
        kind += " within a group"
    if math.isnan(everyone["impostors_available"]):
        text = f"Rates count the list's {genuine} and {everyone['impostors']:,.0f} {kind}."
    elif not asked.every_pair:
        text = (
            f"Rates count the list's {genuine}, and {impostors(everyone)} {kind} that share a fold."
        )
    else:
        text = f"The raw score is judged on {genuine} and {impostors(everyone)} {kind}."
        if results.calibrators and results.cosine:
            within = results.points(results.calibrators[0], results.reported_points[-1]).loc[ALL]
            text += f" A calibrator is judged on {impostors(within)} whose people share a fold."
    if roles := asked.roles:
        a, b = (" or ".join(f"'{name}'" for name in roles[role]) for role in (ENROLMENT, PROBE))
        text += f" Each pair is an enrolment photo ({a}) against a probe ({b})."
    weights = raw["weight"].drop(ALL).loc[lambda weight: weight > 0]
    if weights.empty or (len(weights) == 1 and asked.population == PAIRS):
        return text
    top = weights.nlargest(MOST_LISTED)
    each = [f"'{group}' {percent(weight)}" for group, weight in top.items()]
    if len(top) < len(weights):
        each.append("others the rest")
    how = "by their numbers of pairs" if asked.population == PAIRS else "as `population` says"
    return f"{text} In everyone's FMR, groups weigh {how}: {listed(each)}."


def _not_reached(everyone: pd.Series, point: OperatingPoint) -> Iterator[str]:
    if point.instead is not None and (tied := everyone["tied"]) > 1:
        matches = everyone["false_matches"] + everyone["genuine"] - everyone["false_non_matches"]
        place = threshold(everyone["threshold"])
        if tied + matches == everyone["impostors"] + everyone["genuine"]:
            place = f"the {'highest' if '<' in everyone['match_rule'] else 'lowest'} value, {place}"
        yield (
            f"An FMR of {round_rate(point.target)} cannot be reached: {tied:,.0f} scores tie at "
            f"{place}, and a threshold takes all of them or none."
        )


def couples_making_most(point: pd.Series) -> int:
    """Return 1 or 2 if so few couples of people make most of a row's false matches, and else 0."""
    errors = point["false_matches"]
    if errors < FEWEST_FOR_COUPLES:
        return 0
    counts = enumerate(("from_one_couple", "from_two_couples"), 1)
    return next((couples for couples, column in counts if 2 * point.get(column, 0) > errors), 0)


def _couples(points: pd.DataFrame) -> Iterator[str]:
    """Say where one or two couples of people make most of a group's false matches."""
    groups = points.loc[[couples_making_most(point) > 0 for _, point in points.iterrows()]]
    each = []
    for group, point in groups.nlargest(MOST_LISTED, "fmr").iterrows():
        if couples_making_most(point) == 1:
            text = f"One couple of people makes {point['from_one_couple']:,.0f}"
        else:
            text = f"Two couples of people make {point['from_two_couples']:,.0f}"
        whose = "" if group == ALL else f" of '{group}'"
        each.append(f"{text} of the {point['false_matches']:,.0f} false matches{whose}.")
    if each:
        yield " ".join([*each, "They may be look-alikes, or one person under two names."])


def _with_interval(point: pd.Series, rate: str) -> str:
    low, high = percent(point[f"{rate}_low"]), percent(point[f"{rate}_high"])
    low = "0" if point[f"{rate}_low"] < point[rate] / 100 else low
    if point[rate] == 0:
        return f"none (at most {high})"
    return f"{percent(point[rate])} ({low} to {high})"


def _overall(everyone: pd.Series, point: OperatingPoint) -> str:
    rejects = f"rejects {_with_interval(everyone, 'fnmr')} of genuine pairs"
    if everyone["failed_share"] > 0:
        rejects += f", or {percent(everyone['fnmr_with_failures'])} if failures count"
    if point.in_use:
        accepts = f"accepts {_with_interval(everyone, 'fmr')} of impostor pairs"
        return f"At {point.title}, the model {accepts} and {rejects}."
    return f"At {point.title}, the model {rejects}."


def _gap(gap: pd.Series, points: pd.DataFrame, rate: str) -> str:
    if compared(points[rate]).nunique() == 1:
        return (
            f"The groups' rates of {ERRORS[rate]} are all {percent(gap['worst'])} on these pairs."
        )
    worst = _with_interval(points.loc[gap["worst_group"]], rate)
    if not gap["best_group"]:
        return (
            f"The highest rate of {ERRORS[rate]} is {worst} for '{gap['worst_group']}', and no "
            "other group has enough pairs to be compared with."
        )
    return (
        f"No group is shown to have more {ERRORS[rate]} than the others together, which is no "
        "proof that they are equal: "
        f"the highest rate is {worst} for '{gap['worst_group']}', {_ratio(gap)}."
    )


def _ratio(gap: pd.Series) -> str:
    """The interval is on the highest true rate over the lowest, whichever groups have those."""
    low, best = factor(gap["ratio_low"]), gap["best_group"]
    if math.isnan(gap["ratio"]):
        bound = f" (highest over lowest: {low} or more)" if gap["ratio_low"] > 1 else ""
        return f"while '{best}' has none{bound}"
    upper = (
        f"to {factor(gap['ratio_high'])}" if gap["ratio_high"] < 100 * gap["ratio"] else "or more"
    )
    return f"{factor(gap['ratio'])} times the rate of '{best}' (highest over lowest: {low} {upper})"


def _standing_out(disparity: Disparity, points: pd.DataFrame) -> str:
    """Return sentences on the groups that are named, alone spared, or high but not clearly."""
    rate = disparity.kind.name

    def each(groups: Sequence[str]) -> str:
        return listed(
            [
                f"'{group}' at {_with_interval(points.loc[group], rate)} against "
                f"{percent(disparity.others[group])}"
                for group in groups
            ]
        )

    parts = {
        f"Clearly more {ERRORS[rate]} than the others together": disparity.named,
        f"Alone spared {ERRORS[rate]}": [disparity.spared] if disparity.spared else [],
        "High, but not sure": disparity.unsure,
    }
    return " ".join(f"{opening}: {each(groups)}." for opening, groups in parts.items() if groups)

"""Which group fares worst, by how much, and what the data is too small to tell."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenface.core.names import RAW
from evenface.core.population import PAIRS
from evenface.core.results import Results, Where
from evenface.groups import ALL, MIXED, NOT_IN_GAPS
from evenface.protocol.roles import ENROLMENT, PROBE
from evenface.verdict.too_small import MOST_LISTED, too_small, too_small_for_gap
from evenface.wording import factor, listed, percent, threshold
from evenface.wording import rate as round_rate

ERRORS = {"fmr": "false matches", "fnmr": "false non-matches"}
GAP_KEYS = ("worst_group", "worst", "best_group", "best", "ratio", "ratio_low", "ratio_high")
FEWEST_FOR_COUPLES = 5
"""Of fewer false matches, two couples give most by chance."""


def finding(results: Results, where: Where) -> dict[str, Any]:
    """Return what the raw scores show at one threshold."""
    points, gaps = results.points(RAW, where), results.gaps_at(RAW, where)
    everyone = points.loc[ALL]
    own = gaps[gaps["attribute"] == "group"].set_index("rate")
    found: dict[str, Any] = {"target_fmr": where.target, "threshold": everyone["threshold"]}
    for rate in ERRORS:
        found[rate] = {"everyone": everyone[rate], "named_group": None}
        if rate in own.index:
            found[rate] |= own.loc[rate, list(GAP_KEYS)].to_dict()
            found[rate] |= {
                key: own.loc[rate, key] or None for key in ("best_group", "raised_group")
            }
            if own.loc[rate, "significant"]:
                found[rate]["named_group"] = own.loc[rate, "worst_group"]
    small = points[(points["supported"] == 0) & ~points.index.isin(NOT_IN_GAPS)]
    more = (small["people_needed"] - small["people"]).clip(lower=0).to_dict()
    unit = "impostor pairs" if results.nameless else "people"
    found["reached"] = where.instead is None
    found["more_pairs_needed" if results.nameless else "more_people_needed"] = more
    told = [
        (str(rate), row) for rate, row in own.iterrows() if rate == "fmr" or row["raised_group"]
    ]
    sentences = [
        _overall(everyone, where),
        *_not_reached(everyone, where),
        *(
            text
            for rate, row in told
            for text in (_gap(row, points, rate), *too_small_for_gap(row, unit))
        ),
        *_couples(points.drop(ALL) if results.groups else points),
        *_other_breakdowns(gaps),
        *too_small(points, where, unit, [found["fmr"].get("raised_group")]),
    ]
    return found | {"text": " ".join(sentences)}


def caveats(results: Results) -> Iterator[str]:
    """Yield what qualifies every finding of a study."""
    failed = results.points(RAW, results.wheres[0])["failed_share"].drop(ALL).dropna()
    if results.has_gaps and failed.max() > 0:
        yield (
            f"Failed photos or comparisons cost '{failed.idxmax()}' most: {percent(failed.max())} "
            f"of its genuine pairs, against {percent(failed.min())} for '{failed.idxmin()}'. The "
            "groups' rates leave those out."
        )
    if results.calibrators and results.counting and results.counting.population != PAIRS:
        raw, own = (results.points(m, results.wheres[-1]) for m in (RAW, results.calibrators[0]))
        if lost := [
            f"'{group}'" for group in raw.index[(raw["weight"] > 0) & ~(own["weight"] > 0)]
        ]:
            yield (
                f"No two people of {listed(lost)} share a fold. So `population` leaves them out of "
                "the calibrators' thresholds, saved ones too, but not out of the raw score's. "
                "Lower `folds`, or add people."
            )
    if results.nameless:
        yield (
            "The pairs name no identities, so each is taken as independent. If a person is in "
            "several, every interval is too narrow, and a gap may seem surer than it is."
        )


def pairs_counted(results: Results) -> str:
    """Say which pairs the rates rest on, and how groups weigh in everyone's FMR."""
    raw, asked = results.points(RAW, results.wheres[0]), results.counting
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
    kind = "impostor pairs" + " within a group" * bool(
        results.groups and not raw["impostors"].get(MIXED)
    )
    if math.isnan(everyone["impostors_available"]):
        text = f"Rates count the list's {genuine} and {everyone['impostors']:,.0f} {kind}."
    elif not asked.every_pair:
        text = (
            f"Rates count the list's {genuine}, and {impostors(everyone)} {kind} that share a fold."
        )
    else:
        text = f"The raw score is judged on {genuine} and {impostors(everyone)} {kind}."
        if results.calibrators:
            within = results.points(results.calibrators[0], results.wheres[-1]).loc[ALL]
            text += f" A calibrator is judged on {impostors(within)} whose people share a fold."
    if roles := asked.roles:
        a, b = (" or ".join(f"'{name}'" for name in roles[role]) for role in (ENROLMENT, PROBE))
        text += f" Each pair is an enrolment photo ({a}) against a probe ({b})."
    weights = raw["weight"].drop(ALL).loc[lambda own: own > 0]
    if len(weights) < 2 and asked.population == PAIRS:
        return text
    top = weights.nlargest(MOST_LISTED)
    each = [f"'{group}' {percent(weight)}" for group, weight in top.items()]
    each += ["others the rest"] * (len(top) < len(weights))
    how = "by their numbers of pairs" if asked.population == PAIRS else "as `population` says"
    return f"{text} In everyone's FMR, groups weigh {how}: {listed(each)}."


def _not_reached(everyone: pd.Series, where: Where) -> Iterator[str]:
    if where.instead is not None and (tied := everyone["tied"]) > 1:
        matches = everyone["false_matches"] + everyone["genuine"] - everyone["false_non_matches"]
        place = threshold(everyone["threshold"])
        if tied + matches == everyone["impostors"] + everyone["genuine"]:
            place = f"the {'highest' if '<' in everyone['match_rule'] else 'lowest'} value, {place}"
        yield (
            f"An FMR of {round_rate(where.target)} cannot be reached: {tied:,.0f} scores tie at "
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
    found = points.loc[[couples_making_most(point) > 0 for _, point in points.iterrows()]]
    each = []
    for group, point in found.nlargest(MOST_LISTED, "fmr").iterrows():
        one = couples_making_most(point) == 1
        couples = "One couple of people makes" if one else "Two couples of people make"
        each.append(
            f"{couples} {point['from_one_couple' if one else 'from_two_couples']:,.0f} of the "
            f"{point['false_matches']:,.0f} false matches" + f" of '{group}'" * (group != ALL) + "."
        )
    if each:
        yield " ".join([*each, "They may be look-alikes, or one person under two names."])


def _with_interval(point: pd.Series, rate: str) -> str:
    low, high = percent(point[f"{rate}_low"]), percent(point[f"{rate}_high"])
    low = "0" if point[f"{rate}_low"] < point[rate] / 100 else low
    if point[rate] == 0:
        return f"none (at most {high})"
    return f"{percent(point[rate])} ({low} to {high})"


def _overall(everyone: pd.Series, where: Where) -> str:
    rejects = f"rejects {_with_interval(everyone, 'fnmr')} of genuine pairs"
    if everyone["failed_share"] > 0:
        rejects += f", or {percent(everyone['fnmr_with_failures'])} if failures count"
    if where.in_use:
        accepts = f"accepts {_with_interval(everyone, 'fmr')} of impostor pairs"
        return f"At {where.title}, the model {accepts} and {rejects}."
    return f"At {where.title}, the model {rejects}."


def _gap(gap: pd.Series, points: pd.DataFrame, rate: str) -> str:
    if points[rate].drop([ALL, *NOT_IN_GAPS], errors="ignore").nunique() == 1:
        return (
            f"The groups' rates of {ERRORS[rate]} are all {percent(gap['worst'])} on these pairs."
        )
    worst = _with_interval(points.loc[gap["worst_group"]], rate)
    if not gap["best_group"]:
        return (
            f"The highest rate of {ERRORS[rate]} is {worst} for '{gap['worst_group']}', and no "
            "other group has enough pairs to be compared with."
        )
    if gap["significant"]:
        return f"'{gap['worst_group']}' fares worst on {ERRORS[rate]}: {worst}, {_ratio(gap)}."
    if raised := gap["raised_group"]:
        return (
            f"The groups differ in {ERRORS[rate]}: '{raised}' has "
            f"{_with_interval(points.loc[raised], rate)}, against {percent(gap['best'])} for "
            f"'{gap['best_group']}'. The rate of '{gap['worst_group']}' is higher still but "
            f"unsure: {worst}."
        )
    return (
        f"No group is shown to have more {ERRORS[rate]} than another, which is no proof that they "
        f"are equal: the highest rate is {worst} for '{gap['worst_group']}', {_ratio(gap)}."
    )


def _ratio(gap: pd.Series) -> str:
    """The interval is on the highest true rate over the lowest, whichever groups have those."""
    low, best = factor(gap["ratio_low"]), gap["best_group"]
    if math.isnan(gap["ratio"]):
        return f"while '{best}' has none" + f" (highest over lowest: {low} or more)" * bool(
            gap["ratio_low"] > 1
        )
    upper = (
        f"to {factor(gap['ratio_high'])}" if gap["ratio_high"] < 100 * gap["ratio"] else "or more"
    )
    return f"{factor(gap['ratio'])} times the rate of '{best}' (highest over lowest: {low} {upper})"


def _other_breakdowns(gaps: pd.DataFrame) -> Iterator[str]:
    for _, gap in gaps[(gaps["attribute"] != "group") & (gaps["raised_group"] != "")].iterrows():
        amount = "the most" if gap["significant"] else "more"
        yield (
            f"By {gap['attribute']}, '{gap['raised_group']}' has {amount} {ERRORS[gap['rate']]} "
            f"({percent(gap['raised'])}, against {percent(gap['best'])} for '{gap['best_group']}')."
        )

"""Which group fares worst, by how much, and what the data is too small to tell."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenface.core.names import RAW
from evenface.core.results import Results, Where
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.wording import factor, listed, percent

ERRORS = {"fmr": "false matches", "fnmr": "false non-matches"}
GAP_KEYS = ("worst_group", "worst", "best_group", "best", "ratio", "ratio_low", "ratio_high")
MOST_LISTED = 5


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
            found[rate]["raised_group"] = own.loc[rate, "raised_group"] or None
            if own.loc[rate, "significant"]:
                found[rate]["named_group"] = own.loc[rate, "worst_group"]
    small = points[(points["supported"] == 0) & ~points.index.isin(NOT_IN_GAPS)]
    more = (small["people_needed"] - small["people"]).clip(lower=0).to_dict()
    unit = "impostor pairs" if results.nameless else "people"
    found["more_pairs_needed" if results.nameless else "more_people_needed"] = more
    told = [
        (str(rate), row) for rate, row in own.iterrows() if rate == "fmr" or row["raised_group"]
    ]
    sentences = [
        _overall(everyone, where),
        *(_gap(row, points, rate) for rate, row in told),
        *_other_breakdowns(gaps),
        *_too_small(more, unit, where),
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
    if results.nameless:
        yield (
            "The pairs name no identities, so each is taken as independent. If a person is in "
            "several, every interval is too narrow, and a gap may seem surer than it is."
        )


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
    if gap["worst"] == gap["best"]:
        return (
            f"The groups' rates of {ERRORS[rate]} are all {percent(gap['worst'])} on these pairs."
        )
    worst = _with_interval(points.loc[gap["worst_group"]], rate)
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


def _too_small(more: dict[str, float], unit: str, where: Where) -> Iterator[str]:
    def remedy(count: float) -> str:
        if math.isnan(count):
            return ""
        if not count:
            return " (raise `evaluation_impostors`)"
        return f" (about {float(f'{count:.2g}'):,.0f} more {unit} needed)"

    if ALL in more:
        yield f"The data is too small to measure this FMR{remedy(more[ALL])}."
    elif more:
        groups = [f"'{group}'{remedy(count)}" for group, count in more.items()]
        if len(groups) > MOST_LISTED + 1:
            groups[MOST_LISTED:] = [f"{len(groups) - MOST_LISTED} other groups"]
        low = "everyone's" if where.in_use else "the target"
        yield f"An FMR as low as {low} could not be measured in {listed(groups)}."

"""Where too few people are the reason for a missing answer, and how many it would take."""

import math
from collections.abc import Iterator

import pandas as pd

from evenface.stats import sample_size
from evenface.stats.support import MIN_ERRORS
from evenface.study.results import OperatingPoint
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.wording import MORE_PAIRS, listed, percent

MOST_LISTED = 5


def too_small(
    points: pd.DataFrame, point: OperatingPoint, unit: str, raised_group: str | None
) -> Iterator[str]:
    """Say which FMRs went unmeasured. Nothing is missing for a group shown to be worse."""

    def each(needed: pd.Series) -> str:
        texts = [
            f"'{group}'{_need(points.loc[group], needed[group], unit)}" for group in needed.index
        ]
        if len(texts) > MOST_LISTED + 1:
            texts[MOST_LISTED:] = [f"{len(texts) - MOST_LISTED} other groups"]
        return listed(texts)

    precision = "even to within a factor of two"
    if not points["supported"][ALL]:
        text = f"The data is too small to measure this FMR, {precision}"
        if len(needed := holding_back(points)):
            weight = percent(points["weight"][needed.index].sum())
            yield f"{text}, since `population` gives {weight} of the weight to {each(needed)}."
        else:
            yield f"{text}{_need(points.loc[ALL], points['people_needed'][ALL], unit)}."
        return
    unmeasured = (points["supported"] == 0) & (points["fmr_supported"] == 0)
    if len(small := points[unmeasured & ~points.index.isin([*NOT_IN_GAPS, raised_group])]):
        low = "everyone's" if point.in_use else "the target"
        groups = each(small["people_needed"])
        yield f"An FMR as low as {low} could not be measured, {precision}, in {groups}."


def holding_back(points: pd.DataFrame) -> pd.Series:
    """Return the people needed in the groups whose weight alone keeps everyone's FMR unsupported.

    A weighted FMR has the variance of 1 / sum(weight^2 / pairs) pooled pairs. The groups are those
    that weigh more than their pairs would, and take more than an even part of what that sum may be.
    """
    none, everyone = pd.Series(dtype=float), points.loc[ALL]
    if "weight" not in points or (groups := points.drop(ALL).query("weight > 0")).empty:
        return none
    fmr = everyone["fmr" if math.isnan(everyone["target_fmr"]) else "target_fmr"]
    terms, allowed = groups["weight"] ** 2 / groups["impostors"], fmr / MIN_ERRORS
    heavy = groups["weight"] > (1 + 1e-9) * groups["impostors"] / everyone["impostors"]
    few = heavy & (terms > allowed / len(groups))
    if terms.sum() <= allowed or (left := allowed - terms[~few].sum()) <= 0:
        return none
    columns = ["impostors", "impostors_available", "people", "weight"]
    pairs, available, people, weight = groups.loc[few, columns].to_numpy(dtype=float).T
    rate = MIN_ERRORS * left / few.sum() / weight**2
    generated = pd.notna(everyone["impostors_available"])
    needed = sample_size.for_errors(pairs, available, people, rate, generated)
    return pd.Series(needed, groups.index[few])


def too_small_for_gap(gap: pd.Series, unit: str) -> Iterator[str]:
    """Say what it would take to find a gap, if a row of `gaps.csv` could well have missed one."""
    if not math.isnan(needed := gap.get("people_needed", math.nan)):
        yield (
            f"To find a {sample_size.RATIO}-fold gap in {sample_size.POWER:.0%} of studies, "
            f"'{gap['worst_group']}' and '{gap['best_group']}' would each need about "
            f"{needed:,.0f} {unit} like these."
        )


def _need(point: pd.Series, needed: float, unit: str) -> str:
    if math.isnan(needed):
        return ""
    if needed <= point["people"]:
        return f" ({MORE_PAIRS})"
    needed = sample_size.rounded_up(needed)
    return f" (it has {point['people']:,.0f} {unit}, and needs at least {needed:,.0f} like them)"

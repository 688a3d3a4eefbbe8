"""The errors that clearly fall on one group, and the threshold at which to tell of them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from evenface.core.names import RAW
from evenface.core.results import Results, Value, Where
from evenface.core.support import MIN_ERRORS
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.verdict import search
from evenface.verdict.allowances import TOLERATED, widened

FMR, FNMR, FPIR, NO_FACE, NO_SCORE = "fmr", "fnmr", "fpir", "no_face", "no_score"


class Burden(NamedTuple):
    """One kind of error that a group clearly meets more often than `reference` does."""

    kind: str
    group: str
    rate: Value
    reference: str
    reference_rate: float
    highest: bool = True
    """False if a group has a higher rate that rests on too little to be sure of."""
    attribute: str = "group"
    """Or the entry of `report_by` that `group` is a value of."""
    also: tuple[str, ...] = ()
    """Further groups whose rate is clearly above everyone's, the highest first."""
    gallery_size: int = 0
    slight: bool = False
    """Whether its rate is within `TOLERATED` times everyone's."""


def telling_point(results: Results) -> Where:
    """Return the user's threshold, or else the target that shows most. Of equals, the first."""

    def shows(where: Where) -> tuple[bool, bool, int, int]:
        raised = results.gaps_at(RAW, where).query("raised_group != ''")
        of_groups = int((raised["attribute"] == "group").sum())
        steady = bool(results.points(RAW, where)["supported"][ALL])
        return bool(len(raised)), steady, of_groups, len(raised)

    candidates = [where for where in results.wheres if where.in_use] or results.wheres
    shown = [shows(where) for where in candidates]
    if not any(map(any, shown)) and not candidates[0].in_use:
        return max(candidates, key=lambda where: where.target)
    return candidates[shown.index(max(shown))]


def burdens(results: Results, where: Where) -> list[Burden]:
    """Return what the verdict names: of the groups first, and slight ones after the others."""
    found = list(_of_pairs(results, where))
    if "identification" in results.tables:
        rows = told_search(results)
        found += _raised(FPIR, compared(rows), FPIR, int(rows["gallery_size"][ALL]))
    if "failures" in results.tables:
        found += _raised(NO_FACE, compared(failure_shares(results)), "share")
    else:
        found += _unscored(results.points(RAW, where))
    return sorted(found, key=lambda burden: (burden.attribute != "group", burden.slight))


def compared(points: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the groups that are set against each other."""
    return points.drop([ALL, *NOT_IN_GAPS], errors="ignore")


def clearly_above(rate: Value, level: float, looks: int) -> bool:
    """Tell whether a rate is over `TOLERATED` times a level, as one of so many `looks`."""
    if not (rate.ci_low > 0 and level > 0):
        return False
    value, low, high = map(math.log, (rate.value, rate.ci_low, rate.ci_high))
    return widened(Value(value, math.nan, low, high), looks).ci_low > math.log(TOLERATED * level)


def _rate(row: pd.Series, name: str) -> Value:
    return Value(row[name], math.nan, row[f"{name}_low"], row[f"{name}_high"])


def _of_pairs(results: Results, where: Where) -> Iterator[Burden]:
    for gap in results.gaps_at(RAW, where).query("raised_group != ''").itertuples():
        points = results.points(RAW, where, gap.attribute)
        groups = compared(points).sort_values(gap.rate, ascending=False)
        looks = len(groups) * len(results.wheres)
        also = tuple(
            str(group)
            for group, row in groups.drop(gap.raised_group).iterrows()
            if clearly_above(_rate(row, gap.rate), points[gap.rate][ALL], looks)
        )
        rate, highest = _rate(points.loc[gap.raised_group], gap.rate), bool(gap.significant)
        named = gap.rate, gap.raised_group, rate, gap.best_group, gap.best
        if gap.best > points[gap.rate][ALL]:  # the lower groups are all too small to compare with
            named = *named[:3], ALL, points[gap.rate][ALL]
        slight = bool(rate.value <= TOLERATED * points[gap.rate][ALL])
        yield Burden(*named, highest, gap.attribute, also, slight=slight)


def told_search(results: Results) -> pd.DataFrame:
    """Return, by group, the search to tell of.

    That is the largest gallery in which a group is named, at the first threshold that names one.
    With none named, it is the largest gallery at the first threshold.
    """
    galleries = [
        own.set_index("group")
        for _, rows in search.settings_of(results)
        for _, own in reversed(
            list(rows[rows["rank"] == rows["rank"].min()].groupby("gallery_size"))
        )
    ]
    return max(galleries, key=lambda rows: bool(compared(rows)["raised"].any()))


def failure_shares(results: Results) -> pd.DataFrame:
    """Return, by group, the first kind of failure to find a face that names a group."""
    tables = results.tables["failures"].set_index("group").groupby(["kind", "unit"], sort=False)
    return max((rows for _, rows in tables), key=lambda rows: bool(rows["raised"].any()))


def _raised(kind: str, groups: pd.DataFrame, column: str, size: int = 0) -> Iterator[Burden]:
    groups = groups.dropna(subset=column)
    for group, row in groups[groups["raised"] == 1].nlargest(1, column).iterrows():
        lower = groups[groups[column] < row[column]]
        best = lower.sort_values(["supported", column], ascending=[False, True]).iloc[0]
        named = str(group), _rate(row, column), str(best.name), best[column]
        yield Burden(kind, *named, bool(row[column] >= groups[column].max()), gallery_size=size)


def _unscored(points: pd.DataFrame) -> Iterator[Burden]:
    """Yield the group that most often got no score, if that costs it more than rejections do.

    No test stands behind this. It keeps a group from looking well served on its few scored pairs.
    """
    shares = compared(points)["failed_share"].dropna()
    if len(shares) < 2 or not shares.max() > 2 * shares.min():
        return
    group, share = str(shares.idxmax()), shares.max()
    many = share * points["genuine"][group] >= MIN_ERRORS * (1 - share)
    if many and share > points[FNMR][ALL]:
        yield Burden(NO_SCORE, group, Value(share), str(shares.idxmin()), shares.min())

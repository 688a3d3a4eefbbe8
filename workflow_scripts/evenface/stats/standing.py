"""Where each group's rate stands against that of the other groups together."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from evenface.stats import intervals
from evenface.stats.counting import Counts
from evenface.stats.intervals import ALPHA, Estimate
from evenface.stats.rates import share
from evenface.util.groups import ALL, NOT_IN_GAPS

LEAST_RATIO = 1.25
"""A rate that is nearer than this factor to the others' is never singled out, however surely."""
ABOVE, BELOW = 1, -1
STRICTER_BELOW = 10
"""A few people give most errors. A group that by luck has none of them looks both low and steady,
so the level for a low rate is divided by this."""


Rows = TypeVar("Rows", pd.Series, pd.DataFrame)


def compared(rows: Rows) -> Rows:
    """Return the rows of the groups that are set against each other."""
    return rows.drop([ALL, *NOT_IN_GAPS], errors="ignore")


def is_compared(names: Iterable[str]) -> np.ndarray:
    """Return a mask of the same, given the groups' names."""
    return np.array([name not in (ALL, *NOT_IN_GAPS) for name in names], bool)


class Contrast(NamedTuple):
    """The rate over all the pairs of the other groups, and a group's own rate over that."""

    others: float
    ratio: float


def against_others(rates: Mapping[str, float], pairs: Mapping[str, float]) -> dict[str, Contrast]:
    """Return each group's contrast, the highest ratio first. It takes two groups with pairs."""
    groups = sorted(compress(rates, is_compared(rates)))
    groups = [group for group in groups if not math.isnan(rates[group]) and pairs[group] > 0]
    if len(groups) < 2:
        return {}
    own = np.array([rates[group] for group in groups], float)
    weights = weights_of_others(np.array([pairs[group] for group in groups], float))
    others = share(weights @ own, weights.sum(axis=1))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(own == others, 1, own / others)
    rows = np.c_[others, ratios].tolist()
    return {groups[index]: Contrast(*rows[index]) for index in np.lexsort((-own, -ratios))}


def weights_of_others(pairs: np.ndarray) -> np.ndarray:
    """Return a row of the groups' weights for each group, in which its own is 0."""
    return np.where(np.eye(len(pairs), dtype=bool), 0.0, pairs)


def standings(rates: Estimate, names: Sequence[str] | np.ndarray, looks: float) -> np.ndarray:
    """Return `ABOVE` or `BELOW` for each rate that is clearly and materially so, and else 0.

    The first row is everyone's. Each side is a one-sided test, with Bonferroni's correction for
    the groups and for the number of such sets of rates, the `looks`, that a study takes.
    """
    result = np.zeros(len(names), dtype=int)
    judged = is_compared(names) & (rates.pairs > 0) & ~np.isnan(rates.value)
    if judged.sum() < 2:
        return result
    groups = rates.at(judged)
    weights = weights_of_others(groups.pairs)
    others = rates.at(np.r_[0, np.flatnonzero(judged)]).mixed(
        weights / weights.sum(axis=1, keepdims=True)
    )
    alpha = 2 * ALPHA / (looks * judged.sum())

    def exceeds(first: Estimate, second: Estimate, alpha: float) -> np.ndarray:
        clear = intervals.quotient_interval(first, second, alpha)[0] > 1
        return clear & (first.value >= LEAST_RATIO * second.value)

    above, below = exceeds(groups, others, alpha), exceeds(others, groups, alpha / STRICTER_BELOW)
    result[judged] = np.select([above, below], [ABOVE, BELOW])
    return result


def standing_columns(counts: Counts, attribute: str, attributes: int = 1) -> pd.DataFrame:
    """Return `fmr_standing` and `fnmr_standing` for the rows of `rate_tables.operating_points`.

    `attributes` is the number of breakdowns that the study reports, that by group included. FMR is
    an audit's primary outcome, and its intervals are the wider, since each pair is left out with
    both of its people. So its thresholds, which share their errors, count as the root of their
    number. FNMR gets half the level, and the full correction.
    """
    names, points = [ALL, *counts.breakdowns[attribute].names], range(len(counts.points))
    tests = {
        "fmr_standing": (counts.fmr, attributes * math.sqrt(len(points))),
        "fnmr_standing": (counts.fnmr, attributes * 2 * len(points)),
    }
    return pd.DataFrame(
        {
            column: np.concatenate([standings(rate(attribute, at), names, looks) for at in points])
            for column, (rate, looks) in tests.items()
        }
    )

"""One threshold for each category, fitted on half of the reference group and tested on others.

The seed picks the half. Where it has fewer than 10 / `fmr` pairs of a category, or fewer than 10
people in an area, the single threshold stands in. The intervals on the spread take no credit for
categories that move together.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenface.analyses.beards import SPREAD
from evenface.analyses.beards.categories import CATEGORIES, SIDES
from evenface.analyses.beards.photos import Faces
from evenface.analyses.beards.rates import count_rules
from evenface.data.folds import assign_folds
from evenface.stats import fairness, intervals
from evenface.stats.all_pairs import AllPairs
from evenface.stats.rates import allowed_false_matches
from evenface.stats.support import MIN_ERRORS, MIN_PEOPLE
from evenface.stats.thresholds import find_thresholds

SINGLE, BY_CATEGORY = "single", "by_category"
SPREAD_COLUMNS = SPREAD.without("study", "group")


@dataclass(frozen=True)
class Fit:
    """The thresholds, and the people whom they must not be tested on."""

    identities: np.ndarray
    single: float
    by_category: np.ndarray
    """Each category's threshold, or NaN where its pairs or people were too few."""


def fit(reference: Faces, fmr: float, seed: int, pairs: AllPairs) -> Fit | None:
    """Fit on half of the people. Return None if their pairs are too few for even one threshold.

    `pairs` are those of `reference`. What they have kept from a pass is not multiplied again.
    """
    half = assign_folds(((name, "") for name in reference.identity.tolist()), 2, seed)
    faces, pairs = _part(reference, [half[name] == 1 for name in reference.identity], pairs)
    if not allowed_false_matches(pairs.impostors, fmr):
        return None
    by_category = [_fit_category(faces, pairs, a, b, fmr) for a, b in SIDES]
    return Fit(np.unique(faces.identity), find_thresholds(pairs, [fmr])[0], np.array(by_category))


def judge(
    faces: Faces, fitted: Fit, fmr: float, pairs: AllPairs
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one group's rates and spread under both rules, on people outside the fit."""
    faces, pairs = _part(faces, ~pd.Index(faces.identity).isin(fitted.identities), pairs)
    is_fitted = ~np.isnan(fitted.by_category)
    by_category = np.where(is_fitted, fitted.by_category, fitted.single)
    rules = np.array([np.full(len(SIDES), fitted.single), by_category])
    counted = count_rules(faces, pairs, rules)
    tallies = dict(zip((SINGLE, BY_CATEGORY), counted, strict=True))
    tables = {rule: tally.table(fmr) for rule, tally in tallies.items()}
    tables[SINGLE]["fitted"] = 0
    tables[BY_CATEGORY]["fitted"] = np.append(is_fitted, is_fitted.any()).astype(int)
    # Both rules are judged on the same categories.
    compared = np.all([table["supported"] for table in tables.values()], axis=0)
    compared[len(CATEGORIES)] = False
    spread = [
        (rule, *_spread(tally.fmr().of(compared), tables[rule].iloc[-1]))
        for rule, tally in tallies.items()
    ]
    rates = pd.concat(tables, names=["rule"]).reset_index("rule")
    return rates, pd.DataFrame(spread, columns=SPREAD_COLUMNS)


def _part(faces: Faces, chosen: ArrayLike, pairs: AllPairs) -> tuple[Faces, AllPairs]:
    rows = np.flatnonzero(chosen)
    return faces.where(rows), pairs.among(rows)


def _fit_category(faces: Faces, whole: AllPairs, a: int, b: int, fmr: float) -> float:
    sides = [np.flatnonzero(faces.area == area) for area in sorted({a, b})]
    if min(np.unique(faces.person[side]).size for side in sides) < MIN_PEOPLE:
        return np.nan
    pairs = whole.among(np.concatenate(sides), None if a == b else sides[0].size)
    if allowed_false_matches(pairs.impostors, fmr) < MIN_ERRORS:
        return np.nan
    return find_thresholds(pairs, [fmr])[0]


def _spread(fmrs: intervals.Estimate, overall: pd.Series) -> tuple[float, ...]:
    return (
        fmrs.value.size,
        fairness.ratio(fmrs.value),
        *np.concatenate(intervals.ratio_interval(fmrs)),
        fairness.gap(fmrs.value),
        *np.concatenate(intervals.gap_interval(fmrs)),
        *overall[["fmr", "ci_low", "ci_high", "fnmr", "fnmr_low", "fnmr_high"]],
    )

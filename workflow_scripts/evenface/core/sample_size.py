"""How many people like those of a study it would take to answer what the study could not.

Variance falls as one over the people, and not as one over the pairs, which share people.
"""

import math

import numpy as np
from scipy.special import ndtri

from evenface.core.intervals import ALPHA, Estimate
from evenface.core.rates import share
from evenface.core.support import MIN_ERRORS, MIN_PEOPLE, enough_errors

PRECISION = 0.3
"""The half-width of a rate's 95% interval, as a share of the rate."""
RATIO, POWER = 2, 0.8
"""The gap between two groups that a study should find, and how often."""
PILOT_PEOPLE = 30
"""Fewer tell too little of how people differ for a forecast."""


def for_errors(
    pairs: np.ndarray,
    available: np.ndarray | float,
    people: np.ndarray,
    rate: np.ndarray | float,
    generated: bool,
) -> np.ndarray:
    """Return the fewest people whose pairs would support an FMR of `rate`. It is only a floor.

    Generated pairs grow with the square of the people, and a given list with their number.
    """
    pairs = np.where(np.isnan(available), pairs, available)
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = (MIN_ERRORS / (np.asarray(rate, float) * pairs)) ** (0.5 if generated else 1)
        needed = np.maximum(np.ceil(people * factor), MIN_PEOPLE)
    return np.where(np.isfinite(needed), needed, np.nan)


def for_precision(rates: Estimate, people: np.ndarray) -> np.ndarray:
    """Return the people that would give each rate to within `PRECISION`."""
    needed = people * _relative_variance(rates, people) * (ndtri(1 - ALPHA / 2) / PRECISION) ** 2
    return np.array([rounded_up(one) for one in np.maximum(needed, PILOT_PEOPLE)])


def for_ratio(two: Estimate, people: np.ndarray, comparisons: float) -> float:
    """Return the people that each of two groups must have for a gap of `RATIO` to be found.

    A group that has more keeps them. It is NaN if the two have enough already.
    """
    variance = _relative_variance(two, people)
    allowed = (math.log(RATIO) / (ndtri(1 - ALPHA / 2 / comparisons) + ndtri(POWER))) ** 2
    if not variance.sum() > allowed:
        return math.nan
    small, large = np.argsort(people)
    if (each := people @ variance / allowed) < people[large]:
        each = people[small] * variance[small] / (allowed - variance[large])
    return rounded_up(each)


def rounded_up(people: float) -> float:
    """Return the next whole number that has at most two significant digits."""
    if not people > 0:
        return people
    step = 10 ** max(math.floor(math.log10(people)) - 1, 0)
    return float(math.ceil(people / step) * step)


def _relative_variance(rates: Estimate, people: np.ndarray) -> np.ndarray:
    """Return each rate's variance over its square, or NaN if the study is too small a pilot."""
    telling = (people >= PILOT_PEOPLE) & enough_errors(rates.value * rates.pairs)
    return np.where(telling, share(rates.variance(), rates.value**2), np.nan)

"""How many people like those of a study it would take to answer what the study could not.

Variance falls as one over the people, and not as one over the pairs, which share people.
"""

import math

import numpy as np
from scipy.special import ndtri

from evenface.stats.intervals import ALPHA, Estimate
from evenface.stats.rates import share
from evenface.stats.support import MIN_ERRORS, MIN_PEOPLE, enough_errors

PRECISION = 0.3
"""The half-width of a rate's 95% interval, as a share of the rate."""
RATIO, POWER = 2, 0.8
"""The ratio between two groups' rates that a study should detect, and the statistical power."""
PILOT_PEOPLE = 30
"""No forecast is made from fewer people: their variance is too uncertain."""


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
    return np.array([rounded_up(count) for count in np.maximum(needed, PILOT_PEOPLE)])


def for_ratio(two: Estimate, people: np.ndarray, comparisons: float) -> float:
    """Return the people that each of two groups must have for a gap of `RATIO` to be found.

    A group that has more keeps them. It is NaN if the two have enough already.
    """
    variance = _relative_variance(two, people)
    allowed = (math.log(RATIO) / (ndtri(1 - ALPHA / 2 / comparisons) + ndtri(POWER))) ** 2
    if not variance.sum() > allowed:
        return math.nan
    small, large = np.argsort(people)
    if (per_group := people @ variance / allowed) < people[large]:
        per_group = people[small] * variance[small] / (allowed - variance[large])
    return rounded_up(per_group)


def for_support(trials: float, people: float, rate: float, generated: bool) -> float:
    """Return the people with whom an unsupported rate would be supported.

    If it has the errors, and too few people carry them, it is twice as many.
    """
    needed = float(for_errors(np.array(trials), math.nan, np.array(people), rate, generated))
    return rounded_up(2 * people if needed <= people else needed)


def for_limit(value: float, low: float, high: float, limit: float, people: float) -> float:
    """Return the people with whom an estimate's interval would no longer hold a limit.

    The interval shrinks on the scale of square roots, so that a rate of 0 has an answer too.
    """
    end = high if value <= limit else low
    margin, room = (abs(math.sqrt(max(x, 0)) - math.sqrt(max(value, 0))) for x in (end, limit))
    if not (room > 0 and math.isfinite(margin)):
        return math.nan
    return rounded_up(max(people * (margin / room) ** 2, people + 1))


def rounded_up(people: float) -> float:
    """Return the next whole number that has at most two significant digits."""
    if not people > 0:
        return people
    step = 10 ** max(math.floor(math.log10(people)) - 1, 0)
    return float(math.ceil(people / step) * step)


def _relative_variance(rates: Estimate, people: np.ndarray) -> np.ndarray:
    """Return each rate's variance over its square, or NaN if the study is too small a pilot."""
    reliable = (people >= PILOT_PEOPLE) & enough_errors(rates.value * rates.pairs)
    return np.where(reliable, share(rates.variance(), rates.value**2), np.nan)

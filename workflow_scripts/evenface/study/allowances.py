"""How a verdict judges a rate: its tolerance, and multiple comparisons."""

import math

from scipy.special import ndtri

from evenface.stats.intervals import ALPHA
from evenface.study.results import Value

TOLERATED = 1.25
"""A group's FMR may rise to this many times everyone's without harm, as in NIST SP 800-63A-4."""


def bonferroni_interval(difference: Value, candidates: int) -> Value:
    """Return a 95% interval widened by Bonferroni's correction for `candidates` comparisons."""
    stretch = float(ndtri(ALPHA / 2 / candidates) / ndtri(ALPHA / 2))
    low, high = (
        difference.value + stretch * (limit - difference.value)
        for limit in (difference.ci_low, difference.ci_high)
    )
    return difference._replace(ci_low=low, ci_high=high)


def clearly_above(rate: Value, level: float, comparisons: int) -> bool:
    """Return whether a rate is significantly more than `TOLERATED` times `level`.

    The test is on the log scale, with Bonferroni's correction for that many `comparisons`.
    """
    if not (rate.ci_low > 0 and level > 0):
        return False
    value, low, high = map(math.log, (rate.value, rate.ci_low, rate.ci_high))
    lowest = bonferroni_interval(Value(value, math.nan, low, high), comparisons).ci_low
    return lowest > math.log(TOLERATED * level)

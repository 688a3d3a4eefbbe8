"""What a verdict allows for before it calls a change a gain or a harm."""

from scipy.special import ndtri

from evenface.core.intervals import ALPHA
from evenface.core.results import Value

TOLERATED = 1.25
"""A group's FMR may rise to this many times everyone's without harm, as in NIST SP 800-63A-4."""


def widened(difference: Value, candidates: int) -> Value:
    """Return a 95% interval stretched about its value to Bonferroni's level for the candidates."""
    stretch = float(ndtri(ALPHA / 2 / candidates) / ndtri(ALPHA / 2))
    low, high = (
        difference.value + stretch * (limit - difference.value)
        for limit in (difference.ci_low, difference.ci_high)
    )
    return difference._replace(ci_low=low, ci_high=high)

"""Which rates are "supported": based on enough errors and people to be quoted."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from evenface.stats.intervals import Estimate

MIN_ERRORS = 10
MIN_PEOPLE = 10
MIN_CARRIERS = 4
"""The people who must share a rate's errors, by Kish's number. A false match takes two people, so
an FMR needs twice as many."""
REFERENCE_FNMR = 0.01
"""Stands in for a target when judging whether a group has enough genuine pairs."""


def enough(
    rate: np.ndarray, pairs: np.ndarray, people: np.ndarray, expected: ArrayLike
) -> np.ndarray:
    """Return whether there are enough people, and enough errors either seen or expected."""
    return (people >= MIN_PEOPLE) & enough_errors(np.maximum(rate, expected) * pairs)


def enough_errors(errors: ArrayLike) -> np.ndarray:
    """Return whether a number of errors, which may be an expected one, reaches the minimum."""
    return np.asarray(errors).round(6) >= MIN_ERRORS


def carrier_shortfall(rates: "Estimate") -> np.ndarray:
    """Return how many times as many people each rate's errors should be spread over, at least 1.

    Above 1, a few people carry the rate. Half of a small group is more than a few, and fewer than
    `MIN_ERRORS` errors show nothing.
    """
    assert rates.carriers is not None
    least = MIN_CARRIERS * (2 if rates.between_people else 1)
    needed = np.fmin(least, np.fmax(rates.people, MIN_PEOPLE) / 2)
    shown = enough_errors(rates.value * rates.pairs)
    return needed / np.where(shown, rates.carriers, needed).clip(1, needed)


def expected_fnmr(everyone: float) -> float:
    """Return the FNMR at which a group with few errors of its own is judged."""
    return float(np.fmax(everyone, REFERENCE_FNMR))

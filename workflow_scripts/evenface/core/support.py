"""Which rates rest on enough pairs and people for their value to be quoted."""

import numpy as np
from numpy.typing import ArrayLike

MIN_ERRORS = 10
MIN_PEOPLE = 10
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


def expected_fnmr(everyone: float) -> float:
    """Return the FNMR at which a group with few errors of its own is judged."""
    return float(np.fmax(everyone, REFERENCE_FNMR))

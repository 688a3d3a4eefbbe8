"""How low a study's FMR must be for a target to hold on new people, with a given confidence.

Impostor pairs share people, so they tell less than as many independent trials. The bound is
Clopper and Pearson's on an effective number of trials, as Korn and Graubard use it for surveys.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtri, stdtrit

from evenface.core.rates import threshold_at_fmr

MIN_PEOPLE = 20
"""Fewer cannot show how much people differ."""

_ERRORS_TO_SHOW_CLUSTERING = 100


def design_effect(errors: np.ndarray, person_a: np.ndarray, person_b: np.ndarray) -> float:
    """Return the variance of the number of errors, over what independent pairs would give.

    Two pairs may covary if they share a person. Summing each person's squared total residual
    counts twice the pairs that share both, so those are taken off once.
    """
    residuals = errors - errors.mean()
    if not residuals.any():
        return 1.0
    couples = np.minimum(person_a, person_b) * (max(person_a.max(), person_b.max()) + 1)
    couples = np.unique(couples + np.maximum(person_a, person_b), return_inverse=True)[1]
    by_person = np.bincount(np.r_[person_a, person_b], np.r_[residuals, residuals])
    by_couple = np.bincount(couples, residuals)
    return float((by_person @ by_person - by_couple @ by_couple) / (residuals @ residuals))


def effective_pairs(
    logits: np.ndarray, person_a: np.ndarray, person_b: np.ndarray, fmr: float, confidence: float
) -> float:
    """Return how many independent impostor pairs would tell as much about this FMR."""
    # A few errors cannot show that errors come in clusters, so a looser threshold is asked too.
    looser = max(2 * fmr, _ERRORS_TO_SHOW_CLUSTERING / len(logits))
    effects = [
        design_effect(logits >= threshold_at_fmr(logits, min(rate, 0.5)), person_a, person_b)
        for rate in (fmr, looser)
    ]
    pairs_of_person = np.bincount(np.r_[person_a, person_b]).astype(float)
    people = pairs_of_person.sum() ** 2 / (pairs_of_person @ pairs_of_person)
    student = (ndtri(confidence) / stdtrit(max(people - 1, 1), confidence)) ** 2
    return float(student * len(logits) / max(1, *effects))


def pairs_needed(fmr: float, confidence: float) -> float:
    """Return how many independent pairs without an error it takes to show this FMR."""
    return float(np.log1p(-confidence) / np.log1p(-fmr))


def allowed_rate(fmr: float, trials: float, confidence: float) -> float:
    """Return the highest observed rate whose upper bound is `fmr`. `trials` must be enough."""

    def excess(errors: float) -> float:
        return betaincinv(errors + 1, trials - errors, confidence) - fmr

    return brentq(excess, 0, fmr * trials) / trials if excess(0) < 0 else 0.0

"""Score shifts that give every subset of the pairs the same threshold for one FMR."""

from collections.abc import Iterable

import numpy as np

from evenface.calibrators.contract import Arrays, Pairs
from evenface.calibrators.methods.beta import bounded_scale, fit_global, observed_scale
from evenface.calibrators.methods.outliers import is_usual
from evenface.stats.rates import threshold_at_fmr


def fit_shifts(
    pairs: Pairs, same: np.ndarray, members: Iterable[np.ndarray], fmr: float, min_impostors: int
) -> tuple[np.ndarray, int]:
    """Return each mask's threshold less the global one, and how many masks had too few impostors.

    Those get no shift, and nor does the last, global entry.
    """
    counted = ~same & is_usual(pairs.scores, same)
    overall = threshold_at_fmr(pairs.scores[counted], fmr, pairs.weights_of(counted))
    shifts, fallbacks = [], 0
    for mask in members:
        impostors = pairs.scores[mask & counted]
        enough = len(impostors) >= min_impostors
        shifts.append(threshold_at_fmr(impostors, fmr) - overall if enough else 0.0)
        fallbacks += not enough
    return np.array([*shifts, 0.0]), fallbacks


def fit_shifted(pairs: Pairs, same: np.ndarray, shifts: np.ndarray, shifted: np.ndarray) -> Arrays:
    """Return the shifts and the beta map of the shifted scores, which may leave -1 to 1."""
    if pairs.cosine:
        scale = bounded_scale(-1 - shifts.max(), 1 - shifts.min())
    else:
        scale = observed_scale(shifted, same)
    return {**fit_global(shifted, same, scale, pairs.weights), "shifts": shifts}

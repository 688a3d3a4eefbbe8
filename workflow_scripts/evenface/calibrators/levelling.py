"""Whether groups need different thresholds for one FMR, and the shifts that make them equal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evenface.calibrators.whitening import Reading
from evenface.core.rates import threshold_at_fmr

LEAST_ERRORS = 10
"""A group's threshold is read at an FMR only if that allows it this many false matches."""
SIGNIFICANCE = 0.05
CAUTION = 0.5
"""Standard errors that are added to each threshold: a group that is ill known errs on the strict
side, since it is the one most likely to end up worst."""
_USUAL_FMR, _HIGHEST_FMR = 0.01, 0.25
_CLOSE_ENOUGH = 0.1
"""No FMR counts as known to better than this share, so that the highest target cannot rule."""
_PRIOR = 0.5
"""The size of shift that is expected, in standard deviations of the impostors' scores."""
_STEPS = 5


class Impostors(NamedTuple):
    """One group's impostor pairs."""

    scores: np.ndarray
    people: np.ndarray
    """(2, pairs): a number for each of the two people."""

    def threshold(self, fmr: float, least_error: float = 0.0) -> tuple[float, float]:
        """Return the threshold for `fmr`, and its standard error over people.

        The FMR's relative error follows from each person's excess of false matches, and is at
        least `least_error`. The slope of the scores' tail turns it into the threshold's.
        """
        high, middle, low = (threshold_at_fmr(self.scores, fmr * by) for by in (0.5, 1, 2))
        excess = np.bincount(self.people.ravel(), np.tile((self.scores > middle) - fmr, 2))
        error = np.hypot(np.linalg.norm(excess) / (fmr * len(self.scores)), least_error)
        return middle, max(error * (high - low) / np.log(4), 1e-12)


def thresholds_differ(groups: Sequence[Impostors], targets: Sequence[float]) -> bool:
    """Say whether the groups' thresholds differ beyond chance, by Cochran's Q.

    It is asked at each target and at an FMR of 1%, where there are more errors to tell by.
    """
    from scipy.special import chdtrc

    chances = []
    for fmr, seen in _readable(groups, [*targets, _USUAL_FMR]):
        values, errors = np.transpose([groups[index].threshold(fmr) for index in seen])
        spread = (values - np.average(values, weights=errors**-2)) / errors
        chances.append(chdtrc(len(seen) - 1, spread @ spread))
    return any(chance * len(chances) < SIGNIFICANCE for chance in chances)


def solve_shifts(
    groups: Sequence[Impostors],
    readings: Sequence[Reading],
    weights: np.ndarray,
    targets: Sequence[float],
) -> np.ndarray:
    """Return a shift for each group, at which the groups' thresholds agree at the targets.

    A face gets the shifts in proportion to its likeness, so one shift moves several groups'
    thresholds. Gauss-Newton steps minimise the thresholds' squared differences over their
    standard errors. A ridge keeps a shift small where it would change little, or is ill known.
    """
    shifts, readable = np.zeros(len(groups)), list(_readable(groups, targets))
    spread = np.mean([reading.shifted(weights, shifts).std() for reading in readings])
    prior = np.eye(len(groups), len(groups) + len(readable)) / max(_PRIOR * spread, 1e-12)
    errors: dict[tuple[float, int], float] = {}
    for _ in range(_STEPS):
        scores = [reading.shifted(weights, shifts) for reading in readings]
        rows, values = [*prior], [0.0] * len(prior)
        for common, (fmr, seen) in zip(np.eye(len(readable)), readable, strict=True):
            for index in seen:
                own, (_, likeness, a, b) = scores[index], readings[index]
                if (fmr, index) not in errors:
                    impostors = groups[index]._replace(scores=own)
                    errors[fmr, index] = impostors.threshold(fmr, _CLOSE_ENOUGH)[1]
                near = own >= threshold_at_fmr(own, 2 * fmr)
                slopes = likeness[np.r_[a[near], b[near]]].mean(axis=0)
                rows.append(np.r_[slopes, common] / errors[fmr, index])
                unshifted = threshold_at_fmr(own, fmr) + slopes @ shifts
                values.append(unshifted / errors[fmr, index] + CAUTION)
        shifts = np.linalg.lstsq(np.array(rows), np.array(values), rcond=None)[0][: len(groups)]
    return shifts


def _readable(
    groups: Sequence[Impostors], targets: Sequence[float]
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield each FMR at which two groups or more can be compared, and those groups.

    If the smallest group has too few pairs for any target, its lowest readable FMR is added.
    """
    lowest = np.minimum([LEAST_ERRORS / len(group.scores) for group in groups], _HIGHEST_FMR)
    for fmr in np.unique(np.minimum([*targets, max(*targets, lowest.max())], _HIGHEST_FMR)):
        if len(seen := np.flatnonzero(lowest <= fmr)) > 1:
            yield float(fmr), seen

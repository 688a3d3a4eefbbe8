"""How low a study's FMR must be for a target to hold on new people, with a given confidence.

Impostor pairs share people, so they carry less information than as many independent trials. The
bound is the Clopper-Pearson upper limit on an effective number of trials, as Korn and Graubard use
it for surveys.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from evenface.stats.breakdowns import GROUP
from evenface.stats.counting import DecisionThreshold, count
from evenface.stats.intervals import design_effect
from evenface.stats.people import People
from evenface.stats.sources import PairSource
from evenface.stats.thresholds import find_thresholds

MIN_PEOPLE = 20
"""With fewer people, the variance between people cannot be estimated."""

_ERRORS_TO_SHOW_CLUSTERING = 100


def effective_trials(
    source: PairSource,
    people: People,
    targets: Sequence[float],
    confidence: float,
    shares: Mapping[str, float] | None = None,
    repeats: float = 1,
) -> tuple[list[float], int]:
    """Return the effective number of independent impostor pairs at each target FMR.

    The second value is the number of people in the pairs. `repeats` is how many times the source
    holds each pair, on average.
    """
    assert source.by_group is not None
    # A few errors cannot show that errors come in clusters, so a looser threshold is asked too.
    enough = _ERRORS_TO_SHOW_CLUSTERING / sum(source.counted.values())
    both = [min(rate, 0.5) for fmr in targets for rate in (fmr, max(fmr, enough))]
    asked, places = np.unique(both, return_inverse=True)
    thresholds = find_thresholds(source, asked.tolist(), shares)
    points = [DecisionThreshold(threshold, inclusive=True) for threshold in thresholds]
    counts = count(source, points, {GROUP: source.by_group}, people, shares=shares)
    rates = [counts.fmr(GROUP, index) for index in range(len(points))]
    student = (ndtri(confidence) / stdtrit(max(rates[0].people[0] - 1, 1), confidence)) ** 2
    trials = np.array([rate.pairs[0] / design_effect(rate, repeats)[0] for rate in rates])
    sizes = trials[places].reshape(-1, 2).min(axis=1)
    return (student * sizes).tolist(), int(counts.impostor[GROUP].people()[0])


def pairs_needed(fmr: float, confidence: float) -> float:
    """Return how many independent pairs without an error it takes to show this FMR."""
    return float(np.log1p(-confidence) / np.log1p(-fmr))


def allowed_rate(fmr: float, trials: float, confidence: float) -> float:
    """Return the highest observed rate whose upper bound is `fmr`. `trials` must be enough."""
    from scipy.optimize import brentq  # slow to import, and only a saved threshold needs it

    def excess(errors: float) -> float:
        return betaincinv(errors + 1, trials - errors, confidence) - fmr

    return brentq(excess, 0, fmr * trials) / trials if excess(0) < 0 else 0.0

"""How far noise alone spreads groups' rates, and intervals on a spread that allow for it."""

from collections.abc import Callable, Mapping

import numpy as np

from evenface.stats import intervals
from evenface.stats.intervals import ALPHA, Estimate

DRAWS = 2000


def common_rate(rates: Estimate) -> float:
    """Return the rate of all the groups' pairs together."""
    return float(np.average(rates.value, weights=rates.pairs))


def fair_studies(rates: Estimate, random: np.random.Generator) -> np.ndarray:
    """Return a row of groups' rates for each drawn study in which all have the `common_rate`.

    A group's errors are beta-binomial, on its own number of pairs and with its own design effect.
    That stands in for shuffling the groups' labels among people, which an FMR does not allow:
    pairs across groups are less alike than those within one, and often not scored at all.
    """
    pairs, true = rates.pairs.astype(np.int64), np.clip(common_rate(rates), 1e-300, 1 - 1e-12)
    # Of a rate's variance, the part from single pairs grows as the rate, and the part from people
    # nearly as its square. What exceeds the binomial variance is taken to lie half-way.
    seen = np.maximum(rates.value, np.minimum(0.5 / intervals.effective_size(rates), true))
    excess = (intervals.design_effect(rates) - 1) * np.sqrt(true / seen)
    concentration = np.maximum(pairs - 1 - excess, 1e-3) / np.maximum(excess, 1e-6)
    drawn_rates = random.beta(true * concentration, (1 - true) * concentration, (DRAWS, len(pairs)))
    return np.asfortranarray(
        random.binomial(pairs, drawn_rates) / pairs
    )  # for quick sums along rows


def spread_intervals(
    rates: Estimate, measures: Mapping[str, Callable], random: np.random.Generator
) -> dict[str, tuple[float, float]]:
    """Return the limits of measures that grow as rates move apart.

    Noise raises such a measure, so a percentile of resampled values cannot be its lower limit. That
    is the least spread of any rates within the groups' intervals, which hold together (Bonferroni).
    The upper limit is a percentile of the measure over Jeffreys's distribution of each rate.
    """
    low, high = intervals.rate_interval(rates, ALPHA / len(rates.value))
    # Rates are least spread when each is as near to one level as its limits let it be.
    levels = np.r_[low[low > 0], high]
    levels = np.r_[levels, np.geomspace(levels.min(), levels.max(), 200)]
    nearest = levels[:, None].clip(low, high)
    size = intervals.effective_size(rates)
    errors = rates.value * size
    drawn = np.asfortranarray(random.beta(errors + 0.5, size - errors + 0.5, (DRAWS, len(size))))
    return {
        name: (
            float(measure(nearest).min()),
            float(max(np.quantile(measure(drawn), 1 - ALPHA / 2), measure(rates.value))),
        )
        for name, measure in measures.items()
    }

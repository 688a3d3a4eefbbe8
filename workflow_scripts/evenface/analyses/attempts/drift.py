"""Each later period's rates against the reference's.

A rate can rise only because the mix of groups has changed. So everyone's, and that of each value of
`report_by`, is a mean of the groups' rates, weighed by their trials in the reference.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenface.stats.intervals import (
    ALPHA,
    Estimate,
    effective_size,
    lowest_ratio,
    rate_interval,
)
from evenface.stats.rate_ratios import bounded
from evenface.stats.rates import share
from evenface.stats.standing import LEAST_RATIO
from evenface.stats.support import MIN_PEOPLE, carrier_shortfall, enough_errors


@dataclass(frozen=True)
class Change:
    """Some groups' rates in one period and in the reference, with what their ratios need."""

    rows: np.ndarray
    """Which of the sets of cells it is about: those with trials in both."""
    now: Estimate
    before: Estimate
    correlation: np.ndarray
    people: np.ndarray

    @classmethod
    def of(
        cls, now: Estimate, before: Estimate, parts: Sequence[np.ndarray], people: np.ndarray
    ) -> "Change":
        """Compare each set of cells in `parts`, over its cells that have trials in both."""
        weights = np.zeros((len(parts), len(now.value) - 1))
        for row, cells in enumerate(parts):
            weights[row, cells] = (before.pairs * (now.pairs > 0))[1:][cells]
        rows = np.flatnonzero(weights.any(axis=1))
        weights = weights[rows] / weights[rows].sum(axis=1, keepdims=True)
        now, before = (_mixed(rates, weights) for rates in (now, before))
        correlation = _correlation(now, before)
        return cls(rows, _slim(now), _slim(before), correlation, people[rows])

    def columns(self, looks: int) -> dict[str, np.ndarray]:
        """Return the columns of `drift.csv`. The 5% is shared among so many `looks`."""
        now, before = self.now, self.before
        least = self._lowest(now, before, 2 * ALPHA / looks)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio, highest = now.value / before.value, 1 / self._lowest(before, now, ALPHA)
        spread = (carrier_shortfall(now) == 1) & (carrier_shortfall(before) == 1)
        expected = np.fmax(now.value, before.value) * np.fmin(now.pairs, before.pairs)
        low, high = rate_interval(now)
        return {
            "value": now.value,
            "value_low": low,
            "value_high": high,
            "reference": before.value,
            "ratio": ratio,
            "ratio_low": self._lowest(now, before, ALPHA),
            "ratio_high": bounded(highest, ratio),
            "raised": (least > 1) & (ratio >= LEAST_RATIO),
            "least_ratio": least,
            "people": self.people,
            "supported": enough_errors(expected) & spread & (self.people >= MIN_PEOPLE),
        }

    def _lowest(self, first: Estimate, second: Estimate, alpha: float) -> np.ndarray:
        down = first.value - rate_interval(first, alpha)[0]
        up = rate_interval(second, alpha)[1] - second.value
        return lowest_ratio(first.value, down, second.value, up, self.correlation)


def _mixed(rates: Estimate, weights: np.ndarray) -> Estimate:
    """Mix the cells. The errors' carriers are those of the cells, by their share of the errors."""
    mixed = rates.mixed(weights)
    assert rates.carriers is not None
    parts = np.nan_to_num(share(weights * np.nan_to_num(rates.value[1:]), mixed.value[:, None]))
    carriers = share(1, parts**2 @ np.nan_to_num(share(1, rates.carriers[1:])))
    return replace(mixed, carriers=np.where(mixed.value > 0, carriers, mixed.people))


def _correlation(now: Estimate, before: Estimate) -> np.ndarray:
    """Return how two rates move together, as each user is left out of both at once.

    Only the variance between users can be shared. Where a few of them carry the errors, the two
    rates seem to move as one, and no credit is taken.
    """
    a, b = now.deviations(), before.deviations()
    seen = share((a * b).sum(axis=1), np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1))
    between_users = [(1 - effective_size(rate) / rate.pairs).clip(min=0) for rate in (now, before)]
    spread = np.fmin(np.asarray(now.carriers), np.asarray(before.carriers)) >= MIN_PEOPLE
    return np.minimum(np.nan_to_num(seen), spread * np.sqrt(between_users[0] * between_users[1]))


def _slim(rates: Estimate) -> Estimate:
    """Return it with two replicates that have the same variance, as many periods are kept."""
    spread = np.linalg.norm(rates.deviations(), axis=1)
    return rates.with_influence(np.outer(spread, [1, -1]) / np.sqrt(2))

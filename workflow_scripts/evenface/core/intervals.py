"""From bootstrap replicates to 95% intervals on rates, gaps, ratios and differences.

Rates get Wilson intervals on an effective sample size. These are combined by MOVER, the method
of variance estimates recovery of Donner and Zou. Percentiles of max - min are never used: they
cannot cover a true gap of zero.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from evenface.core.rates import share

ALPHA = 0.05

Interval = tuple[np.ndarray, np.ndarray]
"""Lower and upper limits."""

NO_INTERVAL: Interval = (np.array([np.nan]), np.array([np.nan]))


@dataclass(frozen=True)
class Estimate:
    """One figure for each of several groups, with its bootstrap replicates."""

    value: np.ndarray
    replicates: np.ndarray
    """A row a group. NaN where a replicate drew none of the group's pairs."""
    pairs: np.ndarray
    people: np.ndarray
    fixed_threshold: bool = False
    """Whether this is a rate at one threshold, the same in every replicate."""

    def of(self, groups: np.ndarray) -> "Estimate":
        """Return the chosen groups, less those whose figure is undefined."""
        kept = groups & ~np.isnan(self.value)
        return Estimate(
            self.value[kept],
            self.replicates[kept],
            self.pairs[kept],
            self.people[kept],
            self.fixed_threshold,
        )

    def minus(self, other: "Estimate") -> "Estimate":
        """Return the paired difference from an estimate on the same pairs and weights."""
        return replace(
            self, value=self.value - other.value, replicates=self.replicates - other.replicates
        )

    def deviations(self) -> np.ndarray:
        """Return the centred replicates, scaled so that each row's squares sum to its variance."""
        known = ~np.isnan(self.replicates)
        count = known.sum(axis=1, keepdims=True)
        mean = share(self.replicates.sum(axis=1, where=known, keepdims=True), count)
        return np.where(known, self.replicates - mean, 0) / np.sqrt(np.maximum(count - 1, 1))

    def variance(self) -> np.ndarray:
        """Return the bootstrap variance, times n / (n - 1) for n people."""
        return (self.deviations() ** 2).sum(axis=1) * self.people / self._degrees_of_freedom()

    def quantile(self, alpha: float) -> np.ndarray:
        """Return Student's two-sided quantile: a few people give a poor estimate of variance."""
        return stdtrit(self._degrees_of_freedom(), 1 - alpha / 2)

    def _degrees_of_freedom(self) -> np.ndarray:
        return np.maximum(self.people - 1, 1)


def jackknife(
    errors: np.ndarray, pairs: np.ndarray, people: np.ndarray, people_in_a_pair: int
) -> Estimate:
    """Return rates whose replicates each leave out one person, with all of that person's pairs.

    `errors` and `pairs` have a row for each rate and a column for each person, and count a pair
    under each of its people. The replicates are spread out to vary as a bootstrap's would.
    """
    total = pairs.sum(axis=1, keepdims=True) // people_in_a_pair
    wrong = errors.sum(axis=1, keepdims=True) // people_in_a_pair
    value = share(wrong, total)
    size = max(pairs.shape[1], 1)
    spread = (size - 1) / np.sqrt(size) * (share(wrong - errors, total - pairs) - value)
    return Estimate(value[:, 0], value + spread, total[:, 0], people, fixed_threshold=True)


def wilson(rate: np.ndarray, size: np.ndarray, quantile: np.ndarray) -> Interval:
    """Return Wilson's score interval for a rate seen in `size` independent trials."""
    pull = share(quantile**2, size)
    centre = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return np.where(rate == 0, 0, centre - half), np.where(rate == 1, 1, centre + half)


def effective_size(rate: Estimate) -> np.ndarray:
    """Return the number of independent pairs whose rate would vary this much.

    It is at most the number of pairs. A rate of 0 or 1 shows no variance, and a single person
    none between people: there, each person counts as one trial.
    """
    binomial = rate.value * (1 - rate.value)
    size = np.fmin(rate.pairs, share(binomial, rate.variance()))
    return np.where((binomial == 0) | (rate.people < 2), rate.people, size)


def rate_interval(rate: Estimate, alpha: float = ALPHA) -> Interval:
    """Return Wilson's interval on the effective size, or at a fixed threshold Korn and Graubard's.

    There a few people give most of the errors, the rate is more skewed, and Wilson's falls short.
    """
    size, quantile = effective_size(rate), rate.quantile(alpha)
    if not rate.fixed_threshold:
        return wilson(rate.value, size, quantile)
    return clopper_pearson(rate.value, size * (ndtri(1 - alpha / 2) / quantile) ** 2, alpha)


def clopper_pearson(rate: np.ndarray, size: np.ndarray, alpha: float) -> Interval:
    """Return Clopper and Pearson's interval for a rate seen in `size` independent trials."""
    errors, rest = rate * size, (1 - rate) * size
    return (
        np.where(rate == 0, 0, betaincinv(errors, rest + 1, alpha / 2)),
        np.where(rate == 1, 1, betaincinv(errors + 1, rest, 1 - alpha / 2)),
    )


def mean_interval(mean: Estimate, rare: float = 0) -> Interval:
    """Return Student's interval, or NaN for fewer than two people.

    A small group may by luck hold none of the rare pairs that carry most of the mean. So the
    variance is raised by that of one more pair whose value is `rare`.
    """
    sd = np.sqrt(mean.variance() + share(rare, mean.pairs) ** 2)
    half = np.where(mean.people < 2, np.nan, mean.quantile(ALPHA) * sd)
    return mean.value - half, mean.value + half


def loss_interval(loss: Estimate, rare: float) -> Interval:
    """Return Student's interval on the log scale, since losses are positive and skewed.

    As in Fay and Feuer's gamma interval, the upper limit allows for one more loss of `rare`.
    """
    down = loss.value - mean_interval(loss)[0]
    up = mean_interval(loss, rare)[1] - loss.value
    raised = loss.value + share(rare, loss.pairs)
    return loss.value * np.exp(-share(down, loss.value)), raised * np.exp(share(up, raised))


def telling_size(values: np.ndarray) -> float:
    """Return the size of the values that carry a sum: their mean size, weighted by size."""
    total = np.abs(values).sum()
    return float((values**2).sum() / total) if total else 0.0


def gap_interval(rates: Estimate) -> Interval:
    """Return the interval on the highest rate minus the lowest. Above 0, the groups differ."""
    if rates.value.size < 2:
        return NO_INTERVAL
    low, high = _differences(rates, rates, _alpha_for_each_pair(rates))
    others = ~np.eye(rates.value.size, dtype=bool)
    return low[others].max(initial=0, keepdims=True), high[others].max(keepdims=True).clip(max=1)


def ratio_interval(rates: Estimate) -> Interval:
    """Return the interval on the highest rate over the lowest. Above 1, the groups differ.

    The upper limit is infinite when a group has no errors.
    """
    if rates.value.size < 2:
        return NO_INTERVAL
    value = rates.value
    low, high = rate_interval(rates, _alpha_for_each_pair(rates))
    down, up = value - low, high - value
    # The lower limit of rate i over rate j is the smaller positive root of a x^2 - 2 b x + c.
    a = value**2 - up**2
    b = np.outer(value, value) - _correlations(rates, rates) * np.outer(down, up)
    c = (value**2 - down**2)[:, None]
    roots = np.nan_to_num(share(c, b + np.sqrt(np.maximum(b**2 - a * c, 0))))
    limits = roots[~np.eye(value.size, dtype=bool)]
    highest = 1 / limits.min() if limits.min() > 0 else np.inf
    return limits.max(initial=1, keepdims=True), np.array([highest])


def above_another(rates: Estimate, claims: int = 1) -> np.ndarray:
    """Return which rates lie above at least one other, allowing for that many such `claims`."""
    low, _ = _differences(rates, rates, _alpha_for_each_pair(rates) / claims)
    return (low > 0).any(axis=1, where=~np.eye(rates.value.size, dtype=bool))


def highest_interval(rates: Estimate) -> Interval:
    """Return the interval on the highest rate. Any group could lift the lower limit by chance."""
    if not rates.value.size:
        return NO_INTERVAL
    low, _ = rate_interval(rates, ALPHA / rates.value.size)
    _, high = rate_interval(rates)
    return low.max(keepdims=True), high.max(keepdims=True)


def difference_interval(rates: Estimate, baseline: Estimate) -> Interval:
    """Return the interval on each group's rate minus its rate under the baseline."""
    low, high = _differences(rates, baseline, ALPHA)
    return low.diagonal(), high.diagonal()


def highest_difference_interval(rates: Estimate, baseline: Estimate) -> Interval:
    """Return the interval on the highest rate minus the baseline's highest.

    That is max over i of min over j of (rate i - baseline j). Each limit can fail only through
    the one row or column of the truly worst group, so Bonferroni counts the groups once.
    """
    if not rates.value.size:
        return NO_INTERVAL
    low, high = _differences(rates, baseline, ALPHA / rates.value.size)
    return low.min(axis=1).max(keepdims=True), high.min(axis=1).max(keepdims=True)


def gap_difference_interval(rates: Estimate, baseline: Estimate) -> Interval:
    """Return the interval on the gap minus the baseline's, taking no credit for the pairing."""
    if rates.value.size < 2:
        return NO_INTERVAL
    gap, baseline_gap = np.ptp(rates.value, keepdims=True), np.ptp(baseline.value, keepdims=True)
    low, high = _mover(gap, gap_interval(rates), baseline_gap, gap_interval(baseline), 0)
    return low[0], high[0]


def _alpha_for_each_pair(rates: Estimate) -> float:
    groups = rates.value.size
    return ALPHA / (groups * (groups - 1) / 2)


def _correlations(first: Estimate, second: Estimate) -> np.ndarray:
    """Return the correlation of each row with each other's row; 0 where one does not vary."""
    a, b = first.deviations(), second.deviations()
    scale = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
    # At a fixed threshold, two look-alikes can give most errors of two rates. These then seem to
    # move as one, and their difference to be certain, so no credit is taken for moving together.
    highest = 0 if first.fixed_threshold else 1
    return np.nan_to_num(share(a @ b.T, scale)).clip(-1, highest)


def _differences(first: Estimate, second: Estimate, alpha: float) -> Interval:
    return _mover(
        first.value,
        rate_interval(first, alpha),
        second.value,
        rate_interval(second, alpha),
        _correlations(first, second),
    )


def _mover(
    first: np.ndarray,
    first_limits: Interval,
    second: np.ndarray,
    second_limits: Interval,
    correlation: np.ndarray | float,
) -> Interval:
    """Return, in row i and column j, the limits of `first[i] - second[j]`."""

    def margin(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(a[:, None] ** 2 + b**2 - 2 * correlation * np.outer(a, b), 0))

    difference = first[:, None] - second
    return (
        difference - margin(first - first_limits[0], second_limits[1] - second),
        difference + margin(first_limits[1] - first, second - second_limits[0]),
    )

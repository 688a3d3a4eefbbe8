"""From replicates to 95% intervals on rates, gaps, ratios and differences.

Error rates get Korn and Graubard's interval on an effective sample size, from a jackknife over
people. These are combined by MOVER, the method of variance estimates recovery of Donner and Zou.
Percentiles of max - min are never used: they cannot cover a true gap of zero.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from evenface.stats.people import effective_people
from evenface.stats.rates import share

ALPHA = 0.05

Interval = tuple[np.ndarray, np.ndarray]
"""Lower and upper limits."""

NO_INTERVAL: Interval = (np.array([np.nan]), np.array([np.nan]))


@dataclass(frozen=True)
class Estimate:
    """A statistic for each of several groups, with resampled replicates that give its variance.

    Jackknife replicates are scaled to vary as a bootstrap's do, so both kinds are used alike.
    """

    value: np.ndarray
    replicates: np.ndarray
    """A row a group. NaN where a replicate drew none of the group's pairs."""
    pairs: np.ndarray
    people: np.ndarray
    fixed_threshold: bool = False
    """Whether this is a rate at one threshold, the same in every replicate."""
    trials: np.ndarray | None = None
    """The effective number of independent trials to assume where no error was seen. If None, it is
    `people`."""
    ceiling: np.ndarray | None = None
    """The highest value that each rate can take, given the overall FMR. Two estimates that both
    have one are compared by paired differences, and not by MOVER."""
    between_people: bool = False
    """Whether these are impostor pairs, which are correlated through both of their people."""
    carriers: np.ndarray | None = None
    """Kish's number of the people behind each rate's errors, which is small where a few people have
    most of them. Without errors it is `people`."""

    def of(self, groups: np.ndarray) -> "Estimate":
        """Return the chosen groups, less those whose figure is undefined."""
        return self.at(groups & ~np.isnan(self.value))

    def at(self, rows: np.ndarray) -> "Estimate":
        """Return the rows that a mask or positions select."""
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def mixed(self, weights: np.ndarray) -> "Estimate":
        """Return a weighted mean of the groups' values for each row of `weights`.

        The weights skip the first row of the estimate, which is everyone's. The mean is NaN if a
        group with a positive weight has no pairs.
        """
        used = np.atleast_2d(weights > 0).any(axis=0)
        groups, weights = self.at(np.r_[False, used]), np.atleast_2d(weights)[:, used]
        deviations = np.nan_to_num(groups.replicates - groups.value[:, None])
        sizes: dict[str, Any] = {
            name: 1 / (weights**2 @ (1 / size)) if size.all() else np.zeros(len(weights))
            for name in ("pairs", "people", "trials", "carriers")
            if (size := getattr(groups, name)) is not None
        }
        value = weights @ groups.value
        return replace(self, value=value, replicates=value[:, None] + weights @ deviations, **sizes)

    def with_influence(self, influence: np.ndarray) -> "Estimate":
        """Return this estimate with replicates whose `deviations` are these."""
        spread = influence * np.sqrt(max(influence.shape[1] - 1, 1))
        return replace(self, replicates=self.value[:, None] + spread)

    def with_everyone(self, everyone: "Estimate") -> "Estimate":
        """Return this estimate with another first row."""
        first = everyone._arrays()
        rows = {name: np.r_[first[name], array[1:]] for name, array in self._arrays().items()}
        return replace(self, **rows)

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
        """Return the replicates' variance, times n / (n - 1) for n people."""
        return (self.deviations() ** 2).sum(axis=1) * self.people / self._degrees_of_freedom()

    def quantile(self, alpha: float) -> np.ndarray:
        """Return Student's two-sided quantile: a few people give a poor estimate of variance."""
        return stdtrit(self._degrees_of_freedom(), 1 - alpha / 2)

    def _arrays(self) -> dict[str, Any]:
        return {name: field for name, field in vars(self).items() if isinstance(field, np.ndarray)}

    def _degrees_of_freedom(self) -> np.ndarray:
        return np.maximum(self.people - 1, 1)


def jackknife(
    errors: np.ndarray,
    pairs: np.ndarray,
    people: np.ndarray,
    people_in_a_pair: int = 1,
    totals: tuple[np.ndarray, ...] | None = None,
    counted: np.ndarray | None = None,
) -> Estimate:
    """Return rates whose replicates each leave out one person, with all of that person's pairs.

    Args:
        errors, pairs: a row for each rate and a column for each person. A pair counts under each
            of its people.
        people: each rate's effective number of people.
        people_in_a_pair: gives the `totals` from the rows' sums.
        totals: in its place, each rate's errors and pairs.
        counted: each rate's number of pairs, if the other arrays are weighted.
    """
    wrong, total = totals or (
        by_person.sum(axis=1) // people_in_a_pair for by_person in (errors, pairs)
    )
    counted = total if counted is None else counted
    value, size = share(wrong, total), max(pairs.shape[1], 1)
    rest = total[:, None] - pairs
    rest = np.where(rest > 1e-9 * total[:, None], rest, 0)  # weights are summed with rounding
    change = share(wrong[:, None] - errors, rest) - value[:, None]
    replicates = value[:, None] + (size - 1) / np.sqrt(size) * change
    # Without an error, nothing shows how errors cluster. They are taken to come a photo at a time:
    # one against all of another person's photos, or against the rest of its own person's.
    photos = np.sqrt(share(counted, people * (people - 1) / 2).clip(min=0))
    other_photos = (np.sqrt(1 + 8 * share(counted, people)) - 1) / 2
    between_people = pairs.sum(axis=1) > 1.5 * total
    trials = counted / np.fmax(np.where(between_people, photos, other_photos), 1)
    carriers = np.where(wrong > 0, effective_people(errors), people)
    return Estimate(
        value,
        replicates,
        counted,
        people,
        fixed_threshold=True,
        trials=trials,
        between_people=any(between_people),
        carriers=carriers,
    )


def wilson(rate: np.ndarray, size: np.ndarray, quantile: np.ndarray) -> Interval:
    """Return Wilson's score interval for a rate seen in `size` independent trials."""
    pull = share(quantile**2, size)
    centre = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return np.where(rate == 0, 0, centre - half), np.where(rate == 1, 1, centre + half)


def effective_size(rate: Estimate) -> np.ndarray:
    """Return the number of independent pairs whose rate would vary this much.

    It is at most the number of pairs. A single person shows no variance between people, and
    counts as one trial. A rate of 0 or 1 shows none at all, and gets the estimate's `trials`.
    """
    binomial = rate.value * (1 - rate.value)
    size = np.fmin(rate.pairs, share(binomial, rate.variance()))
    return np.where((binomial == 0) | (rate.people < 2), _size_without_errors(rate), size)


def design_effect(rate: Estimate, repeats: float = 1) -> np.ndarray:
    """Return how many times the variance of independent pairs each rate has.

    The jackknife leaves a pair out with each of its two people, and so counts the noise of single
    pairs twice. That noise is known to be a design effect of `repeats`, which is taken off once.
    """
    return np.maximum(repeats, rate.pairs / effective_size(rate) - repeats * rate.between_people)


def _size_without_errors(rate: Estimate) -> np.ndarray:
    return rate.people if rate.trials is None else np.where(rate.people < 2, 1, rate.trials)


def rate_interval(rate: Estimate, alpha: float = ALPHA, unseen: np.ndarray | float = 0) -> Interval:
    """Return a confidence interval for each rate, on its effective sample size.

    It is Wilson's interval, or at a fixed threshold Korn and Graubard's: there a few people give
    most errors, and Wilson's covers too seldom. A handful of errors cannot show how errors cluster,
    so the interval then reaches at least as far as it would with none. Its upper limit allows for
    so many `unseen` errors, counted in the effective sample.
    """
    size, quantile = effective_size(rate), rate.quantile(alpha)
    if not rate.fixed_threshold:
        return wilson(rate.value, size, quantile)
    student_factor = (ndtri(1 - alpha / 2) / quantile) ** 2
    low, high = clopper_pearson(rate.value, size * student_factor, alpha, unseen)
    if rate.trials is None:
        return low, high
    least_width = betaincinv(1, _size_without_errors(rate) * student_factor, 1 - alpha / 2)
    low = np.where(rate.value > 0.5, np.minimum(low, rate.value - least_width), low)
    high = np.where(rate.value > 0.5, high, np.maximum(high, rate.value + least_width))
    return low.clip(min=0), high.clip(max=1)


def reported_interval(rate: Estimate) -> Interval:
    """Return the 95% interval that is shown beside a rate.

    A few people give most false matches. A study that by luck has none of them underrates both the
    FMR and its variance, so nearly all misses lie above the upper limit. For such a rate, the 5% is
    therefore split into 1.25% above and 3.75% below, and the upper limit allows for
    `_unseen_errors`.
    """
    if not rate.between_people:
        return rate_interval(rate)
    return rate_interval(rate, 1.5 * ALPHA)[0], rate_interval(
        rate, ALPHA / 2, _unseen_errors(rate)
    )[1]


def _unseen_errors(rate: Estimate) -> np.ndarray | float:
    """Return more, the fewer people carry the false matches, and 0 if each has two of its own.

    The constants are those at which simulated studies cover: see the simulation `support`.
    """
    if rate.carriers is None:
        return 0
    unseen = share(20, rate.carriers) - share(20, 2 * rate.value * rate.pairs)
    return np.nan_to_num(unseen).clip(0, 2)


def clopper_pearson(
    rate: np.ndarray, size: np.ndarray, alpha: float, unseen: np.ndarray | float = 0
) -> Interval:
    """Return Clopper and Pearson's interval for a rate seen in `size` independent trials."""
    errors, rest = rate * size, (1 - rate) * size
    return (
        np.where(rate == 0, 0, betaincinv(errors, rest + 1, alpha / 2)),
        np.where(rate == 1, 1, betaincinv(errors + 1 + unseen, rest, 1 - alpha / 2)),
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
    """Return the size of the values that make up most of a sum: sum(x^2) / sum(|x|).

    It serves as `rare` in `mean_interval` and `loss_interval`.
    """
    total = np.abs(values).sum()
    return float((values**2).sum() / total) if total else 0.0


def gap_interval(rates: Estimate, against: np.ndarray | bool = True) -> Interval:
    """Return the interval on the highest rate minus the lowest. Above 0, the groups differ.

    Any two groups could lift the lower limit by chance, so it gets Bonferroni's correction, and
    only the groups that `against` marks can be the lower of the two, if there are any. The upper
    limit can fail only through the two that truly differ most, and needs no correction.
    """
    if rates.value.size < 2:
        return NO_INTERVAL
    low, _ = _differences(rates, rates, _alpha_for_each_pair(rates))
    _, high = _differences(rates, rates, ALPHA)
    others = ~np.eye(rates.value.size, dtype=bool)
    highest = high[others].max(keepdims=True).clip(max=1)
    return low[others & _lower(rates, against)].max(initial=0, keepdims=True), highest


def ratio_interval(rates: Estimate, against: np.ndarray | bool = True) -> Interval:
    """Return the interval on the highest rate over the lowest, as `gap_interval` does for a gap.

    Above 1, the groups differ. The upper limit is infinite when a group has no errors.
    """
    if rates.value.size < 2:
        return NO_INTERVAL
    others = ~np.eye(rates.value.size, dtype=bool)
    lowest = _lowest_ratios(rates, rates, _alpha_for_each_pair(rates))
    lowest = lowest[others & _lower(rates, against)]
    least = _lowest_ratios(rates, rates, ALPHA)[others].min()
    return lowest.max(initial=1, keepdims=True), np.array([1 / least if least > 0 else np.inf])


def _lower(rates: Estimate, against: np.ndarray | bool) -> np.ndarray | bool:
    """Return the groups to set others against: all, if none but the highest is marked."""
    return against if (against & (rates.value < rates.value.max())).any() else True


def quotient_interval(rates: Estimate, baseline: Estimate, alpha: float = ALPHA) -> Interval:
    """Return the interval on each rate over the baseline's rate in the same row.

    An FMR's upper limit gets half the usual tail probability, as in `reported_interval`.
    """
    with np.errstate(divide="ignore"):
        high = 1 / _lowest_ratios(baseline, rates, alpha / (1 + rates.between_people)).diagonal()
    return _lowest_ratios(rates, baseline, alpha).diagonal().copy(), high


def _lowest_ratios(first: Estimate, second: Estimate, alpha: float) -> np.ndarray:
    """Return, in row i and column j, the lower limit of the first's rate i over the second's j."""
    down = first.value - rate_interval(first, alpha)[0]
    up = rate_interval(second, alpha)[1] - second.value
    correlations = _correlations(first, second)
    return lowest_ratio(first.value[:, None], down[:, None], second.value, up, correlations)


def lowest_ratio(
    first: np.ndarray,
    down: np.ndarray,
    second: np.ndarray,
    up: np.ndarray,
    correlation: np.ndarray | float = 0,
) -> np.ndarray:
    """Return MOVER's lower limit of `first` over `second`, which may be `down` less, `up` more."""
    # It is the smaller positive root of a x^2 - 2 b x + c.
    a, b, c = second**2 - up**2, first * second - correlation * down * up, first**2 - down**2
    return np.nan_to_num(share(c, b + np.sqrt(np.maximum(b**2 - a * c, 0))))


def above_another(
    rates: Estimate, claims: int = 1, against: np.ndarray | bool = True
) -> np.ndarray:
    """Return which rates are significantly higher than some rate that `against` marks.

    Bonferroni's correction covers every two groups, times the number of `claims` that are tested.
    """
    low, _ = _differences(rates, rates, _alpha_for_each_pair(rates) / claims)
    return (low > 0).any(axis=1, where=~np.eye(rates.value.size, dtype=bool) & against)


def highest_interval(rates: Estimate) -> Interval:
    """Return the interval on the highest rate. Any group could lift the lower limit by chance."""
    if not rates.value.size:
        return NO_INTERVAL
    low, _ = rate_interval(rates, ALPHA / rates.value.size)
    _, high = reported_interval(rates)
    return low.max(keepdims=True), high.max(keepdims=True)


def difference_interval(rates: Estimate, baseline: Estimate, alpha: float = ALPHA) -> Interval:
    """Return the interval on each group's rate minus its rate under the baseline."""
    low, high = _differences(rates, baseline, alpha)
    return low.diagonal().copy(), high.diagonal().copy()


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
    """Return the interval on the gap minus the baseline's.

    That is the change in the highest rate less the change in the lowest. The two are tied by the
    overall FMR, so their limits are added, and not combined as independent ones would be.
    """
    if rates.value.size < 2:
        return NO_INTERVAL
    low, high = _differences(rates, baseline, ALPHA / rates.value.size)
    most = 1 if rates.ceiling is None else rates.ceiling.max()
    return (
        (low.min(axis=1).max(keepdims=True) - high.max(axis=1).min()).clip(min=-most),
        (high.min(axis=1).max(keepdims=True) - low.max(axis=1).min()).clip(max=most),
    )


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
    """Return, in row i and column j, the limits of the first's rate i less the second's rate j."""
    if first.ceiling is not None and second.ceiling is not None:
        low, high = _paired(first, second, alpha)
        return low.clip(min=-second.ceiling), high.clip(max=first.ceiling[:, None])
    return _mover(
        first.value,
        rate_interval(first, alpha),
        second.value,
        rate_interval(second, alpha),
        _correlations(first, second),
    )


def _paired(first: Estimate, second: Estimate, alpha: float) -> Interval:
    """Student's limits on people's paired influences, with the variance of one more error."""
    a, b = first.deviations(), second.deviations()
    squares = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T
    variance = squares.clip(min=0) + share(1, np.minimum.outer(first.pairs, second.pairs)) ** 2
    half = np.maximum.outer(first.quantile(alpha), second.quantile(alpha)) * np.sqrt(variance)
    # Of two people, neither can be left out of their impostor pairs.
    half[np.minimum.outer(first.people, second.people) < 3] = np.inf
    difference = first.value[:, None] - second.value
    return difference - half, difference + half


def _mover(
    first: np.ndarray,
    first_limits: Interval,
    second: np.ndarray,
    second_limits: Interval,
    correlation: np.ndarray | float,
) -> Interval:
    """Combine two sets of intervals into intervals on their differences, by MOVER."""

    def margin(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(a[:, None] ** 2 + b**2 - 2 * correlation * np.outer(a, b), 0))

    difference = first[:, None] - second
    return (
        difference - margin(first - first_limits[0], second_limits[1] - second),
        difference + margin(first_limits[1] - first, second - second_limits[0]),
    )

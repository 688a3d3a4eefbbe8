"""Ratios between groups' rates, with their limits, from a table of rates and intervals alone.

A table has a row for each group, and the columns `value`, `low` and `high`. Groups hold different
people, so their rates are taken as independent, and their limits are combined by MOVER.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from evenface.stats.intervals import ALPHA, lowest_ratio
from evenface.stats.rates import share
from evenface.stats.standing import weights_of_others

UNBOUNDED = 1000
"""An upper limit this many times a ratio, or more, says only that the data set no bound."""


def for_many_comparisons(rates: pd.DataFrame, highest_of: int, lowest_of: int) -> pd.DataFrame:
    """Return the table with its 95% intervals widened by Bonferroni's correction.

    A lower limit allows for its rate being the `highest_of` so many, and an upper limit for its
    being the `lowest_of` so many. They are stretched on the arcsine scale, where a rate's spread
    does not depend on the rate. The column `people` gives the degrees of freedom.
    """
    freedom = np.maximum(rates["people"].to_numpy(float) - 1, 2)
    value, *ends = np.arcsin(np.sqrt(_estimates(rates).clip(0, 1)))
    limits = {}
    for name, end, count in zip(("low", "high"), ends, (highest_of, lowest_of), strict=True):
        stretch = stdtrit(freedom, ALPHA / 2 / count) / stdtrit(freedom, ALPHA / 2)
        limits[name] = np.sin(np.clip(value + stretch * (end - value), 0, np.pi / 2)) ** 2
    return rates.assign(**limits)


def over_each_other(rates: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return, in row i and column j, the limits of rate i over rate j. The diagonal is 1."""
    value, down, up = _margins(rates)
    low = lowest_ratio(value[:, None], down[:, None], value, up)
    np.fill_diagonal(low, 1)
    return low, _inverse(low.T)


def over_everyone(rates: pd.DataFrame, everyone: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return each rate over the mean of all, by the column `weight`, with its limits.

    A group is part of everyone, so the limits follow from those of its ratio to the rest. That is
    no less certain than `everyone`, a table of one row, however wide the smallest groups' limits.
    """
    value, down, up = _margins(rates)
    weights = rates["weight"].to_numpy(float) / rates["weight"].sum()
    others = weights_of_others(weights)
    rest = others @ value
    rest_down, rest_up = (np.sqrt(others**2 @ margin**2) for margin in (down, up))
    if everyone is not None:
        overall, *margins = _margins(everyone)
        most_down, most_up = (share(margin, overall) * (weights @ value) for margin in margins)
        rest_down, rest_up = np.fmin(rest_down, most_down), np.fmin(rest_up, most_up)
    low = _inverse(weights + _inverse(lowest_ratio(value, down, rest, rest_up)))
    high = _inverse(weights + lowest_ratio(rest, rest_down, value, up))
    ratio, alone = share(value, weights @ value), others.sum(axis=1) == 0
    columns = {"value": ratio, "low": np.where(alone, 1, low), "high": bounded(high, ratio)}
    return pd.DataFrame(columns, rates.index)


def bounded(high: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """Return upper limits of ratios, with infinity for those that are no bound in practice."""
    return np.where(high < UNBOUNDED * np.fmax(ratio, 1), high, np.inf)


def _estimates(rates: pd.DataFrame) -> np.ndarray:
    return np.array([rates[name].to_numpy(float) for name in ("value", "low", "high")])


def _margins(rates: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    value, low, high = _estimates(rates)
    return value, (value - low).clip(0, value), high - value


def _inverse(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return 1 / values

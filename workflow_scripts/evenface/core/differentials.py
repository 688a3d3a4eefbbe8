"""The field's summaries of how error rates differ between groups, and what chance alone gives."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenface.core import chance, fairness, intervals, tables
from evenface.core.breakdowns import GROUP
from evenface.core.counting import Counts
from evenface.core.fairness import SPREADS
from evenface.core.intervals import ALPHA, Estimate, Interval
from evenface.core.rates import share
from evenface.groups import ALL, NOT_IN_GAPS

COLUMNS = [
    *("attribute", "target_fmr", "threshold", "rate", "measure", "group"),
    *("value", "value_low", "value_high", "by_chance", "supported"),
]


class Row(NamedTuple):
    """One measure. `fair` holds its values in studies of groups that do not differ."""

    measure: str
    group: str
    value: float
    low: float
    high: float
    fair: np.ndarray
    supported: bool | np.bool_


def differentials(counts: Counts, attribute: str, seed: int = 0) -> pd.DataFrame:
    """Return every measure at each point, for a breakdown with at least two cells to compare."""
    names, rows = np.array([ALL, *counts.breakdowns[attribute].names], dtype=object), []
    for index, point in enumerate(counts.points):
        estimates = counts.fmr(attribute, index), counts.fnmr(attribute, index)
        large = tables.large_enough(counts, attribute, index, *estimates)
        holds = tables.supported_rates(counts, attribute, index)
        found = {}
        for kind, rate in enumerate(("fmr", "fnmr")):
            rates = estimates[kind]
            if rate == "fmr" and attribute != GROUP:
                # `population` weighs no cell of another attribute, so neither may their baseline.
                rates = counts.impostor[attribute].rate(index)
            compared = ~np.isin(names, [ALL, *NOT_IN_GAPS]) & ~np.isnan(rates.value)
            if compared.sum() > 1:
                random, groups = np.random.default_rng([seed, kind]), rates.at(compared)
                cells = holds[kind][compared], chance.fair_studies(groups, random)
                weights = _weights(counts, attribute, rate)
                found[rate] = [
                    *_spreads(groups, large[kind][compared], *cells, random),
                    *_over_everyone(rates, compared, weights, names[compared], *cells),
                ]
        if len(found) == 2:
            found["both"] = list(_of_both_rates(*found.values()))
        rows += [
            (attribute, point.target, point.threshold, rate, *row[:5], _by_chance(row), row[-1])
            for rate, own in found.items()
            for row in own
        ]
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=None if rows else float)
    return table.astype({"supported": int})


def _by_chance(row: Row) -> float:
    """Return the value that one fair study in twenty would be worse than."""
    level = ALPHA if row.measure == "fdr" else 1 - ALPHA
    return float(np.quantile(row.fair, level, method="nearest"))


def _spreads(
    rates: Estimate,
    large: np.ndarray,
    holds: np.ndarray,
    fair: np.ndarray,
    random: np.random.Generator,
) -> Iterator[Row]:
    limits: dict[str, Any] = {  # the same as in gaps.csv
        "max_minus_min": np.concatenate(intervals.gap_interval(rates, large)),
        "max_over_min": np.concatenate(intervals.ratio_interval(rates, large)),
    }
    others = {name: measure for name, measure in SPREADS.items() if name not in limits}
    limits |= chance.spread_intervals(rates, others, random)
    for name, (low, high) in limits.items():
        value = fairness.spread(name, rates.value)
        yield Row(name, "", value, low, high, SPREADS[name](fair), holds.all())


def _weights(counts: Counts, attribute: str, rate: str) -> np.ndarray:
    """Return each cell's weight in everyone's rate."""
    if rate == "fmr" and attribute == GROUP:
        return counts.group_weights()
    return (counts.genuine if rate == "fnmr" else counts.impostor)[attribute].shares()[1:]


def _over_everyone(
    rates: Estimate,
    compared: np.ndarray,
    weights: np.ndarray,
    names: np.ndarray,
    holds: np.ndarray,
    fair: np.ndarray,
) -> Iterator[Row]:
    """Yield each group's rate over everyone's, and the highest of these."""
    values = share(rates.value[compared], rates.value[0])
    own = weights[compared[1:]]
    # What is no compared group's part of everyone, such as `mixed`, is taken as known.
    others = (1 - own.sum()) * chance.common_rate(rates.at(compared))
    everyone = (fair @ own + others)[:, None]
    fair = np.where(everyone > 0, share(fair, everyone), np.inf)
    low, high = _limits_over_everyone(rates, compared, weights, ALPHA)
    for index, name in enumerate(names):
        limits = low[index], high[index]
        yield Row("over_everyone", name, values[index], *limits, fair[:, index], holds[index])
    # Any group could lift the lower limit of the highest by chance.
    low, _ = _limits_over_everyone(rates, compared, weights, ALPHA / len(names))
    worst = names[values.argmax()] if rates.value[0] else ""
    # Where these groups make up everyone, one of them reaches everyone's rate.
    limits = low.max(initial=float(np.isclose(own.sum(), 1))), high.max()
    yield Row("max_over_everyone", worst, values.max(), *limits, fair.max(axis=1), holds.all())


def _limits_over_everyone(
    rates: Estimate, compared: np.ndarray, weights: np.ndarray, alpha: float
) -> Interval:
    """A group is part of everyone, so the limits follow from those of its ratio to the rest."""
    groups = rates.at(compared)
    itself = np.eye(len(weights), dtype=bool)[compared[1:]]
    own, others = weights[compared[1:]], np.where(itself, 0, weights)
    rest = others.sum(axis=1)
    others = np.where(rest[:, None] > 0, np.nan_to_num(share(others, rest[:, None])), itself)
    limits = np.array(intervals.quotient_interval(groups, rates.mixed(others), alpha))
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = np.where(rest > 0, 1 / (own + rest / limits), 1)
    return low, high


def _of_both_rates(fmr: list[Row], fnmr: list[Row]) -> Iterator[Row]:
    """Yield FDR and GARBE. The two parts' limits are averaged, since both may be at zero."""
    for name, part in (("fdr", "max_minus_min"), ("garbe", "gini")):
        one, other = (row for row in (*fmr, *fnmr) if row.measure == part)
        value, low, high = np.add(one[2:5], other[2:5]) / 2
        fair = (one.fair + other.fair) / 2
        if name == "fdr":
            value, low, high, fair = 1 - value, 1 - high, 1 - low, 1 - fair
        yield Row(name, "", value, low, high, fair, one.supported and other.supported)

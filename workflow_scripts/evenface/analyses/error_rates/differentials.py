"""The field's summaries of how groups' error rates differ, and where each group's scores lie."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenface.analyses.error_rates import DIFFERENTIALS, chance
from evenface.stats import fairness, intervals, rate_tables
from evenface.stats.breakdowns import GROUP, Breakdown
from evenface.stats.counting import Counts
from evenface.stats.direction import signed
from evenface.stats.fairness import SPREADS
from evenface.stats.intervals import ALPHA, Estimate, Interval
from evenface.stats.people import People
from evenface.stats.rates import share
from evenface.stats.sources import Block
from evenface.stats.standing import is_compared
from evenface.stats.support import MIN_PEOPLE, enough
from evenface.stats.tally import Tally
from evenface.util.groups import ALL, NOT_IN_GAPS

COLUMNS = DIFFERENTIALS.without("calibrator", "per_group_thresholds")
TAIL = 0.01
"""The share of a group's pairs that lie beyond its `tail_score`, on the side of the errors."""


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
        large = rate_tables.large_enough(counts, attribute, index, *estimates)
        supported = rate_tables.supported_rates(counts, attribute, index)
        by_rate = {}
        for kind, rate in enumerate(("fmr", "fnmr")):
            rates = estimates[kind]
            if rate == "fmr" and attribute != GROUP:
                # `population` weighs no cell of another attribute, so neither may their baseline.
                rates = counts.impostor[attribute].rate(index)
            compared = is_compared(names) & ~np.isnan(rates.value)
            if compared.sum() > 1:
                random, groups = np.random.default_rng([seed, kind]), rates.at(compared)
                cells = supported[kind][compared], chance.fair_studies(groups, random)
                weights = _weights(counts, attribute, rate)
                by_rate[rate] = [
                    *_spreads(groups, large[kind][compared], *cells, random),
                    *_over_everyone(rates, compared, weights, names[compared], *cells),
                ]
        if len(by_rate) == 2:
            by_rate["both"] = list(_of_both_rates(*by_rate.values()))
        rows += [
            (attribute, point.target, point.threshold, rate, *row[:5], _by_chance(row), row[-1])
            for rate, measures in by_rate.items()
            for row in measures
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
    supported: np.ndarray,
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
        yield Row(name, "", value, low, high, SPREADS[name](fair), supported.all())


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
    supported: np.ndarray,
    fair: np.ndarray,
) -> Iterator[Row]:
    """Yield each group's rate over everyone's, and the highest of these."""
    values = share(rates.value[compared], rates.value[0])
    group_weights = weights[compared[1:]]
    # What is no compared group's part of everyone, such as `mixed`, is taken as known.
    others = (1 - group_weights.sum()) * chance.common_rate(rates.at(compared))
    everyone = (fair @ group_weights + others)[:, None]
    fair = np.where(everyone > 0, share(fair, everyone), np.inf)
    low, high = _limits_over_everyone(rates, compared, weights, ALPHA)
    for index, name in enumerate(names):
        limits = low[index], high[index]
        yield Row("over_everyone", name, values[index], *limits, fair[:, index], supported[index])
    # Any group could lift the lower limit of the highest by chance.
    low, _ = _limits_over_everyone(rates, compared, weights, ALPHA / len(names))
    worst = names[values.argmax()] if rates.value[0] else ""
    # Where these groups make up everyone, one of them reaches everyone's rate.
    limits = low.max(initial=float(np.isclose(group_weights.sum(), 1))), high.max()
    yield Row("max_over_everyone", worst, values.max(), *limits, fair.max(axis=1), supported.all())


def _limits_over_everyone(
    rates: Estimate, compared: np.ndarray, weights: np.ndarray, alpha: float
) -> Interval:
    """A group is part of everyone, so the limits follow from those of its ratio to the rest."""
    groups = rates.at(compared)
    itself = np.eye(len(weights), dtype=bool)[compared[1:]]
    group_weights, others = weights[compared[1:]], np.where(itself, 0, weights)
    rest = others.sum(axis=1)
    others = np.where(rest[:, None] > 0, np.nan_to_num(share(others, rest[:, None])), itself)
    limits = np.array(intervals.quotient_interval(groups, rates.mixed(others), alpha))
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = np.where(rest > 0, 1 / (group_weights + rest / limits), 1)
    return low, high


def _of_both_rates(fmr: list[Row], fnmr: list[Row]) -> Iterator[Row]:
    """Yield FDR and GARBE. The two parts' limits are averaged, since both may be at zero."""
    for name, part in (("fdr", "max_minus_min"), ("garbe", "gini")):
        of_fmr, of_fnmr = (row for row in (*fmr, *fnmr) if row.measure == part)
        value, low, high = np.add(of_fmr[2:5], of_fnmr[2:5]) / 2
        fair = (of_fmr.fair + of_fnmr.fair) / 2
        if name == "fdr":
            value, low, high, fair = 1 - value, 1 - high, 1 - low, 1 - fair
        yield Row(name, "", value, low, high, fair, of_fmr.supported and of_fnmr.supported)


def score_shifts(
    pairs: pd.DataFrame, by_group: Breakdown, people: People, higher_is_same: bool = True
) -> pd.DataFrame:
    """Return rows of `differentials.csv` for a list's scores, in the user's sign."""
    listed = Block(*(pairs[column].to_numpy() for column in ("a", "b", "score")))
    same, rows = pairs["same"].to_numpy(dtype=bool), []
    for kind, chosen, sign in (("impostor", ~same, 1), ("genuine", same, -1)):
        block = listed.where(chosen)
        for *names, values, supported in _shift_rows(
            block._replace(score=sign * block.score), by_group, people
        ):
            value, *limits = signed(sign * np.array(values), higher_is_same)
            rows.append(
                (
                    GROUP,
                    np.nan,
                    np.nan,
                    kind,
                    *names,
                    value,
                    *np.sort(limits),
                    np.nan,
                    int(supported),
                )
            )
    return pd.DataFrame(rows, columns=COLUMNS)


def _shift_rows(block: Block, by_group: Breakdown, people: People) -> Iterator[tuple]:
    """Yield each group's mean and upper quantile, with their limits.

    The quantile's are Woodruff's: the scores at the limits of the share of pairs below it. Where
    those reach past the highest score, there is no upper limit.
    """
    cells = by_group.cells(block.a, block.b)
    scores = {int(cell): block.score[cells == cell] for cell in np.unique(cells)}
    edges = np.full(len(by_group.names), np.nan)
    edges[list(scores)] = [np.quantile(group_scores, 1 - TAIL) for group_scores in scores.values()]
    sums, beyond = Tally(by_group, people, 1), Tally(by_group, people, 1)
    sums.add_pairs(block)
    sums.add_errors(block, [np.arange(len(cells))], block.score)
    beyond.add(block, [np.flatnonzero(block.score > edges[cells])])
    mean, tail, persons = sums.rate(0), beyond.rate(0), sums.people()
    low, high = intervals.mean_interval(mean)
    half = tail.quantile(intervals.ALPHA) * np.sqrt(
        TAIL * (1 - TAIL) / intervals.effective_size(tail)
    )
    supported = enough(np.zeros(len(persons)), tail.pairs, persons, TAIL)
    for cell, group_scores in scores.items():
        if (name := by_group.names[cell]) not in NOT_IN_GAPS:
            at = cell + 1
            yield "mean_score", name, (mean.value[at], low[at], high[at]), persons[at] >= MIN_PEOPLE
            levels = 1 - TAIL + np.array([0, -half[at], half[at]])
            limits = np.where(levels < 1, np.quantile(group_scores, levels.clip(0, 1)), np.inf)
            yield "tail_score", name, limits, supported[at]

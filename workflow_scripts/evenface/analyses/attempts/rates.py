"""The tables of a log: its rates by group and period, their drift, and the number of tries."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenface.analyses.attempts import (
    ATTEMPTS,
    DRIFT,
    MOST_TRIES,
    TRIES,
    TURNED_AWAY,
    Settings,
)
from evenface.analyses.attempts.drift import Change
from evenface.analyses.attempts.periods import period_of, reference_count
from evenface.analyses.attempts.trials import Cells, Trials, supported, trials_of
from evenface.data.attempt_table import BY
from evenface.stats.breakdowns import GROUP
from evenface.stats.intervals import mean_interval, reported_interval
from evenface.stats.standing import standings
from evenface.stats.tally import Tally
from evenface.study.results import Tables
from evenface.util.groups import ALL, UNKNOWN
from evenface.util.schema import Schema

Rows = dict[str, Any]
"""Some rows of a table: for each column an array, or one value that they share."""


def run(attempts: pd.DataFrame, settings: Settings) -> Tables:
    """Return the tables of what `data.attempt_table` made of a log."""
    periods, period = _periods(attempts["day"].to_numpy(), settings)
    attributes = [name.removeprefix(BY) for name in attempts if name.startswith(BY)]
    kinds = trials_of(attempts)
    looks = len(attributes) * (len(kinds) + kinds[0].has_retries)
    rates: list[Rows] = []
    tries, changes, drift_looks = [], [], 0
    for trials in kinds:
        person, groups = (attempts[name].array[trials.rows] for name in ("person", BY + GROUP))
        in_period = pd.Series(trials.rows).groupby(period[trials.rows]).indices
        for attribute in attributes:
            cells = Cells(np.asarray(person), attempts[BY + attribute].array[trials.rows], groups)
            counter = _Counter(trials, cells, attribute)
            rates += counter.rates(counter.tally(slice(None)), ALL, looks)
            tries += [counter.tries()] if trials is kinds[0] else []
            reference = counter.tally(periods["reference"].to_numpy(bool)[period[trials.rows]])
            for place, chosen in in_period.items():
                tally, name = counter.tally(chosen), periods["period"][place]
                rates += counter.rates(tally, name)
                if periods["reference"][place]:
                    continue
                for labels, change in counter.changes(tally, reference, name):
                    changes.append((labels, change))
                    is_copy = labels["rate"] == TURNED_AWAY and not trials.has_retries
                    drift_looks += 0 if is_copy else len(change.rows)
    drift = [labels | change.columns(drift_looks) for labels, change in changes if drift_looks]
    return {
        "attempts": _table(rates, ATTEMPTS, attributes),
        "drift": _table(drift, DRIFT, attributes),
        "tries": _table(tries, TRIES, attributes),
        "periods": periods,
    }


def _periods(days: np.ndarray, settings: Settings) -> tuple[pd.DataFrame, np.ndarray]:
    """Return `periods.csv`, and each attempt's row in it."""
    day, numbers = pd.factorize(days, sort=True)
    dates = numbers.astype("datetime64[D]")
    starts, first, period = np.unique(
        period_of(dates, settings.period), return_index=True, return_inverse=True
    )
    goes_on = period_of(dates[-1:] + np.timedelta64(1, "D"), settings.period)[0]
    table = {
        "period": starts.astype(str),
        "length": settings.period,
        "first_day": dates[first].astype(str),
        "last_day": dates[np.r_[first[1:], len(dates)] - 1].astype(str),
        "attempts": np.add.reduceat(np.bincount(day), first),
        "reference": (np.arange(len(starts)) < reference_count(starts, settings)).astype(int),
        "cut_short": (starts == goes_on).astype(int),
    }
    return pd.DataFrame(table), period[day]


def _table(parts: Sequence[Rows], schema: Schema, attributes: list[str]) -> pd.DataFrame:
    """Join the parts, attribute by attribute. A data frame for each would take most of the time."""
    parts = sorted(parts, key=lambda part: attributes.index(part["attribute"]))
    columns = {}
    for column in schema.columns:
        cells = [np.broadcast_to(part[column.name], len(part["group"])) for part in parts]
        kind = {"number": "float64", "whole": "int64"}.get(column.kind, "str")
        columns[column.name] = pd.Series(np.concatenate(cells) if cells else [], dtype=kind)
    return pd.DataFrame(columns)


@dataclass
class _Counter:
    """Turns one kind of trial, by one attribute, into rows. Everyone's comes first."""

    trials: Trials
    cells: Cells
    attribute: str

    @property
    def names(self) -> np.ndarray:
        return np.array([ALL, *self.cells.names], object)

    @property
    def shown(self) -> np.ndarray:
        """Where nobody has a value, the row `unknown` would only repeat everyone's."""
        return (self.names == ALL) | (self.cells.names != [UNKNOWN])

    def tally(self, chosen: np.ndarray | slice) -> Tally:
        return self.cells.tally(chosen, [*self.trials.errors.values()])

    def rates(self, by_cell: Tally, period: str, looks: int = 0) -> Iterator[Rows]:
        """Yield the rows of `attempts.csv`. Groups are set against each other if it has `looks`."""
        tally = by_cell.summed(self.cells.parts)
        people = tally.people()
        for place, rate in enumerate(self.trials.errors):
            estimate, (errors, trials) = tally.rate(place), tally.counts(place)
            low, high = reported_interval(estimate)
            columns = {
                "people": people,
                "trials": trials,
                "errors": errors,
                "value": estimate.value,
                "value_low": low,
                "value_high": high,
                "supported": supported(estimate, people),
                "standing": standings(estimate, self.names, looks)
                if looks
                else np.zeros_like(errors),
            }
            yield self._rows(columns, self.shown & (trials > 0)) | {"period": period, "rate": rate}

    def changes(self, tally: Tally, reference: Tally, period: str) -> Iterator[tuple[Rows, Change]]:
        """Yield each rate's change. Everyone's is the same under any attribute, and given once."""
        kept = np.flatnonzero(self.shown & ((self.names != ALL) | (self.attribute == GROUP)))
        every = [np.concatenate(self.cells.parts), *self.cells.parts]
        people = tally.summed(self.cells.parts).people()[kept]
        for place, rate in enumerate(self.trials.errors):
            now, before = tally.rate(place), reference.rate(place)
            change = Change.of(now, before, [every[row] for row in kept], people)
            yield self._rows({}, kept[change.rows]) | {"period": period, "rate": rate}, change

    def tries(self) -> Rows:
        """Return the rows of `tries.csv`."""
        tries, never = self.trials.tries, self.trials.errors[TURNED_AWAY]
        by_cell = self.cells.tally(slice(None), [tries > 1], weights=tries - 1.0)
        retries = by_cell.summed(self.cells.parts).rate(0)
        low, high = mean_interval(retries, rare=1)
        outcomes = [*(f"at_try_{n}" for n in range(1, MOST_TRIES)), "later", "never"]
        outcome = np.where(never, MOST_TRIES, tries.clip(max=MOST_TRIES) - 1)
        counts = np.zeros((1 + len(self.cells.names), len(outcomes)), int)
        np.add.at(counts[1:], (self.cells.value, outcome), 1)
        counts[0] = counts.sum(axis=0)
        columns = {
            "transactions": retries.pairs,
            "tries": 1 + retries.value,
            "tries_low": 1 + low.clip(min=0),
            "tries_high": 1 + high,
            **dict(zip(outcomes, counts.T, strict=True)),
        }
        return self._rows(columns, self.shown)

    def _rows(self, columns: Mapping[str, np.ndarray], chosen: np.ndarray) -> Rows:
        labels = {"attribute": self.attribute, "group": self.names[chosen]}
        return labels | {name: column[chosen] for name, column in columns.items()}

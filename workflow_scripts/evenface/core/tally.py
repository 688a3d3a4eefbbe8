"""Pairs and errors by cell and person: all that rates and their intervals need."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenface.core.breakdowns import Breakdown
from evenface.core.intervals import Estimate, effective_size
from evenface.core.rates import share
from evenface.core.sampling import Block
from evenface.core.support import MIN_ERRORS

MOST_COLUMNS = 8192
"""Beyond this, several people share a column and are left out together. It bounds the memory."""


class People:
    """The jackknife's column for each photo. A nameless photo is a person of its own."""

    def __init__(self, identities: pd.Series, partner: np.ndarray | None = None) -> None:
        """`partner` gives rows that are one unit when nameless: the two sides of a listed pair."""
        person, names = pd.factorize(identities.replace("", None), sort=True)
        own = np.arange(len(person)) if partner is None else partner
        self.person = np.where(person < 0, len(names) + own, person)
        self.column = self.person % MOST_COLUMNS
        self.columns = int(self.column.max()) + 1
        self.nameless = not len(names) and partner is not None


class Tally:
    """One class of pairs under one breakdown. Cell 0 is everyone, and the breakdown's follow."""

    def __init__(self, breakdown: Breakdown, people: People, thresholds: int) -> None:
        self._breakdown, self._people = breakdown, people
        # Layer 0 counts pairs, and layer 1 + t the errors at threshold t. The last column is the
        # total, and the last row takes the pairs that lie in no cell.
        shape = 1 + thresholds, len(breakdown.names) + 1, people.columns + 1
        self._counts = np.zeros(shape, np.int64)

    def add(self, block: Block, errors: list[np.ndarray]) -> None:
        """Count the pairs, and for each threshold those at the positions in `errors`."""
        width = self._counts.shape[2]
        start = self._breakdown.cells(block.a, block.b).astype(np.intp) * width
        a, b = self._people.column[block.a], self._people.column[block.b]
        selections: list[slice | np.ndarray] = [slice(None), *errors]
        for layer, chosen in zip(self._counts, selections, strict=True):
            row, first, second = start[chosen], a[chosen], b[chosen]
            for places in (row + width - 1, row + first, (row + second)[first != second]):
                np.add.at(layer.ravel(), places, 1)

    def counts(self, threshold: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's errors and its pairs."""
        return self._layer(1 + threshold)[:, -1], self._layer(0)[:, -1]

    def people(self) -> np.ndarray:
        """Return the number of people behind each cell's pairs."""
        pairs = self._layer(0)
        return pairs[:, -1] if self._people.nameless else np.count_nonzero(pairs[:, :-1], axis=1)

    def rate(self, threshold: int) -> Estimate:
        """Return the error rates, with replicates that each leave out one person's pairs."""
        errors, pairs = self._layer(1 + threshold), self._layer(0)
        value, size = share(errors[:, -1:], pairs[:, -1:]), self._people.columns
        without = share(errors[:, -1:] - errors[:, :-1], pairs[:, -1:] - pairs[:, :-1])
        replicates = value + (size - 1) / np.sqrt(size) * (without - value)
        uses = pairs[:, :-1].astype(float)
        people = np.fmin(share(uses.sum(axis=1) ** 2, (uses**2).sum(axis=1)), pairs[:, -1])
        if self._people.nameless:
            people = pairs[:, -1].astype(float)
        return Estimate(value[:, 0], replicates, pairs[:, -1], people, fixed_threshold=True)

    def fmr(self, threshold: int) -> Estimate:
        """Return `rate`, with a cell that has no errors as clustered as the most clustered other.

        Counting its people alone as trials would hide the widest gaps: those in which nearly all
        false matches fall on one group.
        """
        rate = self.rate(threshold)
        errors, pairs = self.counts(threshold)
        if errors[0] < MIN_ERRORS:
            return rate
        trials = pairs / share(pairs, effective_size(rate))[errors > 0].max()
        return replace(rate, people=np.where(errors, rate.people, np.fmax(rate.people, trials)))

    def _layer(self, index: int) -> np.ndarray:
        cells = self._counts[index, :-1]
        return np.vstack([cells.sum(axis=0), cells])

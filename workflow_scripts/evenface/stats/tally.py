"""Counts of pairs and errors by cell and by person, from which rates and intervals follow."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from evenface.stats.breakdowns import Breakdown
from evenface.stats.intervals import Estimate, jackknife
from evenface.stats.people import People, effective_people
from evenface.stats.sources import Block

_PHOTOS_AT_ONCE = 4096


class Tally:
    """One class of pairs under one breakdown, with their errors at each of several thresholds.

    In every result, row 0 is everyone and the breakdown's cells follow. Where a method takes a
    `threshold`, that is its position, or an array with a position for each cell.
    """

    def __init__(self, breakdown: Breakdown, people: People, thresholds: int) -> None:
        self._breakdown, self._people, self.nameless = breakdown, people, people.nameless
        # Layer 0 holds pairs, and layer 1 + t the errors at threshold t. The last row takes the
        # pairs that lie in no cell. All but `_counted` are weighed back if the pairs are a sample.
        shape = 1 + thresholds, len(breakdown.names) + 1
        self._counted, self._totals = np.zeros(shape), np.zeros(shape)
        self._by_person = np.zeros((*shape, people.columns))
        persons = 0 if people.nameless else people.person.max(initial=0) + 1
        self._seen = np.zeros((shape[1], persons), dtype=bool)

    def add(
        self, block: Block, errors: list[np.ndarray], weights: np.ndarray | None = None
    ) -> None:
        """Count the pairs, and for each threshold those at the positions in `errors`."""
        self._add_block(0, block, weights)
        self.add_errors(block, errors, weights)

    def add_pairs(self, block: Block) -> None:
        """Count the pairs alone."""
        self._add_block(0, block, None)

    def add_errors(
        self, block: Block, errors: list[np.ndarray], weights: np.ndarray | None = None
    ) -> None:
        """Count the errors alone."""
        for layer, wrong in enumerate(errors, 1):
            self._add_block(layer, block.where(wrong), None if weights is None else weights[wrong])

    def add_every_pair(self, left: np.ndarray, right: np.ndarray | None, weight: float) -> None:
        """Count each pair of different people in `left` x `right`, without going through them.

        With None for `right`, those are each two photos of `left`.
        """
        for photos, partners in [(left, left)] if right is None else [(left, right), (right, left)]:
            if len(photos) and len(partners):
                self._add_partners(photos, partners, weight)

    def counts(self, threshold: int | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's errors and its pairs, as they were counted."""
        errors, pairs = self._rows(self._counted, threshold)
        return errors.astype(np.int64), pairs.astype(np.int64)

    def represented(self) -> np.ndarray:
        """Return the number of pairs that each cell's stand for, if they are a sample."""
        return self._rows(self._totals, -1)[1]

    def shares(self) -> np.ndarray:
        """Return each cell's share of all the pairs."""
        pairs = self.represented()
        return pairs / (pairs[0] or 1)

    def people(self) -> np.ndarray:
        """Return the number of people behind each cell's pairs; of pairs, if no one is named."""
        if self._people.nameless:
            return self.counts(-1)[1]
        return np.r_[self._seen[:-1].any(axis=0).sum(), self._seen[:-1].sum(axis=1)]

    def rate(self, threshold: int | np.ndarray) -> Estimate:
        """Return the error rates, with replicates that each leave out one person's pairs."""
        errors, pairs = self._rows(self._by_person, threshold)
        counted = self.counts(threshold)[1]
        people = counted if self._people.nameless else np.fmin(effective_people(pairs), counted)
        totals = self._rows(self._totals, threshold)
        return jackknife(errors, pairs, people.astype(float), totals=totals, counted=counted)

    def pairs_by_person(self) -> np.ndarray:
        """Return each cell's pairs, with a column for each person, as the jackknife takes them."""
        return self._rows(self._by_person, -1)[1]

    def summed(self, parts: Sequence[Sequence[int] | np.ndarray]) -> "Tally":
        """Return a tally in which each cell is the sum of these cells of this one."""
        merged, parts = copy(self), [*parts, []]
        merged._breakdown = Breakdown([*range(len(parts) - 1)], self._breakdown.cells)
        merged._counted, merged._totals, merged._by_person = (
            np.stack([layers[:, cells].sum(axis=1) for cells in parts], axis=1)
            for layers in (self._counted, self._totals, self._by_person)
        )
        merged._seen = np.array([self._seen[cells].any(axis=0) for cells in parts])
        return merged

    def _rows(self, layers: np.ndarray, threshold: int | np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the errors and the pairs of one of the three arrays."""
        cells = np.arange(len(self._breakdown.names))
        both = layers[1 + threshold, cells], layers[0, cells]
        return tuple(
            np.concatenate([by_cell.sum(axis=0, keepdims=True), by_cell]) for by_cell in both
        )

    def _add_block(self, layer: int, block: Block, weights: np.ndarray | None) -> None:
        rows = self._counted.shape[1]
        cells = self._breakdown.cells(block.a, block.b).astype(np.intp)
        cells[cells < 0] = rows - 1
        self._counted[layer] += (counted := np.bincount(cells, minlength=rows))
        self._totals[layer] += counted if weights is None else np.bincount(cells, weights, rows)
        two = np.flatnonzero(self._people.person[block.a] != self._people.person[block.b])
        self._credit(layer, cells, block.a, 1.0 if weights is None else weights)
        self._credit(layer, cells[two], block.b[two], 1.0 if weights is None else weights[two])

    def _credit(
        self, layer: int, cells: np.ndarray, photos: np.ndarray, amounts: np.ndarray | float
    ) -> None:
        places = cells * self._people.columns + self._people.column[photos]
        np.add.at(self._by_person[layer].ravel(), places, amounts)
        if layer == 0 and self._seen.size:
            self._seen.ravel()[cells * self._seen.shape[1] + self._people.person[photos]] = True

    def _add_partners(self, side: np.ndarray, other_side: np.ndarray, weight: float) -> None:
        """Count the impostor pairs of each photo of `side` with the photos of `other_side`.

        Each pair is met once from either side, so it adds a half to the totals here.
        """
        cells_of, person, rows = self._breakdown.cells, self._people.person, self._counted.shape[1]
        kinds = np.arange(len(person)) if self._breakdown.kinds is None else self._breakdown.kinds
        # Photos of one kind have the same cells with anyone, so one of them stands for all.
        _, examples, kind = np.unique(kinds[side], return_index=True, return_inverse=True)
        _, others, alike = np.unique(kinds[other_side], return_index=True, return_counts=True)
        with_anyone = np.array(
            [
                np.bincount(
                    cells_of(np.full(len(others), example), other_side[others]) % rows, alike, rows
                )
                for example in side[examples]
            ]
        )
        keys = person[other_side] * (kinds.max() + 1) + kinds[other_side]
        _, mates, alike = np.unique(keys, return_index=True, return_counts=True)
        mates = other_side[mates]
        for start in range(0, len(side), _PHOTOS_AT_ONCE):
            photos = side[start : start + _PHOTOS_AT_ONCE]
            partners = with_anyone[kind[start : start + _PHOTOS_AT_ONCE]]
            first, end = person[mates].searchsorted([person[photos], person[photos] + 1])
            for step in range((end - first).max()):  # take off the person's own photos
                (positions,) = np.nonzero(first + step < end)
                mate = first[positions] + step
                partners[positions, cells_of(photos[positions], mates[mate])] -= alike[mate]
            self._counted[0] += partners.sum(axis=0) / 2
            self._totals[0] += weight * partners.sum(axis=0) / 2
            positions, cells = partners.nonzero()
            self._credit(0, cells, photos[positions], weight * partners[positions, cells])

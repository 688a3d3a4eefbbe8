"""FPIR and FNIR, averaged exactly over all galleries of a size.

A probe is compared with the entries of M other people. A non-mated search draws N of them, and
errs if it draws any of those above the threshold. A mated search draws N - 1, and loses its mate
from the first R ranks if it draws R of those that score at least as high. Both chances are
hypergeometric, so no gallery is ever drawn.

The intervals leave out one person at a time, as a probe and as an entry of everyone's gallery.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from evenface.analyses.search.gallery import Scores, Searches
from evenface.stats.breakdowns import by_value
from evenface.stats.intervals import Estimate, jackknife
from evenface.stats.people import effective_people
from evenface.stats.rates import share, threshold_allowing
from evenface.stats.thresholds import Histogram
from evenface.util.groups import ALL, NOT_IN_GAPS

DECIMALS = 6
"""Of a threshold for a target. They bound the number of distinct scores that are held."""
_CLEAR = 2e-7
"""It lies at least this far above a score that it rejects, which float32 may round otherwise."""

Wanted = tuple[int, float]
"""A size of gallery and a target FPIR."""


class SearchPoint(NamedTuple):
    """A size of gallery, and the score above which an entry is returned."""

    size: int
    threshold: float


@lru_cache(maxsize=256)
def drawn_among(entries: int, drawn: int, least: int = 1) -> np.ndarray:
    """Return, for each k up to `entries`, the chance of drawing `least` or more of k given ones.

    That is the chance that the `least`-th entry drawn stands in one of the first k places.
    """
    chances = np.zeros(entries + 1)
    if least <= drawn:
        place = np.arange(least, entries - drawn + least + 1)
        ways = _log_choose(place - 1, least - 1) + _log_choose(entries - place, drawn - least)
        chances[place] = np.exp(ways - ways.max())
        chances = chances.cumsum()
        chances /= chances[-1]
    return chances


def _log_choose(n: np.ndarray, k: int) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def find_thresholds(searches: Searches, wanted: Iterable[Wanted]) -> dict[Wanted, float]:
    """Return, for each gallery size and target, the lowest threshold that keeps everyone's FPIR.

    A score weighs as much as its chance of being the highest in a gallery. The FPIR is then the
    weight above the threshold, as an FMR is a count.
    """
    allowed = {own: own[1] * len(searches.probes) * (1 + 1e-10) for own in wanted}
    # The highest scores give lower bounds, which are exact unless a score above one was left out.
    found, seen_down_to = _thresholds(searches, allowed, None)
    unsure = {own: allowed[own] for own in found if found[own] < seen_down_to}
    return found | _thresholds(searches, unsure, found)[0]


def _thresholds(
    searches: Searches, allowed: Mapping[Wanted, float], bounds: Mapping[Wanted, float] | None
) -> tuple[dict[Wanted, float], float]:
    """Without lower `bounds`, look at the highest scores alone, and say how far down they reach."""
    least = dict(bounds or dict.fromkeys(allowed, -np.inf))
    loosest = {own[0]: own for own in sorted(allowed)}
    floors = {size: least[own] for size, own in loosest.items()}
    seen, seen_down_to = {size: Histogram() for size in floors}, -np.inf
    blocks = searches.above(lambda: min(floors.values()) if bounds else np.inf)
    for block in blocks if allowed else ():
        seen_down_to = max(seen_down_to, block.floor)
        counts = np.bincount(block.probe)
        place = np.arange(len(block.probe)) - (counts.cumsum() - counts).repeat(counts)
        for size, histogram in seen.items():
            weights = np.diff(drawn_among(block.strangers, size))[place]
            high = (block.score > floors[size]) & (weights > 0)
            rounded_up = np.ceil((block.score[high] + _CLEAR) * 10**DECIMALS) / 10**DECIMALS
            if histogram.add(rounded_up, weights[high]):
                scores, summed = histogram.merged()
                found = threshold_allowing(scores, allowed[loosest[size]], summed)
                floors[size] = max(floors[size], found)
                histogram.keep(scores >= floors[size])
    for own, weight in allowed.items():
        scores, summed = seen[own[0]].merged()
        least[own] = max(least[own], threshold_allowing(scores, weight, summed))
    return {own: least[own] for own in allowed}, seen_down_to


class _Marked(NamedTuple):
    """Some of each probe's entries, such as those above a threshold, among `entries` in all."""

    probe: np.ndarray
    entry: np.ndarray
    counts: np.ndarray
    entries: int

    @classmethod
    def of(cls, block: Scores, probe: np.ndarray, entry: np.ndarray, entries: int) -> "_Marked":
        return cls(probe, entry, np.bincount(probe, minlength=len(block.column)), entries)

    def chance(self, drawn: int, least: int = 1) -> np.ndarray:
        """Return each probe's chance that `least` or more of them are drawn."""
        return drawn_among(self.entries, drawn, least)[self.counts]

    def changes(
        self, block: Scores, factor: np.ndarray | float, drawn: int, least: int = 1
    ) -> np.ndarray:
        """Return, for each entry, how the sum of `factor * chance` moves if that entry is left out.

        A probe's own entry moves nothing. A gallery of everyone has to shrink by the one left out.
        """
        drawn = min(drawn, self.entries - 1)
        before, after = self.chance(drawn, least), drawn_among(self.entries - 1, drawn, least)
        unmarked = factor * (after[self.counts.clip(max=self.entries - 1)] - before)
        marked = factor * (after[(self.counts - 1).clip(min=0)] - before)
        width = len(block.entries)
        found = unmarked.sum() + np.bincount(self.entry, (marked - unmarked)[self.probe], width)
        return found if block.mate is None else found - np.bincount(block.mate, unmarked, width)


@dataclass
class _Ranked:
    """What is kept of a block's probes: enough for a rate at any size of gallery and any rank."""

    cell: int
    strangers: int
    above: np.ndarray
    """Probes x thresholds: the strangers above each."""
    rivals: np.ndarray | None = None
    """The strangers that score at least as high as the mate."""
    mate_score: np.ndarray | None = None


class SearchCounts:
    """Goes through the searches once. Each rate has a row for everyone, and one for each group.

    Args:
        points: where `fpir`, `equal_mix` and `fnir` are wanted, with their intervals.
        ranks: those of `fnir`.
        further: more thresholds, for `fpir_value`.

    Attributes:
        names: of the rows. A search counts under the group of its probe.
        people: in each row, those who search, and those who search for their own entry.
    """

    def __init__(
        self,
        searches: Searches,
        points: Sequence[SearchPoint],
        ranks: Sequence[int] = (),
        further: Iterable[float] = (),
    ) -> None:
        gallery, self._points, self._ranks = searches.gallery, set(points), set(ranks)
        groups = gallery.entries["group"]
        self.names = [ALL, *by_value(groups, gallery.probes["group"].unique()).names]
        self._cell_of_entry = groups.map(self.names.index).to_numpy()
        self._mixed = np.unique(self._cell_of_entry[~groups.isin(NOT_IN_GAPS)])
        in_pools = [
            np.bincount(self._cell_of_entry[pool.index], minlength=len(self.names))
            for pool in searches.pools.values()
        ]
        fewest = np.min(in_pools, axis=0)[self._mixed]
        self._most_of_each = int(fewest.min()) - 1 if len(fewest) > 1 else 0
        self._thresholds = np.unique([*(point.threshold for point in points), *further])
        shape = len(self.names), gallery.columns
        self._probes, self._mated = np.zeros(shape), np.zeros(shape)
        self._errors: Mapping[tuple, np.ndarray] = defaultdict(lambda: np.zeros(shape))
        self._totals: Mapping[tuple, np.ndarray] = defaultdict(lambda: np.zeros(shape[0]))
        self._compared = np.zeros(shape)
        self._returned = {point.threshold: np.zeros(shape) for point in points}
        self._enrolled = _with_everyone(np.sum(in_pools, axis=0))
        lowest = self._thresholds.min(initial=np.inf)
        self._ranked = [self._add(block) for block in searches.above(lambda: lowest)]
        self.people = [
            np.count_nonzero(_with_everyone(own), axis=1) for own in (self._probes, self._mated)
        ]

    def of_each_group(self, size: int) -> int:
        """Return each group's entries in an equal mix of at most `size`; 0 if there is none."""
        each = size // max(len(self._mixed), 1)
        return each if each <= self._most_of_each else 0

    def fpir(self, point: SearchPoint) -> Estimate:
        """Return the FPIR in galleries that are drawn from everyone."""
        return replace(self._estimate(("fpir", point), self._probes), between_people=True)

    def equal_mix(self, point: SearchPoint) -> Estimate:
        """Return the FPIR in galleries with `of_each_group` entries of every known group."""
        searches = self._probes * bool(self.of_each_group(point.size))
        return replace(self._estimate(("equal", point), searches), between_people=True)

    def fnir(self, point: SearchPoint, rank: int) -> Estimate:
        """Return the share of mated searches whose mate is not returned within this rank."""
        return self._estimate(("fnir", point, rank), self._mated)

    def returned(self, threshold: float) -> Estimate:
        """Return, by the group of the entry, the share of strangers' probes that it matches."""
        errors, pairs = _with_everyone(self._returned[threshold]), _with_everyone(self._compared)
        return jackknife(errors, pairs, np.minimum(self._enrolled, self.people[0][0]), 2)

    def fpir_value(self, size: int, threshold: float) -> np.ndarray:
        """Return the FPIR alone, at any size that the searches allow."""
        level, errors = self._thresholds.searchsorted(threshold), np.zeros(len(self.names))
        for own in self._ranked:
            errors[own.cell] += drawn_among(own.strangers, size)[own.above[:, level]].sum()
        return share(_with_everyone(errors), _with_everyone(self._probes.sum(axis=1)))

    def fnir_value(self, size: int, threshold: float, rank: int) -> np.ndarray:
        """Return the FNIR alone, at any size, threshold and rank."""
        errors = np.zeros(len(self.names))
        for own in self._ranked:
            if own.mate_score is not None:
                outranked = drawn_among(own.strangers, size - 1, rank)[own.rivals]
                errors[own.cell] += np.where(own.mate_score > threshold, outranked, 1).sum()
        return share(_with_everyone(errors), _with_everyone(self._mated.sum(axis=1)))

    def _estimate(self, key: tuple, searches: np.ndarray) -> Estimate:
        errors, searches = _with_everyone(self._errors[key]), _with_everyone(searches)
        total = searches.sum(axis=1)
        totals = _with_everyone(self._totals[key]).clip(0, total), total
        return jackknife(errors, searches, effective_people(searches), totals=totals)

    def _add(self, block: Scores) -> _Ranked:
        cell, columns = self.names.index(block.group), block.entries["column"].to_numpy()
        cells, width = self._cell_of_entry[block.entries.index], self._probes.shape[1]

        def tally(key: tuple, errors: np.ndarray, changes: np.ndarray) -> None:
            """A person's total is what the sum of errors loses when that person is left out."""
            self._totals[key][cell] += errors.sum()
            own, as_entry = (
                np.bincount(block.column, errors, width),
                np.bincount(columns, changes, width),
            )
            self._errors[key][cell] += own - as_entry

        high, levels = block.score > self._thresholds.min(initial=np.inf), len(self._thresholds) + 1
        probe, entry, scores = block.probe[high], block.entry[high], block.score[high]
        passed = probe * levels + self._thresholds.searchsorted(scores)
        passed = np.bincount(passed, minlength=len(block.column) * levels).reshape(-1, levels)
        above = passed[:, :0:-1].cumsum(axis=1, dtype=np.int32)[:, ::-1]
        searches = np.bincount(block.column, minlength=width)
        self._probes[cell] += searches
        self._compared += np.outer(np.bincount(cells, minlength=len(self.names)), searches)
        np.add.at(self._compared, (cells, columns), len(block.column))
        if block.mate is not None:
            np.add.at(self._compared, (cells[block.mate], block.column), -2)
        for threshold, returned in self._returned.items():
            high = scores > threshold
            marked = _Marked.of(block, probe[high], entry[high], block.strangers)
            for people in (block.column[marked.probe], columns[marked.entry]):
                np.add.at(returned, (cells[marked.entry], people), 1)
            for point in (point for point in self._points if point.threshold == threshold):
                size = point.size
                tally(("fpir", point), marked.chance(size), marked.changes(block, 1.0, size))
                if each := self.of_each_group(size):
                    tally(("equal", point), *_in_mix(block, marked, cells, self._mixed, each))
        if block.mate_score is None:
            return _Ranked(cell, block.strangers, above)

        self._mated[cell] += searches
        rivals = _Marked.of(block, block.rivals[0], block.rivals[1], block.strangers)
        for point in self._points:
            high = block.mate_score > point.threshold
            for rank in self._ranks:
                missed = np.where(high, rivals.chance(point.size - 1, rank), 1)
                changes = rivals.changes(block, high, point.size - 1, rank)
                tally(("fnir", point, rank), missed, changes)
        return _Ranked(cell, block.strangers, above, rivals.counts, block.mate_score)


def _in_mix(
    block: Scores, marked: _Marked, cells: np.ndarray, mixed: np.ndarray, each: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return `chance` and `changes` where `each` entries are drawn from every `mixed` cell."""
    parts, mates = [], None if block.mate is None else cells[block.mate[0]]
    for cell in mixed:
        own = cells[marked.entry] == cell
        entries = int(np.count_nonzero(cells == cell)) - int(mates == cell)
        parts.append(_Marked.of(block, marked.probe[own], marked.entry[own], entries))
    clear = np.array([1 - part.chance(each) for part in parts])
    changes = np.zeros(len(cells))
    for index, (cell, part) in enumerate(zip(mixed, parts, strict=True)):
        others_clear = np.delete(clear, index, axis=0).prod(axis=0)
        changes += (cells == cell) * part.changes(block, others_clear, each)
    return 1 - clear.prod(axis=0), changes


def _with_everyone(by_cell: np.ndarray) -> np.ndarray:
    return np.concatenate([by_cell[1:].sum(axis=0, keepdims=True), by_cell[1:]])

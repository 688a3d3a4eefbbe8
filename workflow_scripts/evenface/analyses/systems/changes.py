"""What changes from one system to another: each group's rates, and the pairs behind them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd

from evenface.analyses.systems import CHANGES
from evenface.analyses.systems.shared_pairs import Side
from evenface.stats import paired
from evenface.stats.breakdowns import GROUP
from evenface.stats.counting import Counts
from evenface.stats.direction import signed
from evenface.stats.intervals import ALPHA
from evenface.stats.rate_tables import REACHED
from evenface.stats.sources import Block
from evenface.stats.support import enough_errors
from evenface.study.study import ErrorCounter
from evenface.util.groups import ALL, UNKNOWN

WITH_FAILURES = "fnmr_with_failures"
FMR_WITH_FAILURES = "fmr_with_failures"
"""A system that scores what the baseline failed on may falsely match there."""
OF_IMPOSTORS = ("fmr", FMR_WITH_FAILURES)
RATES = (*OF_IMPOSTORS, "fnmr", WITH_FAILURES)
COLUMNS = CHANGES.without("model", "baseline")
Estimates = dict[tuple[ErrorCounter, str, int], pd.DataFrame]
"""A side's `paired.rate_at` for each rate and point, which all its comparisons may share."""


class Comparison:
    """Two systems' errors, counted at points that correspond.

    Attributes:
        before, after: the baseline's and the other's rate table, on the pairs that both scored.
        rates: for each rate, those two on its own pairs, and the other's new errors.
    """

    def __init__(
        self,
        baseline: Side,
        other: Side,
        attributes: Sequence[str] = (),
        estimates: Estimates | None = None,
    ) -> None:
        self._estimates = {} if estimates is None else estimates
        further_breakdowns = {name: baseline.study.by_attribute(name) for name in attributes}
        self._sides, flips = (baseline, other), _Flips(baseline, other)
        self.before = baseline.counter.count(further_breakdowns, flips.remember)
        self.after = other.counter.count(further_breakdowns, flips.compare)
        both = self.before, self.after
        self.rates = {"fmr": (*both, flips.new[0]), "fnmr": (*both, flips.new[1])}
        for name, same, ours, theirs in (
            (WITH_FAILURES, True, baseline.rest, other.rest),
            (FMR_WITH_FAILURES, False, baseline.rest_of_impostors, other.rest_of_impostors),
        ):
            if ours and theirs:
                further = _Flips(baseline, other)
                further.remember(ours, same)
                further.compare(theirs, same)
                whole = (
                    _adding(self.before, ours, same, baseline.study.faces),
                    _adding(self.after, theirs, same, other.study.faces),
                )
                self.rates[name] = *whole, (flips.new + further.new)[int(same)]

    def table(self, systems: int = 1) -> pd.DataFrame:
        """Return the rows of `changes.csv`, where so many `systems` are set against the baseline.

        A `change` is clear if its interval still excludes 0 at Bonferroni's level for all the
        `comparisons` of its kind: those at the systems' own thresholds, or those at equal FMR.
        """
        points = range(len(self.before.points))
        # A target's threshold is set on the shared impostor pairs, and means nothing for others.
        at_targets = [name for name in self.rates if name != FMR_WITH_FAILURES]
        names = [self.rates if math.isnan(p.target) else at_targets for p in self.before.points]
        rates = [{name: self._both(name, index) for name in names[index]} for index in points]
        table = pd.concat(
            [self._rows(name, i, *rates[i][name]) for i in points for name in names[i]],
            ignore_index=True,
        )
        twice = (table["group"] == UNKNOWN) & table["group"].isin([ALL, UNKNOWN]).all()
        at_target = table["target_fmr"].notna()
        made_equal = at_target & (table["group"] == ALL) & (table["rate"] == "fmr")
        tested = (table["comparable"] == 1) & ~made_equal & ~twice
        table["comparisons"] = systems * tested.groupby(at_target).transform("sum")
        allowed = table.groupby("point")["comparisons"].first().clip(lower=1)
        strict = pd.concat(
            [_differences(*both, ALPHA / allowed[i]) for i in points for both in rates[i].values()],
            ignore_index=True,
        )
        clear = tested & (strict["ci_low"] > 0), tested & (strict["ci_high"] < 0)
        table["change"] = np.select(clear, ["worse", "better"], "")
        return table.loc[~twice, COLUMNS]

    def _both(self, name: str, index: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        measure = "fmr" if name in OF_IMPOSTORS else "fnmr"
        keys = [(side.counter, name, index) for side in self._sides]
        for key, counts in zip(keys, self.rates[name][:2], strict=True):
            if key not in self._estimates:
                self._estimates[key] = paired.rate_at(counts, measure, index)
        return self._estimates[keys[0]], self._estimates[keys[1]]

    def _rows(
        self, name: str, index: int, before: pd.DataFrame, after: pd.DataFrame
    ) -> pd.DataFrame:
        *counts, new = self.rates[name]
        (was, pairs), (now, _) = (
            (counted.impostor if name in OF_IMPOSTORS else counted.genuine)[GROUP].counts(index)
            for counted in counts
        )
        new = np.r_[new[index].sum(), new[index]]
        flipped = {"pairs": pairs, "newly_wrong": new, "newly_right": was - (now - new)}
        flipped["people"] = self.people(GROUP)
        rows = _differences(before, after, ALPHA).drop(columns="pairs")
        rows = rows.join(pd.DataFrame(flipped, before["group"]), on="group")
        rows = rows.assign(**self.thresholds(index))
        comparable = np.isfinite(rows["difference"]) & self.level(index)
        return rows.assign(rate=name, point=index, comparable=comparable.astype(int))

    def thresholds(self, index: int) -> dict[str, float]:
        """Return both systems' thresholds at a point, as the tables hold them."""
        return {
            column: signed(side.counter.points[index].threshold, side.study.higher_is_same)
            for column, side in zip(("baseline_threshold", "threshold"), self._sides, strict=True)
        }

    def people(self, attribute: str) -> np.ndarray:
        """Return each group's people, in the baseline's pairs of either class."""
        tallies = [(before.impostor, before.genuine) for before, *_ in self.rates.values()]
        people = np.max([tally[attribute].people() for both in tallies for tally in both], axis=0)
        return np.where(self._sides[0].study.people.nameless, np.nan, people)

    def level(self, index: int) -> bool:
        """Tell whether a target has pairs enough, and ties have not kept the two FMRs apart."""
        if math.isnan(target := self.before.points[index].target):
            return True
        before, after = (counts.fmr(GROUP, index) for counts in (self.before, self.after))
        low, high = sorted([before.value[0], after.value[0]])
        return bool(enough_errors(before.pairs[0] * target)) and low >= REACHED * high > 0


def _differences(before: pd.DataFrame, after: pd.DataFrame, alpha: float) -> pd.DataFrame:
    table = paired.differences(after, before, alpha)
    return table[table["rate"].isin(RATES)]


def _adding(counts: Counts, pairs: Block, same: bool, faces: pd.DataFrame) -> Counts:
    """Return the rate table with further pairs of one class."""
    further = {
        name: deepcopy(t) for name, t in (counts.genuine if same else counts.impostor).items()
    }
    errors = [point.errors(pairs, same) for point in (*counts.points, *counts.neighbours)]
    weights = faces["weight"].to_numpy()[pairs.a] if "weight" in faces else None
    for tally in further.values():
        tally.add(pairs, errors, weights)
    return replace(counts, genuine=further) if same else replace(counts, impostor=further)


class _Flips:
    """Remembers the baseline's errors, and then counts those of the other system that are `new`.

    `new` is by class, point and group.
    """

    def __init__(self, baseline: Side, other: Side) -> None:
        self._before, self._after = baseline.counter.points, other.counter.points
        self._by_group, self._faces = baseline.study.by_group, len(baseline.study.faces)
        # A last key that no pair has keeps every search within the array.
        self._end = np.array([self._faces**2], np.min_scalar_type(self._faces**2))
        self._parts: dict[tuple[bool, int], list[np.ndarray]] = defaultdict(lambda: [self._end])
        self.new = np.zeros((2, len(self._before), len(self._by_group.names)), dtype=np.int64)

    def remember(self, block: Block, same: bool) -> None:
        for index, point in enumerate(self._before):
            self._parts[same, index].append(self._keys(block.where(point.errors(block, same))))

    def compare(self, block: Block, same: bool) -> None:
        for index, point in enumerate(self._after):
            if len(parts := self._parts[same, index]) > 1:
                parts[:] = [np.concatenate(parts)]
                parts[0].sort()
            wrong, known = block.where(point.errors(block, same)), parts[0]
            keys = self._keys(wrong)
            new = wrong.where(known[known.searchsorted(keys)] != keys)
            cells = self._by_group.cells(new.a, new.b)
            self.new[int(same), index] += np.bincount(cells, minlength=self.new.shape[2])

    def _keys(self, block: Block) -> np.ndarray:
        return (block.a.astype(np.int64) * self._faces + block.b).astype(self._end.dtype)

"""Keeping a fold's people out of the fit that it tests, in a list whose folds share people.

A calibrator that reads embeddings, or small groups, does better on people whom it has seen than
on new ones. `benchmarks/real_data/adaptive_claims.py` measures by how much.
"""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from evenface.data.columns import Column
from evenface.data.folds import assign_folds, seed_for
from evenface.data.pair_lists import deal
from evenface.data.records import Pairs
from evenface.data.size_limits import MOST_FOLDS

PEOPLE, PAIRS = "people", "pairs"
"""The values of the key `hold_out`."""
FEWEST_SETS = 5
"""With two of five sets of people left out, a fit keeps 36% of the pairs between people."""
WORTHWHILE_GAIN = 2
"""A list keeps its folds unless new ones multiply the pairs of its poorest fit by more."""


@dataclass(frozen=True)
class FoldedPairs:
    """What decides which pairs a fit may see. Each array has an entry or a column for each pair."""

    people: np.ndarray
    """Two rows: a number for each side's person, or -1 where nobody is named."""
    group: np.ndarray
    same: np.ndarray
    fold: np.ndarray

    @classmethod
    def of(cls, pairs: Pairs) -> Self:
        """Number the people and groups of a data set's list."""
        people = np.where(pairs.identities.holds(""), -1, pairs.identities.codes)
        return cls(people.reshape(2, -1), pairs.group.codes, pairs.same, pairs.fold)

    def shared_people(self) -> int:
        """Count the people who are in more than one fold."""
        cells = np.unique((self.people * (self.fold.max() + 1) + self.fold)[self.people >= 0])
        return int(np.count_nonzero(np.bincount(cells // (self.fold.max() + 1)) > 1))

    def fitted_on(self, fold: int, seed: int) -> np.ndarray:
        """Return a mask of the other folds' pairs that show none of this fold's people.

        An impostor pair has two people, and so is lost more often than a genuine one. That would
        shift the probabilities, and by another amount in each group. So the class that lost the
        smaller share of a group's pairs is thinned at random, until both have lost alike.
        """
        others = self.fold != fold
        tested = np.isin(self.people, self.people[:, ~others]) & (self.people >= 0)
        kept = others & ~tested.any(axis=0)
        for group in np.unique(self.group[others & ~kept]):
            members = others & (self.group == group)
            classes = [np.flatnonzero(members & (self.same == same)) for same in (False, True)]
            share = min(kept[rows].mean() for rows in classes if len(rows))
            for rows in classes:
                rng = np.random.default_rng(seed_for(seed, "thinning", fold))
                kept[rng.permutation(rows[kept[rows]])[round(share * len(rows)) :]] = False
        return kept

    def poorest_fit(self, seed: int) -> float:
        """Return the least share of a group's pairs, as a mean over groups, that a fit gets."""
        sizes = np.bincount(self.group)
        return min(
            (np.bincount(self.group, self.fitted_on(fold, seed)) / sizes).mean()
            for fold in np.unique(self.fold)
        )


def with_enough_to_fit(pairs: Pairs, seed: int) -> tuple[Pairs, str | None]:
    """Return the list with new folds, and a note, if its own would leave too little to fit on."""
    folded = FoldedPairs.of(pairs)
    if pairs.fold.max() > MOST_FOLDS or not folded.shared_people():
        return pairs, None
    sets = max(FEWEST_SETS, (1 + math.isqrt(1 + 8 * pairs.fold.max())) // 2)
    fold, folds = _folds_for_two_sets(pairs, sets, seed), math.comb(sets, 2)
    both_classes = len(np.unique(2 * fold + pairs.same)) == 2 * folds
    wanted = WORTHWHILE_GAIN * folded.poorest_fit(seed)
    if not both_classes or replace(folded, fold=fold).poorest_fit(seed) <= wanted:
        return pairs, None
    return replace(pairs, fold=fold), (
        "The list's pairs link so many people that a fit without one fold's people would have too "
        f"little to learn from. So the people were dealt into {sets} sets, and the pairs into "
        f"{folds} new folds, one for every two sets. Every pair is still judged."
    )


def _folds_for_two_sets(pairs: Pairs, sets: int, seed: int) -> np.ndarray:
    """Deal the people into sets, and give each pair the fold of its two people's sets.

    The pairs within a set are shared evenly among the folds that have this set.
    """
    set_of = assign_folds(pairs.labels(), sets, seed, keep_company=False)
    first, second = pairs.identities.array(set_of.__getitem__, int).reshape(2, -1) - 1
    within = first == second
    strata = Column.zipped(first, pairs.same.astype(int), pairs.group)
    paths = np.sort(pairs.paths.ranks().reshape(2, -1), axis=0)
    step = deal(
        np.stack([strata.ranks(), np.nan_to_num(pairs.score), *paths])[:, within], sets - 1, seed
    )
    second[within] = (first[within] + step) % sets
    fold_of = np.zeros((sets, sets), int)
    for fold, (a, b) in enumerate(combinations(range(sets), 2), 1):
        fold_of[a, b] = fold_of[b, a] = fold
    return fold_of[first, second]


def notes_on_shared_people(pairs: Pairs, hold_out: str, seed: int) -> list[str]:
    """Count what the fits leave out or, with `hold_out: pairs`, say what they have seen."""
    folded = FoldedPairs.of(pairs)
    shared = folded.shared_people()
    named = sum(map(bool, pairs.identities.distinct))
    start = f"Identities in more than one fold: {shared:,} of {named:,}."
    if hold_out == PAIRS and (shared or not named):
        return [
            f"{start if shared else 'The list names nobody, so its folds may share people.'} "
            "As `hold_out: pairs` asks, a calibrator is tested on people whom it was fitted on. "
            "One that reads embeddings or groups then looks better than it will be on new people."
        ]
    if not shared:
        return []
    left_out = [
        f"{np.count_nonzero((pairs.fold != fold) & ~folded.fitted_on(fold, seed)):,}"
        for fold in np.unique(pairs.fold)
    ]
    return [
        f"{start} A calibrator that reads embeddings or groups is fitted without the people whom "
        f"it is tested on. Of the {len(pairs):,} pairs, each fold's fit therefore leaves out so "
        f"many beyond that fold's own: {'; '.join(left_out)}."
    ]

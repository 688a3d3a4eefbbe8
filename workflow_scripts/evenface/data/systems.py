"""Reading a data set's `systems`, and refusing those that cannot be compared."""

from collections.abc import Mapping

import numpy as np

from evenface.data.doubts.joins import UNRELATED_SYSTEMS
from evenface.data.formats import read_dataset
from evenface.data.matching import match_pairs, match_photos
from evenface.data.records import Dataset, Pairs
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError, about

UNRELATED, ENOUGH_PAIRS = 0.1, 500
"""Two systems mostly agree on which pairs are hard. On so many, a correlation below this is odd."""


def read_systems(systems: Mapping[str, DatasetSettings], seed: int) -> dict[str, Dataset]:
    """Read each system as a data set, and check that it can be matched with the first."""
    read = {}
    for name, settings in systems.items():
        with about(f"system '{name}'"):
            read[name] = read_dataset(settings, seed)
    (baseline, first), *others = read.items()
    for name, other in others:
        with about(f"{name} cannot be compared with {baseline}"):
            if bool(first.pairs) != bool(other.pairs):
                raise InputError("only one of them has a list of `pairs`. Give it to both.")
            if not (first.pairs and other.pairs):
                match_photos(first.labels(), other.labels())
            elif match_pairs(first.pairs, other.pairs).by == "rows" and _unrelated(
                first.pairs, other.pairs
            ):
                UNRELATED_SYSTEMS.unless_confirmed(
                    systems[name].confirm,
                    "their pairs are matched by row, but within a class their scores are "
                    "unrelated, as if the rows were in another order. The counts of pairs that "
                    "changed would then mean nothing. Add `path_a` and `path_b`.",
                )
        if bool(systems[name].thresholds) != bool(systems[baseline].thresholds):
            other.notes.append(
                f"Only one of {baseline} and {name} has `thresholds`, so they are compared at "
                "equal FMR alone."
            )
    return read


def _unrelated(first: Pairs, second: Pairs) -> bool:
    """Tell whether the scores' ranks, row by row, are all but uncorrelated in each class."""
    scores = np.stack([first.score, second.score])
    same, scored = first.same, ~np.isnan(scores).any(axis=0)
    for kind in 0, 1:
        of_class = scores[:, scored & (same == kind)]
        ranks = [np.sort(row).searchsorted(row) for row in of_class]
        if of_class.shape[1] < ENOUGH_PAIRS or not np.ptp(ranks, axis=1).all():
            return False
        if abs(np.corrcoef(ranks)[0, 1]) >= UNRELATED:
            return False
    return True

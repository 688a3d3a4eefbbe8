"""The pairs of a data set that `compare` is asked for: a sample of all, or of the user's list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenface.callers.answers import PhotoFile
from evenface.callers.sampling import PossiblePairs, Stratum, numbers_of, sample_of_list
from evenface.callers.settings import CalledModel
from evenface.data.pair_lists import check_folds, with_folds
from evenface.data.records import NO_FOLD, Dataset, Pairs
from evenface.data.settings import DatasetSettings


class ChosenPairs(NamedTuple):
    """A list without scores, each pair's photos, and the pairs that each stands for."""

    pairs: Pairs
    calls: list[tuple[PhotoFile, PhotoFile]]
    weight: np.ndarray


def choose_pairs(
    dataset: Dataset,
    photos: Sequence[PhotoFile],
    settings: DatasetSettings,
    model: CalledModel,
    seed: int,
) -> ChosenPairs:
    """Return at most `max_calls` pairs, or refuse before any is paid for if they would not do."""
    numbers, labels = numbers_of([photo.digest for photo in photos], seed), dataset.labels()
    budget = model.most_pairs
    if listed := dataset.pairs:
        row_of = {path: row for row, path in enumerate(labels["path"])}
        a, b = listed.paths.array(row_of.__getitem__, int).reshape(2, -1)
        members = {
            Stratum(group, same): np.flatnonzero(listed.group.holds(group) & (listed.same == same))
            for group in listed.group.distinct
            for same in (False, True)
        }
        weight = sample_of_list(members, a, b, numbers, budget)
        asked = np.flatnonzero(weight)
        pairs, a, b, weight = listed[asked], a[asked], b[asked], weight[asked]
    else:
        a, b, weight = PossiblePairs(labels, settings.impostors == "any").sample(numbers, budget)
        columns = {
            f"{name}_{side}": np.array(labels[name], object)[rows]
            for name in ("path", "identity", "group")
            for side, rows in (("a", a), ("b", b))
        }
        columns["same"] = columns["identity_a"] == columns["identity_b"]
        columns |= {"fold": np.full(len(a), NO_FOLD), "score": np.full(len(a), np.nan)}
        pairs = with_folds(Pairs.of_columns(columns), settings.folds, seed)[0]
    check_folds(pairs, f"The sample of {len(pairs):,} pairs within `max_calls`", scored=False)
    calls = [(photos[i], photos[j]) for i, j in zip(a.tolist(), b.tolist(), strict=True)]
    return ChosenPairs(pairs, calls, weight)

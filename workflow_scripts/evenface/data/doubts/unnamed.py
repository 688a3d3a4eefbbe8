"""The people of a list that names none. Intervals need them: one person's pairs are correlated."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from evenface.data.columns import Column
from evenface.data.doubts import Stop
from evenface.data.doubts.chance import members
from evenface.data.doubts.repeats import named_by_side
from evenface.data.pair_lists import leaders
from evenface.data.records import Dataset, Pairs

PARTS_OF_A_PATH = {
    "the folder of each photo": r"(.*)[/\\]",
    "the folder above that of each photo": r"(.*)[/\\].*[/\\]",
    "each photo's name without its number": r"(.*)[-_ .]\d+(?:\.\w+)?$",
}
"""Where a path may name its person. One counts only if it agrees with `same` in every pair."""
MOST_UNNAMED, MOST_UNNAMED_IN_A_GROUP, FEWEST_PAIRS = 0.2, 0.5, 30
"""With a greater share of pairs that lack an identity, the list counts as naming nobody."""
SOME_IMPOSTORS, MOST_IMPOSTORS, NEARLY_ALL_IMPOSTORS, FEW_USES = 0.1, 0.5, 0.85, 5
CONTRADICTING = Stop(
    "contradicting_labels", "some impostor pairs show one person, going by the genuine pairs"
)


def derive_people(
    source: str, dataset: Dataset, higher_is_same: bool, confirm: Collection[str]
) -> None:
    """Name a list's people from its paths and genuine pairs, if too many lack a name."""
    pairs = dataset.pairs
    assert pairs is not None
    if not _too_many_unnamed(pairs):
        return
    by_side = named_by_side(pairs, higher_is_same)
    found = None
    if "" not in pairs.paths and pairs.same.any() and not pairs.same.all():
        found = _from_paths(pairs) or _from_genuine_pairs(source, pairs, by_side, confirm)
    if found:
        people, origin = found
        dataset.notes.append(
            f"The list lacks identities. Its {len(people.distinct):,} people follow from {origin}."
        )
    elif any(pairs.identities.distinct):
        people = Column.full("", 2 * len(pairs))
        dataset.notes.append(
            "Too many pairs lack an identity, so none is used. Fill them in, or add `path_a` and "
            "`path_b`."
        )
    else:
        return
    dataset.pairs = replace(pairs, identity_a=people[: len(pairs)], identity_b=people[len(pairs) :])
    if found and dataset.photos:
        person = dict(zip(pairs.paths, people, strict=True))
        dataset.photos = [
            photo._replace(identity=person.get(photo.path, "")) for photo in dataset.photos
        ]


def _too_many_unnamed(pairs: Pairs) -> bool:
    unnamed = pairs.identity_a.holds("") | pairs.identity_b.holds("")
    if not unnamed.any() or unnamed.mean() > MOST_UNNAMED:
        return bool(unnamed.any())
    return any(
        inside.sum() >= FEWEST_PAIRS and unnamed[inside].mean() > MOST_UNNAMED_IN_A_GROUP
        for _, inside in members(pairs.group)
    )


def _part(pattern: str, path: str) -> str:
    return match[1] if (match := re.match(pattern, path)) else ""


def _from_paths(pairs: Pairs) -> tuple[Column[str], str] | None:
    for origin, pattern in PARTS_OF_A_PATH.items():
        people = pairs.paths.map(partial(_part, pattern))
        a, b = people.codes.reshape(2, -1)
        if (
            "" not in people
            and np.array_equal(a == b, pairs.same)
            and _share_known(a, b, pairs) >= SOME_IMPOSTORS
        ):
            return people, origin
    return None


def _from_genuine_pairs(
    source: str, pairs: Pairs, by_side: bool, confirm: Collection[str]
) -> tuple[Column[str], str] | None:
    """Take photos that a chain of genuine pairs links for one person, named after the first."""
    photos = pairs.paths
    if by_side:
        photos = pairs.path_a + pairs.path_b.map(lambda path: f"{path} (b)")
    a, b = photos.ranks().reshape(2, -1)
    person = leaders(a[pairs.same], b[pairs.same], len(photos.distinct))
    a, b = person[a], person[b]
    if (wrong := (a == b) & ~pairs.same).any():
        first = pairs[int(wrong.argmax())]
        CONTRADICTING.unless_confirmed(
            confirm,
            f"In {source}, row {pairs.row[wrong][0]} has {first.path_a} and {first.path_b} as two "
            f"people, but a chain of genuine pairs makes them one. Such rows: {wrong.sum():,}. "
            "Check that `same` is the truth and not the system's decision, and that each path "
            "names one photo.",
        )
        return None
    if _share_known(a, b, pairs) < MOST_IMPOSTORS or _in_pieces(a, b, pairs, person):
        return None
    people = Column.coded(sorted(photos.distinct), np.r_[a, b])
    return people, "the photos that genuine pairs link"


def _share_known(a: np.ndarray, b: np.ndarray, pairs: Pairs) -> float:
    """Return the share of the impostor pairs' sides whose person has a genuine pair too.

    Where each comparison has files of its own, the paths show nothing of who recurs.
    """
    return float(np.isin(np.r_[a[~pairs.same], b[~pairs.same]], a[pairs.same]).mean())


def _in_pieces(a: np.ndarray, b: np.ndarray, pairs: Pairs, person: np.ndarray) -> bool:
    """Tell whether the genuine pairs are too thin a sample to link each person's photos.

    One person then counts as several, which matters where each photo is in many impostor pairs.
    """
    photos = np.bincount(person)
    sampled = pairs.same.sum() < photos @ (photos - 1) / 2
    reused = 2 * np.count_nonzero(~pairs.same) > FEW_USES * len(person)
    return bool(sampled and reused and _share_known(a, b, pairs) < NEARLY_ALL_IMPOSTORS)

"""Balanced genuine and impostor pairs within each group and fold, and impostors across groups."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from evenface.data.folds import assign_folds, check_enough, seed_for
from evenface.data.roles import ENROLMENT, NEITHER, PROBE
from evenface.data.size_limits import check_groups, check_pair_count
from evenface.errors import InputError, suggest
from evenface.util import groups

COLUMNS = [
    *("path_a", "path_b", "identity_a", "identity_b", "group", "same", "fold"),
    *("group_a", "group_b"),
]
IMPOSTORS = ("within_group", "any")

Spans = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Images, each with the start and the end of a range of images that it can be paired with."""


def make_pairs(
    images: pd.DataFrame,
    folds: int = 10,
    seed: int = 0,
    max_genuine_per_identity: int = 200,
    impostors: str = "within_group",
    roles: bool = False,
) -> pd.DataFrame:
    """Return the pairs for a table of `path`, `identity` and `group`, whatever its row order.

    Genuine pairs are all those of one identity within one group, up to the cap. Impostor pairs
    are drawn uniformly and without replacement within a group and fold, as many as it has genuine
    pairs. Where fewer exist, genuine pairs are dropped at random to keep the balance.

    With `impostors="any"` the same pairs come first. Each fold then gets up to as many impostor
    pairs again, in the group `mixed`, shared equally among its pairs of known groups.

    With `roles`, the table has a column `role`, and each pair is an enrolment photo and a probe.
    """
    if impostors not in IMPOSTORS:
        raise InputError(f"impostors cannot be '{impostors}'. {suggest(impostors, IMPOSTORS)}")
    role_column = ["role"] if roles else []
    images = images[["path", "identity", "group", *role_column]]
    probes = None
    if roles:
        images = images[images["role"] != NEITHER]
        probes = Counter(_labels(images[images["role"] == PROBE]))
    labels = _labels(images)
    check_groups(set(images["group"]))
    check_pair_count(Counter(labels), max_genuine_per_identity, impostors, probes)
    check_enough(labels, folds, seed, probes)
    images = images.assign(fold=images["identity"].map(assign_folds(labels, folds, seed)))
    order = ["fold", "group", *role_column, "identity", "path"]
    images = images.sort_values(order, ignore_index=True)
    chosen = np.concatenate([*_within_groups(images, max_genuine_per_identity, seed)])
    if impostors == "any":
        impostors_in = np.bincount(images["fold"].to_numpy()[chosen[:, 0]]) // 2
        chosen = np.concatenate([chosen, *_across_groups(images, impostors_in, seed)])
    a, b = (images.iloc[side].reset_index(drop=True) for side in chosen.T)
    return (a.add_suffix("_a").join(b.add_suffix("_b"))).assign(
        group=a["group"].where(a["group"] == b["group"], groups.MIXED),
        same=(a["identity"] == b["identity"]).astype(int),
        fold=a["fold"],
    )[COLUMNS]


def _labels(images: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(images["identity"], images["group"], strict=True))


def _within_groups(images: pd.DataFrame, cap: int, seed: int) -> Iterator[np.ndarray]:
    """Yield the genuine pairs and the impostor pairs of each fold and group."""
    genuine = _genuine(images, cap, seed)
    firsts = np.ascontiguousarray(genuine[:, 0])
    for (fold, group), cell in images.groupby(["fold", "group"]):
        rng = np.random.default_rng(seed_for(seed, group, fold))
        mates = genuine[slice(*np.searchsorted(firsts, [cell.index[0], cell.index[-1] + 1]))]
        others = _draw(*_spans(cell, same=False), len(mates), rng)
        yield mates[np.sort(rng.choice(len(mates), len(others), replace=False))]
        yield others


def _across_groups(images: pd.DataFrame, wanted: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Yield the impostor pairs of each fold and pair of groups, `wanted[fold]` in all at most."""
    person = pd.factorize(images["identity"], sort=True)[0]
    for fold, known in images[images["group"] != groups.UNKNOWN].groupby("fold"):
        rng = np.random.default_rng(seed_for(seed, groups.MIXED, fold))
        if "role" in known:
            rows = known.groupby(["group", "role"]).groups
            meetings = [
                (rows[a].to_numpy(), rows[b].to_numpy())
                for a, b in permutations(rows, 2)
                if a[0] != b[0] and (a[1], b[1]) == (ENROLMENT, PROBE)
            ]
        else:
            cells = [cell.index.to_numpy() for _, cell in known.groupby("group")]
            meetings = list(combinations(cells, 2))
        shares = (wanted[fold] + rng.permutation(len(meetings))) // max(len(meetings), 1)
        for (a, b), share in zip(meetings, shares, strict=True):
            yield _draw(*_with_others(a, b, person[a], person[b]), share, rng)


def _with_others(a: np.ndarray, b: np.ndarray, of_a: np.ndarray, of_b: np.ndarray) -> Spans:
    """Pair each of `a` with the adjacent images `b`, stepping over its own person's run of them."""
    own_start, own_end = b[0] + of_b.searchsorted(of_a), b[0] + of_b.searchsorted(of_a, "right")
    first = np.concatenate([np.full_like(a, b[0]), own_end])
    return np.tile(a, 2), first, np.concatenate([own_start, np.full_like(a, b[-1] + 1)])


def _genuine(images: pd.DataFrame, cap: int, seed: int) -> np.ndarray:
    """Return the genuine pairs as sorted rows of two indices, at most `cap` an identity."""
    rows, first, stop = _spans(images, same=True)
    pairs = np.concatenate(
        [
            _draw(rows[at], first[at], stop[at], cap, np.random.default_rng(seed_for(seed, name)))
            for name, at in images.groupby("identity").indices.items()
        ]
    )
    return pairs[np.lexsort(pairs.T[::-1])]


def _spans(images: pd.DataFrame, same: bool) -> Spans:
    """Return each image's index, and the range of later images that it can be paired with.

    Images are sorted, so its own identity's follow it and those of other identities come after.
    """
    if "role" in images:
        return _spans_by_role(images, same)
    rows = images.index.to_numpy()
    mates_after = images.groupby(["group", "identity"]).cumcount(ascending=False).to_numpy()
    own_end = rows + mates_after + 1
    return (rows, rows + 1, own_end) if same else (rows, own_end, np.full_like(rows, rows[-1] + 1))


def _spans_by_role(images: pd.DataFrame, same: bool) -> Spans:
    """The probes of a fold and group follow its enrolment photos, and are their only partners."""
    rows, is_probe = images.index.to_numpy(), (images["role"] == PROBE).to_numpy()
    person = images.groupby(["fold", "group", "identity"]).ngroup().to_numpy()
    probes, of_probes = rows[is_probe], person[is_probe]
    if is_probe.all() or not is_probe.any():
        return rows, rows, rows
    if not same:
        return _with_others(rows[~is_probe], probes, person[~is_probe], of_probes)
    start, end = (of_probes.searchsorted(person, side) for side in ("left", "right"))
    first = probes[start.clip(max=len(probes) - 1)]
    return rows, first, first + (end - start) * ~is_probe


def _draw(
    rows: np.ndarray, first: np.ndarray, stop: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw up to `most` of the pairs (rows[i], first[i] <= j < stop[i]) without listing them."""
    ends = np.cumsum(stop - first)
    ranks = np.sort(rng.choice(ends[-1], min(most, ends[-1]), replace=False))
    at = np.searchsorted(ends, ranks, side="right")
    return np.column_stack([rows[at], stop[at] - (ends[at] - ranks)])

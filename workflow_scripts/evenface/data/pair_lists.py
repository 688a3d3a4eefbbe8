"""What every list of pairs goes through: folds if it has none, and a check that they will do."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from evenface.data.columns import Column
from evenface.data.folds import assign_folds, seed_for
from evenface.data.labels import examples
from evenface.data.records import NO_FOLD, Pairs
from evenface.data.size_limits import MOST_FOLDS
from evenface.errors import InputError
from evenface.util import groups

KINDS = ("impostor", "genuine")


def with_folds(pairs: Pairs, folds: int, seed: int) -> tuple[Pairs, str]:
    """Return a list's pairs with folds, whatever its order, and a note on how it was split."""
    kinds = Column.zipped(~pairs.scored, pairs.same.astype(int), pairs.group)
    named = {kind: f"{kind[:2]} {kind[2]}" for kind in kinds.distinct}
    strata = kinds.map(named.__getitem__)
    # The pairs of a list of photos have no score, and have not failed.
    scored = pairs.scored.any()
    everywhere = {
        name
        for (failed, _, group), name in named.items()
        if not (scored and failed) and group not in groups.NOT_IN_GAPS
    }
    fold, disjoint = _split_by_identity(pairs, strata, folds, seed, everywhere)
    if len(rest := np.flatnonzero(fold == NO_FOLD)):
        paths = np.sort(pairs.paths.ranks().reshape(2, -1), axis=0)
        keys = np.stack([strata.ranks(), np.nan_to_num(pairs.score), *paths])
        fold[rest] = deal(keys[:, rest], folds, seed)
    split = pairs.in_folds(fold)
    start = f"The list has no folds, and was split into {folds}"
    if len(rest) == len(pairs):
        return split, f"{start} by pair, as it names no identities."
    if disjoint:
        note = f"{start} by identity, with no identity in two folds."
    else:
        note = (
            f"{start} by identity. Its impostor pairs link too many people to keep the folds "
            "apart, with every group in each. Each person's genuine pairs lie in one fold, and an "
            "impostor pair lies in the fold of one of its two people."
        )
    if len(rest):
        note += f" Pairs with no identity, split by pair: {len(rest):,}."
    return split, note


def check_folds(pairs: Pairs, source: str, scored: bool) -> list[str]:
    """Refuse a list that cannot be cross-validated, and return notes on one that can.

    With `scored`, pairs that have no score do not count.
    """
    usable = pairs.scored if scored else np.ones(len(pairs), bool)
    condition = " with a score" if scored else ""
    counts = Column.zipped(pairs.same[usable], pairs.fold[usable]).counts()
    folds = int(pairs.fold.max())
    if folds > MOST_FOLDS:
        raise InputError(
            f"{source} has {folds:,} folds, and the limit is {MOST_FOLDS}. Correct the column "
            "`fold`, or remove it to have folds made."
        )
    for same, kind in enumerate(KINDS):
        if not any(label == same for label, _ in counts):
            raise InputError(
                f"{source} has no {kind} pairs{condition}. An audit needs pairs of "
                "one person (`same` 1) and pairs of two (`same` 0)."
            )
    for same, kind in enumerate(KINDS):
        holding = [count for (label, _), count in counts.items() if label == same]
        if len(holding) == 1:
            raise InputError(
                f"{source}: its {kind} pairs ({holding[0]:,}) all lie in one fold, so nothing can "
                "be fitted without that fold. Add such pairs of other people, in other folds. If "
                "the column `fold` holds one value, remove it to have folds made."
            )
    if empty := [k for k in range(1, folds + 1) if not (counts[0, k] or counts[1, k])]:
        raise InputError(
            f"{source}: fold {empty[0]} of {folds} has no pair{condition}. Remove "
            "that fold's rows, or lower `folds` if the list has none of its own."
        )
    notes = []
    if lacking := [k for k in range(1, folds + 1) if not (counts[0, k] and counts[1, k])]:
        notes.append(
            f"Folds that lack genuine or impostor pairs: {len(lacking)} of {folds}. Some of their "
            "figures cannot be computed: read the pooled ones, or use fewer folds."
        )
    return notes + _unspread_groups(pairs, usable) + _repeats(pairs)


def _unspread_groups(pairs: Pairs, usable: np.ndarray) -> list[str]:
    cells = set(Column.zipped(pairs.group, pairs.fold)[usable].distinct)
    cells = {cell for cell in cells if cell[0] not in groups.NOT_IN_GAPS}
    folds_of = Counter(group for group, _ in cells)
    if len(folds_of) < 2:
        return []
    advice = "Every group belongs in every fold: if the list has a column `fold`, remove it."
    if alone := [group for group, count in folds_of.items() if count == 1]:
        return [
            f"Groups whose pairs all lie in one fold: {len(alone)} of {len(folds_of)} "
            f"({examples(alone)}). A calibrator is tested on such a group without having seen it. "
            + advice
        ]
    if len({fold for _, fold in cells}) == len(cells):
        return [f"Each fold holds only one group, so the folds cannot be compared. {advice}"]
    return []


def _folds_of(people: Column[str], fold: np.ndarray) -> np.ndarray:
    """Count the folds that each name lies in. `people` are all first sides, then all second."""
    lies_in = np.zeros((len(people.distinct), fold.max() + 1), bool)
    lies_in[people.codes.reshape(2, -1), fold] = True
    return lies_in.sum(axis=1)[[*map(bool, people.distinct)]]


def _repeats(pairs: Pairs) -> list[str]:
    named = ~pairs.paths.holds("").reshape(2, -1).any(axis=0)
    a, b = np.sort(pairs.paths.codes.reshape(2, -1)[:, named], axis=0)
    counts = {
        "Pairs that the list holds again": np.count_nonzero(
            np.diff(np.sort(a * 2 * len(pairs) + b)) == 0
        ),
        "Pairs of a photo with itself": np.count_nonzero(a == b),
    }
    return [f"{what}: {count:,}. They count as listed." for what, count in counts.items() if count]


def _split_by_identity(
    pairs: Pairs, strata: Column[str], folds: int, seed: int, everywhere: Collection[str]
) -> tuple[np.ndarray, bool]:
    """Return each pair's fold (`NO_FOLD` if it names nobody), and whether no identity is in two.

    People who are linked by a chain of pairs stay together, if every fold then gets both classes
    and is calibrated on at least half as many pairs as equal folds would give it. Otherwise each
    pair follows one of its two people. Folds are balanced within each of the `strata`.

    Those in `everywhere` belong in every fold. Where one of them misses a fold or crowds into one,
    its linked people are parted as well, if that spreads it further.
    """
    names = sorted(pairs.identities.distinct)
    people = pairs.identities.ranks().reshape(2, -1)
    # A pair that names one person is a link from that person to themselves.
    a, b = np.sort(np.where(pairs.identities.holds("").reshape(2, -1), people[::-1], people), 0)
    leader = leaders(a, b, len(names))[a]
    coin = np.array([seed_for(seed, "side", name) % 2 for name in names])
    one_of_the_two = np.where(coin[a] == coin[b], a, b)

    def folds_for(parted: np.ndarray, order: Column[str] = strata) -> np.ndarray:
        """Place each linked set whole, but for the pairs of the mask `parted`."""
        units = Column.coded(names, np.where(parted, one_of_the_two, leader))
        labels = Column.zipped(units, order)[~units.holds("")].counts()
        fold_of = assign_folds(labels, folds, seed, keep_company=False)
        return units.array(lambda unit: fold_of.get(unit, NO_FOLD), int)

    def faults(split: np.ndarray) -> Counter[str]:
        """Count the folds that each stratum misses, and one more if it crowds into a fold."""
        sizes: dict[str, list[int]] = defaultdict(list)
        for (stratum, fold), size in Column.zipped(strata, split).counts().items():
            if fold and stratum in everywhere:
                sizes[stratum].append(size)
        return +Counter({key: folds - len(n) + _crowded(n, folds) for key, n in sizes.items()})

    parted = np.zeros(len(pairs), bool)
    split = folds_for(parted)
    classes = np.bincount(2 * split + pairs.same, minlength=2 * folds + 2).reshape(-1, 2)[1:]
    if not classes.all() or _crowded(classes.sum(axis=1).tolist(), folds):
        parted = ~parted
        split = folds_for(parted)
    if thin := faults(split):
        # A person is placed by their first stratum, so the groups' genuine pairs now come first.
        order = Column.zipped(strata, pairs.same).map(
            lambda both: f"{(both[0] not in everywhere, not both[1])} {both[0]}"
        )
        linked = np.isin(leader, leader[strata.where(thin.__contains__)])
        splits = [split, folds_for(parted, order), folds_for(parted | linked, order)]
        split = min(splits, key=lambda each: faults(each).total())
    return split, bool((_folds_of(pairs.identities, split) == 1).all())


def _crowded(sizes: Collection[int], folds: int) -> bool:
    """Say whether some fold is calibrated on under half the pairs that equal folds would give."""
    return max(sizes) > sum(sizes) * (1 + 1 / folds) / 2


def deal(keys: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Deal items out to the folds at random, evenly within the stratum that is their first key.

    The other keys put the items in an order of their own, so that the given one does not count.
    """
    shuffled = np.lexsort(keys[::-1]).tolist()
    random.Random(seed).shuffle(shuffled)
    order = np.array(shuffled)
    order = order[np.argsort(keys[0, order], kind="stable")]
    return np.argsort(order) % folds + 1


def leaders(a: np.ndarray, b: np.ndarray, count: int) -> np.ndarray:
    """Return, for each number below `count`, the least that a chain of links (a, b) reaches."""
    leader = np.arange(count)
    while (apart := leader[a] != leader[b]).any():
        a, b = a[apart], b[apart]
        low, high = np.sort([leader[a], leader[b]], axis=0)
        np.minimum.at(leader, high, low)
        while (leader[leader] != leader).any():
            leader = leader[leader]
    return leader

"""Folds for a list of pairs that came without any."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Sequence
from typing import Any

from evenface.protocol.folds import assign_folds, seed_for


def split_by_identity(
    people: Sequence[tuple[str, str]],
    strata: Sequence[str],
    same: Sequence[int],
    folds: int,
    seed: int,
    everywhere: Collection[str] = (),
) -> tuple[list[int | None], bool]:
    """Return each pair's fold (None if it names nobody), and whether no identity is in two folds.

    People who are linked by a chain of pairs stay together, if every fold then gets both classes
    and is calibrated on at least half as many pairs as equal folds would give it. Otherwise each
    pair follows one of its two people. Folds are balanced within each of the `strata`.

    Those in `everywhere` belong in every fold. Where one of them misses a fold or crowds into one,
    its linked people are parted as well, if that spreads it further.
    """
    links = {(a, b): (a or b, b or a) for a, b in set(people)}
    leader = _leaders(set(links.values()))
    coin = {name: seed_for(seed, "side", name) % 2 for name in leader}

    def folds_for(parted: Container[str], order: Sequence[str] = strata) -> list[int | None]:
        """Place each linked set whole, but for those whose leader is in `parted`."""
        unit_of = {
            both: (min if coin[a] == coin[b] else max)(a, b) if leader[a] in parted else leader[a]
            for both, (a, b) in links.items()
        }
        units = [unit_of[both] for both in people]
        labels = (label for label in zip(units, order, strict=True) if label[0])
        return [*map(assign_folds(labels, folds, seed, keep_company=False).get, units)]

    def faults(split: list[int | None]) -> Counter[str]:
        """Count the folds that each stratum misses, and one more if it crowds into a fold."""
        sizes: dict[str, list[int]] = defaultdict(list)
        for (stratum, fold), size in Counter(zip(strata, split, strict=True)).items():
            if fold and stratum in everywhere:
                sizes[stratum].append(size)
        return +Counter({key: folds - len(n) + _crowded(n, folds) for key, n in sizes.items()})

    parted: set[str] = set()
    split = folds_for(parted)
    classes = {(fold, kind) for fold, kind in zip(split, same, strict=True) if fold}
    if len(classes) < 2 * folds or _crowded(Counter(filter(None, split)).values(), folds):
        parted = set(leader.values())
        split = folds_for(parted)
    if thin := faults(split):
        # A person is placed by their first stratum, so the groups' genuine pairs now come first.
        rank = {
            key: (key not in everywhere, not kind)
            for key, kind in set(zip(strata, same, strict=True))
        }
        renamed = {key: f"{first} {key}" for key, first in rank.items()}
        order = [renamed[key] for key in strata]
        linked = {
            leader[links[both][0]] for both, key in zip(people, strata, strict=True) if key in thin
        }
        splits = [split, folds_for(parted, order), folds_for(parted | linked, order)]
        split = min(splits, key=lambda each: faults(each).total())
    places = {
        (name, fold) for both, fold in set(zip(people, split, strict=True)) for name in both if name
    }
    return split, len(places) == len({name for name, _ in places})


def _crowded(sizes: Collection[int], folds: int) -> bool:
    """Say whether some fold is calibrated on under half the pairs that equal folds would give."""
    return max(sizes) > sum(sizes) * (1 + 1 / folds) / 2


def deal(keys: Sequence[tuple[Any, ...]], folds: int, seed: int) -> list[int]:
    """Deal items out to the folds at random, evenly within the stratum that starts each key.

    The rest of a key puts the items in an order of their own, so that the given one does not count.
    """
    order = sorted(range(len(keys)), key=keys.__getitem__)
    random.Random(seed).shuffle(order)
    order.sort(key=lambda index: keys[index][0])
    dealt = [0] * len(keys)
    for turn, index in enumerate(order):
        dealt[index] = turn % folds + 1
    return dealt


def _leaders(links: set[tuple[str, str]]) -> dict[str, str]:
    """Return, for each name, the least name that a chain of links leads to."""
    parent = {name: name for link in links for name in link}

    def root(name: str) -> str:
        while parent[name] != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    for a, b in links:
        a, b = root(a), root(b)
        parent[max(a, b)] = min(a, b)
    return {name: root(name) for name in parent}

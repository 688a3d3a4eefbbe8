"""Folds for a list of pairs that came without any."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

from evenface.protocol.folds import assign_folds, seed_for


def split_by_identity(
    people: Sequence[tuple[str, str]],
    strata: Sequence[str],
    same: Sequence[int],
    folds: int,
    seed: int,
) -> tuple[list[int | None], bool]:
    """Return each pair's fold (None if it names nobody), and whether no identity is in two folds.

    People who are linked by a chain of pairs stay together, if every fold then gets both classes
    and is calibrated on at least half as many pairs as equal folds would give it. Otherwise each
    pair follows one of its two people. Folds are balanced within each of the `strata`.
    """

    def folds_for(unit_of: dict[tuple[str, str], str]) -> list[int | None]:
        units = [unit_of[both] for both in people]
        labels = (label for label in zip(units, strata, strict=True) if label[0])
        return [*map(assign_folds(labels, folds, seed).get, units)]

    links = {(a, b): (a or b, b or a) for a, b in set(people)}
    leader = _leaders(set(links.values()))
    apart = folds_for({both: leader[a] for both, (a, _) in links.items()})
    sizes = Counter(fold for fold in apart if fold)
    classes = {(fold, kind) for fold, kind in zip(apart, same, strict=True) if fold}
    if len(classes) == 2 * folds and max(sizes.values()) <= sizes.total() * (1 + 1 / folds) / 2:
        return apart, True
    if all(a == b for a, b in links.values()):
        return apart, True
    coin = {name: seed_for(seed, "side", name) % 2 for name in leader}
    followed = {
        both: (min(a, b) if coin[a] == coin[b] else max(a, b)) for both, (a, b) in links.items()
    }
    return folds_for(followed), False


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

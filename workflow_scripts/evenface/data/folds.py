"""Identity-disjoint folds, balanced greedily within each group."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable

from evenface.data.roles import Counts, genuine_and_impostors
from evenface.errors import InputError

MANY_PHOTOS = 20
"""An identity with more photos than this is not left alone of its group in a fold."""


def seed_for(seed: int, *names: object) -> int:
    """Return a seed that follows from `seed` and the names, on any machine and in any order."""
    return int.from_bytes(hashlib.sha256(repr((seed, *map(str, names))).encode()).digest()[:8])


def assign_folds(
    images: Iterable[tuple[str, str]], folds: int, seed: int, *, keep_company: bool = True
) -> dict[str, int]:
    """Return each identity's fold, from 1, given the (identity, group) of every image.

    Groups go in sorted order, and their identities by falling image count, ties in seeded order.
    Each joins the fold with the fewest images of that group, then overall, then the lowest.
    An identity under several groups is placed once, with all its images.

    An identity that fills a fold by itself would leave it without impostor pairs, so the group's
    last and smallest identities go to such folds, unless `keep_company` is off.
    """
    groups_of: dict[str, Counter[str]] = defaultdict(Counter)
    members: dict[str, Counter[str]] = defaultdict(Counter)
    for (identity, group), count in Counter(images).items():
        groups_of[identity][group] = members[group][identity] = count
    load = {group: [0] * folds for group in members}
    people = {group: [0] * folds for group in members}
    overall = [0] * folds
    fold_of: dict[str, int] = {}
    for group, counts in sorted(members.items()):
        waiting = sorted(
            (name for name in counts if name not in fold_of),
            key=lambda name: (-counts[name], seed_for(seed, name)),
        )
        for placed, identity in enumerate(waiting):
            choices = list(zip(load[group], overall, range(folds), strict=True))
            lone = [c for c in choices if c[0] > MANY_PHOTOS and people[group][c[2]] == 1]
            _, _, fold = min(
                lone if keep_company and len(waiting) - placed <= len(lone) else choices
            )
            fold_of[identity] = fold + 1
            for its_group, count in groups_of[identity].items():
                load[its_group][fold] += count
                people[its_group][fold] += 1
                overall[fold] += count
    return fold_of


def check_enough(
    images: Iterable[tuple[str, str]], folds: int, seed: int, probes: Counts | None = None
) -> None:
    """Raise `InputError` unless every fold gets genuine and impostor pairs.

    With roles, `probes` counts those of the images that are probes.
    """
    counts = Counter(images)
    identities = len({identity for identity, _ in counts})
    if probes is not None and not any(0 < probes[label] < n for label, n in counts.items()):
        raise InputError(
            "No identity has a usable enrolment photo and a usable probe in one group, so there "
            "are no genuine pairs. Check `roles`, and that a person's photos share an identity."
        )
    if not counts or max(counts.values()) < 2:
        raise InputError(
            "No identity has two usable photos in one group, so there are no genuine pairs. "
            "Add a second photo of each person, and check that the identity names people, "
            "not photos."
        )

    def without_pairs(folds: int) -> int:
        cells = possible_pairs(counts, folds, seed, probes).items()
        return folds - len(
            {fold for (_, fold), (genuine, impostors) in cells if any(genuine) and impostors}
        )

    if not (empty := without_pairs(folds)):
        return
    tried = range(min(folds - 1, identities // 2), 1, -1)
    fewer = next((fewer for fewer in tried if not without_pairs(fewer)), None)
    raise InputError(
        f"{identities:,} identities are too few for {folds} folds: {empty} of the folds would have "
        "no pairs. Each fold needs two identities of one group, one of them with "
        f"{a_pair(probes)}. "
        + (f"Set `folds: {fewer}`, or add people." if fewer else "Add people or photos.")
    )


def possible_pairs(
    counts: Counts, folds: int, seed: int, probes: Counts | None
) -> dict[tuple[str, int], tuple[list[int], int]]:
    """Return, for each group and fold, each person's genuine pairs, and the impostor pairs."""
    fold_of = assign_folds(counts.elements(), folds, seed)
    cells: dict[tuple[str, int], list[tuple[str, str]]] = defaultdict(list)
    for identity, group in counts:
        cells[group, fold_of[identity]].append((identity, group))
    return {cell: genuine_and_impostors(people, counts, probes) for cell, people in cells.items()}


def a_pair(probes: Counts | None) -> str:
    """Say, for a message, what a person needs to give a genuine pair."""
    return "two photos" if probes is None else "both roles"

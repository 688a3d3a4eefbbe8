"""How large a study may be, and which groups are too small for it."""

from collections import Counter, defaultdict

from evenface.errors import InputError
from evenface.protocol.folds import assign_folds

MOST_PAIRS = 20_000_000
MOST_GROUPS = 250
MOST_FOLDS = 100

Counts = Counter[tuple[str, str]]
"""The number of photos of each (identity, group)."""


def check_groups(names: set[str]) -> None:
    """Refuse more groups than a report can compare."""
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"The data set has {len(names):,} groups, and the limit is {MOST_GROUPS}. Check that "
            "`group_by` names columns of a few values, not of names or ages, or merge groups."
        )


def check_pair_count(counts: Counts, cap: int, impostors: str) -> None:
    """Refuse photos that could give more pairs than a study may hold, before any is drawn."""
    possible: Counter[str] = Counter()
    for (identity, _), photos in counts.items():
        possible[identity] += photos * (photos - 1) // 2
    for_each_genuine = 3 if impostors == "any" else 2
    pairs = for_each_genuine * sum(min(cap, count) for count in possible.values())
    if pairs > MOST_PAIRS:
        fits = MOST_PAIRS // (for_each_genuine * sum(count > 0 for count in possible.values()))
        raise InputError(
            f"The data set would give up to {pairs:,} pairs, and the limit is {MOST_PAIRS:,}. "
            + (f"Set `max_genuine_per_identity: {fits}`." if fits else "Use fewer identities.")
        )


def notes_on_small_groups(counts: Counts, folds: int, seed: int, cap: int) -> list[str]:
    """Return warnings about the groups that get no pairs, or lose some for want of impostors."""
    fold_of = assign_folds(counts.elements(), folds, seed)
    cells: dict[tuple[str, int], list[int]] = defaultdict(list)
    for (identity, group), photos in counts.items():
        cells[group, fold_of[identity]].append(photos)
    wanted: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    for (group, _), sizes in cells.items():
        genuine = sum(min(cap, n * (n - 1) // 2) for n in sizes)
        wanted[group] += genuine
        kept[group] += min(genuine, (sum(sizes) ** 2 - sum(n * n for n in sizes)) // 2)
    notes = []
    if absent := [f"'{group}'" for group in sorted(wanted) if not kept[group]]:
        notes.append(
            "Groups that get no pairs in the balanced list, and so no part in any fit or in the "
            f"papers' tables: {', '.join(absent)}. A group needs two identities in one fold, one "
            "of them with two photos. Lower `folds`, or add people."
        )
    if short := [group for group in sorted(wanted) if 0 < kept[group] < wanted[group]]:
        lost = ", ".join(f"{wanted[g] - kept[g]:,} of {wanted[g]:,} in '{g}'" for g in short)
        notes.append(
            "Genuine pairs left out of the balanced list, on which calibrators are fitted, as "
            f"their fold has too few impostor pairs of that group: about {lost}. Fewer `folds` "
            "would keep more."
        )
    return notes

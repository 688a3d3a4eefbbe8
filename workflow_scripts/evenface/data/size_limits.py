"""How large a study may be, and which groups are too small for it."""

from collections import Counter

from evenface.data.folds import a_pair, possible_pairs
from evenface.data.roles import Counts, pairs_among
from evenface.errors import InputError

MOST_PAIRS = 20_000_000
MOST_GROUPS = 250
MOST_FOLDS = 100


def check_groups(names: set[str]) -> None:
    """Refuse more groups than a report can compare."""
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"The data set has {len(names):,} groups, and the limit is {MOST_GROUPS}. Check that "
            "`group_by` names columns of a few values, not of names or ages, or merge groups."
        )


def check_pair_count(counts: Counts, cap: int, impostors: str, probes: Counts | None = None) -> int:
    """Return the most pairs that the photos could give, or refuse more than a study may hold."""
    possible: Counter[str] = Counter()
    for label, photos in counts.items():
        possible[label[0]] += pairs_among(photos, None if probes is None else probes[label])
    for_each_genuine = 3 if impostors == "any" else 2
    pairs = for_each_genuine * sum(min(cap, count) for count in possible.values())
    if pairs > MOST_PAIRS:
        fits = MOST_PAIRS // (for_each_genuine * sum(count > 0 for count in possible.values()))
        raise InputError(
            f"The data set would give up to {pairs:,} pairs, and the limit is {MOST_PAIRS:,}. "
            + (f"Set `max_genuine_per_identity: {fits}`." if fits else "Use fewer identities.")
        )
    return pairs


def genuine_kept(
    counts: Counts, folds: int, seed: int, cap: int, probes: Counts | None
) -> tuple[Counter[str], Counter[str]]:
    """Return each group's genuine pairs, and those for which their fold has impostor pairs."""
    wanted: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    for (group, _), (by_person, impostors) in possible_pairs(counts, folds, seed, probes).items():
        genuine = sum(min(cap, pairs) for pairs in by_person)
        wanted[group] += genuine
        kept[group] += min(genuine, impostors)
    return wanted, kept


def notes_on_small_groups(
    counts: Counts, folds: int, seed: int, cap: int, probes: Counts | None = None
) -> list[str]:
    """Return warnings about the groups that get no pairs, or lose some for want of impostors."""
    wanted, kept = genuine_kept(counts, folds, seed, cap, probes)
    notes = []
    if absent := [f"'{group}'" for group in sorted(wanted) if not kept[group]]:
        notes.append(
            "Groups that get no pairs in the balanced list, and so no part in any fit or in the "
            f"papers' tables: {', '.join(absent)}. A group needs two identities in one fold, one "
            f"of them with {a_pair(probes)}. Lower `folds`, or add people."
        )
    if short := [group for group in sorted(wanted) if 0 < kept[group] < wanted[group]]:
        lost = ", ".join(f"{wanted[g] - kept[g]:,} of {wanted[g]:,} in '{g}'" for g in short)
        notes.append(
            "Genuine pairs left out of the balanced list, on which calibrators are fitted, as "
            f"their fold has too few impostor pairs of that group: about {lost}. Fewer `folds` "
            "would keep more."
        )
    return notes

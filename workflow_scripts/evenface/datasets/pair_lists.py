"""What every list of pairs goes through: folds if it has none, and a check that they will do."""

from collections import Counter
from collections.abc import Sequence

from evenface import groups
from evenface.datasets.labels import examples
from evenface.datasets.records import Pair
from evenface.errors import InputError
from evenface.protocol.limits import MOST_FOLDS
from evenface.protocol.splits import deal, split_by_identity

KINDS = ("impostor", "genuine")


def with_folds(pairs: Sequence[Pair], folds: int, seed: int) -> tuple[list[Pair], str]:
    """Return a list's pairs with folds, whatever its order, and a note on how it was split."""
    kinds = [(pair.score is None, pair.same, pair.group_a, pair.group_b) for pair in pairs]
    named = {kind: f"{kind[:2]} {groups.of_pair(*kind[2:])}" for kind in set(kinds)}
    strata = [named[kind] for kind in kinds]
    people = [(pair.identity_a, pair.identity_b) for pair in pairs]
    same = [pair.same for pair in pairs]
    # The pairs of a list of photos have no score, and have not failed.
    scored = any(not kind[0] for kind in named)
    everywhere = {
        name
        for kind, name in named.items()
        if not (scored and kind[0]) and groups.of_pair(*kind[2:]) not in groups.NOT_IN_GAPS
    }
    known, disjoint = split_by_identity(people, strata, same, folds, seed, everywhere)
    rest = [index for index, fold in enumerate(known) if fold is None]
    keys = [(strata[i], pairs[i].score or 0, *sorted(pairs[i][:2])) for i in rest]
    dealt = iter(deal(keys, folds, seed))
    split = [Pair(*p[:7], k or next(dealt), p.score) for p, k in zip(pairs, known, strict=True)]
    start = f"The list has no folds, and was split into {folds}"
    if len(rest) == len(pairs):
        return split, (
            f"{start} by pair, as it names no identities. If a person is in several pairs, a "
            "calibrator is then tested on people it was fitted on, and may look better than it is."
        )
    if disjoint:
        note = f"{start} by identity, with no identity in two folds."
    else:
        note = (
            f"{start} by identity. Its impostor pairs link too many people to keep the folds "
            "apart, with every group in each. Each person's genuine pairs lie in one fold, and an "
            "impostor pair lies in the fold of one of its two people."
        )
    return split, note + f" Pairs with no identity, split by pair: {len(rest):,}." * bool(rest)


def check_folds(pairs: Sequence[Pair], source: str, scored: bool) -> list[str]:
    """Refuse a list that cannot be cross-validated, and return notes on one that can.

    With `scored`, pairs that have no score do not count.
    """
    usable = [pair for pair in pairs if pair.score is not None] if scored else pairs
    counts = Counter((pair.same, pair.fold) for pair in usable)
    folds = max(pair.fold for pair in pairs)
    if folds > MOST_FOLDS:
        raise InputError(
            f"{source} has {folds:,} folds, and the limit is {MOST_FOLDS}. Correct the column "
            "`fold`, or remove it to have folds made."
        )
    for same, kind in enumerate(KINDS):
        if not any(its == same for its, _ in counts):
            raise InputError(
                f"{source} has no {kind} pairs{' with a score' * scored}. An audit needs pairs of "
                "one person (`same` 1) and pairs of two (`same` 0)."
            )
    for same, kind in enumerate(KINDS):
        holding = [count for (its, _), count in counts.items() if its == same]
        if len(holding) == 1:
            raise InputError(
                f"{source}: its {kind} pairs ({holding[0]:,}) all lie in one fold, so nothing can "
                "be fitted without that fold. Add such pairs of other people, in other folds. If "
                "the column `fold` holds one value, remove it to have folds made."
            )
    if empty := [k for k in range(1, folds + 1) if not (counts[0, k] or counts[1, k])]:
        raise InputError(
            f"{source}: fold {empty[0]} of {folds} has no pair{' with a score' * scored}. Remove "
            "that fold's rows, or lower `folds` if the list has none of its own."
        )
    notes = []
    if lacking := [k for k in range(1, folds + 1) if not (counts[0, k] and counts[1, k])]:
        notes.append(
            f"Folds that lack genuine or impostor pairs: {len(lacking)} of {folds}. Some of their "
            "figures cannot be computed: read the pooled ones, or use fewer folds."
        )
    return notes + _overlap(pairs) + _unspread_groups(usable) + _repeats(pairs)


def _unspread_groups(pairs: Sequence[Pair]) -> list[str]:
    cells = {(p.group_a, p.fold) for p in pairs if p.group_a == p.group_b}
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


def _overlap(pairs: Sequence[Pair]) -> list[str]:
    people = {(p.identity_a, p.fold) for p in pairs} | {(p.identity_b, p.fold) for p in pairs}
    what = "Identities"
    if not any(name for name, _ in people):
        people = {(p.path_a, p.fold) for p in pairs} | {(p.path_b, p.fold) for p in pairs}
        what = "Photos"
    folds_of = Counter(name for name, _ in people if name)
    if not (shared := sum(count > 1 for count in folds_of.values())):
        return []
    return [
        f"{what} in more than one fold: {shared:,} of {len(folds_of):,}. A calibrator has seen "
        "these people before it is tested on them, and may look better than it is."
    ]


def _repeats(pairs: Sequence[Pair]) -> list[str]:
    paths = [(a, b) if a < b else (b, a) for a, b in (pair[:2] for pair in pairs) if a and b]
    counts = {
        "Pairs that the list holds again": len(paths) - len(set(paths)),
        "Pairs of a photo with itself": sum(a == b for a, b in paths),
    }
    return [f"{what}: {count:,}. They count as listed." for what, count in counts.items() if count]

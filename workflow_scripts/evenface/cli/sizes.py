"""The targets and folds that a data set is large enough for."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from evenface.data.columns import Column
from evenface.data.records import Dataset
from evenface.data.roles import genuine_and_impostors
from evenface.data.size_limits import genuine_kept
from evenface.stats.support import MIN_ERRORS, MIN_PEOPLE, enough_errors
from evenface.util import groups
from evenface.util.wording import rate

TARGETS = (0.001, 0.01, 0.1)
FOLDS = (10, 5, 4, 3, 2)
PEOPLE_IN_A_FOLD = 4
KEPT = 0.8
"""The share of its genuine pairs that a group should keep for the calibrators."""
PAIRS_FOR_A_PERSON = 5
"""Where a list names nobody, so many genuine pairs count as one person."""


@dataclass
class Size:
    """What one group has."""

    people: int
    genuine: int
    impostors: int


def sizes_of(dataset: Dataset) -> dict[str, Size]:
    """Count each group's people, and the pairs within it that the audit would judge."""
    if not dataset.pairs:
        (counts, probes), members = dataset.counts(), defaultdict(list)
        for label in counts:
            members[label[1]].append(label)
        sizes = {}
        for name, labels in members.items():
            genuine, impostors = genuine_and_impostors(labels, counts, probes)
            sizes[name] = Size(len(labels), sum(genuine), impostors)
        return sizes
    pairs = dataset.pairs
    counted = Column.zipped(pairs.group, pairs.same)[pairs.scored | bool(dataset.photos)].counts()
    sides = Column.zipped(pairs.group + pairs.group, pairs.identities).distinct
    people = Counter(group for group, identity in sides if identity)
    return {
        name: Size(people[name], counted[name, True], counted[name, False])
        for name in pairs.group.distinct
    }


def _deciding(sizes: dict[str, Size]) -> dict[str, Size]:
    """Leave out groups that no target or number of folds would make large enough."""
    named = {name: size for name, size in sizes.items() if name not in groups.NOT_IN_GAPS} or sizes
    return {
        name: size
        for name, size in named.items()
        if not 0 < size.people < MIN_PEOPLE and enough_errors(size.impostors * TARGETS[-1])
    } or named


def targets(sizes: dict[str, Size]) -> tuple[list[float], str]:
    """Return the two strictest targets at which every group expects enough errors, and why."""
    name, smallest = min(_deciding(sizes).items(), key=lambda entry: entry[1].impostors)
    met = [target for target in TARGETS if enough_errors(target * smallest.impostors)]
    whose = "the data have" if name == groups.UNKNOWN else f"'{name}' has"
    reason = f"A rate needs {MIN_ERRORS} errors, and {whose} {smallest.impostors:,} impostor pairs"
    if not met:
        return [TARGETS[-1]], f"{reason}. That is too few even for a false match rate of 10%."
    return met[:2], f"{reason}: enough for a false match rate of {rate(met[0])}."


def folds(dataset: Dataset, sizes: dict[str, Size], cap: int) -> int:
    """Return the most folds, up to ten, that leave each a few people of every group.

    Generated pairs are balanced within a fold, so a fold with few people also loses genuine pairs.
    """
    deciding, (counts, probes) = _deciding(sizes), dataset.counts()
    fewest = min(
        min(size.people or size.genuine // PAIRS_FOR_A_PERSON, size.genuine, size.impostors)
        for size in deciding.values()
    )

    def keeps_pairs(count: int) -> bool:
        wanted, kept = genuine_kept(counts, count, 0, cap, probes)
        return all(kept[name] >= KEPT * wanted[name] for name in deciding)

    enough = (count for count in FOLDS if fewest >= PEOPLE_IN_A_FOLD * count)
    return next((count for count in enough if dataset.pairs or keeps_pairs(count)), FOLDS[-1])


def too_small(sizes: dict[str, Size]) -> list[str]:
    """Return the groups that `targets` and `folds` pass over."""
    return sorted(sizes.keys() - _deciding(sizes).keys() - {*groups.NOT_IN_GAPS})

"""A group's colour, which is the same in every figure of its data set and in the explorer.

It follows from the group's place among all the groups, and never from a rate or from which groups
a figure shows. A figure with too many lines draws some in grey, but none in another's colour.
"""

from collections.abc import Iterable, Sequence

from evenface.data.records import Dataset
from evenface.exhibits import COLOURS, FAINT, INK
from evenface.util.groups import ALL, MIXED, UNKNOWN

PALETTE = (*COLOURS[:6], COLOURS[7], "#5e3c99", "#882255", "#00555a", "#99bb22", "#7a4a2b")
"""Its length shares no factor with the numbers of markers and of dashes, which tell repeats."""
RESERVED = {ALL: INK, MIXED: "#566170", UNKNOWN: FAINT}
MOST_COLOURED, COLOURED_AMONG_MANY = 8, 6
"""A figure with more lines than the first number, beside everyone's, colours the second."""


def groups_of(systems: Iterable[Dataset]) -> list[str]:
    """Return the groups that any of these systems has."""
    groups: set[str] = set()
    for dataset in systems:
        groups |= {photo.group for photo in dataset.photos}
        groups.update(dataset.pairs.groups.distinct if dataset.pairs else ())
    return sorted(groups - {*RESERVED})


def places_of(groups: Iterable[str]) -> dict[str, int]:
    """Return each group's place, which gives it its colour, its marker and its dashes."""
    named = dict.fromkeys(group for group in groups if group not in RESERVED)
    places = {group: place for place, group in enumerate(named)}
    return places | {ALL: 0, MIXED: 1, UNKNOWN: 2}


def colours_of(groups: Sequence[str]) -> dict[str, str]:
    """Return the colour of each of a breakdown's groups, and of everyone."""
    places = places_of(groups)
    return {group: PALETTE[place % len(PALETTE)] for group, place in places.items()} | RESERVED

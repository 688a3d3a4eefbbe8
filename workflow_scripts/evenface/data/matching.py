"""Which pairs, or which photos, of two systems are the same ones."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evenface.data.columns import Column
from evenface.data.paths import tidy
from evenface.data.records import Pairs
from evenface.errors import InputError

ABSENT = -1
SORTED_BEYOND_CHANCE = 12
"""So many different scores are in order by chance once in 240 million lists."""

Columns = Mapping[str, Sequence[str]]
"""Of photos: `path`, `identity`, `group` and, if there are roles, `role`."""


class Match(NamedTuple):
    """For each row of the baseline, that of the other system or `ABSENT`; and how it was found."""

    rows: np.ndarray
    by: str


def match_pairs(first: Pairs, second: Pairs) -> Match:
    """Match two lists by their paths, in either order, or without paths by row."""
    named = "" not in first.paths and "" not in second.paths
    match = _by_paths(first, second) if named else _by_rows(first, second)
    rows = np.flatnonzero(match.rows != ABSENT)
    if difference := _difference(first, second, rows, match.rows[rows], by_rows=not named):
        row, labels = difference
        if named:
            raise InputError(
                f"the pair of {first.path_a[row]} and {first.path_b[row]} has {labels}. Label it "
                "alike in both."
            )
        raise InputError(
            f"without `path_a` and `path_b` for every pair of both, the lists are matched by "
            f"row, but their pair number {row + 1:,} has {labels}. Add the paths, or put "
            "the same pairs in the same order."
        )
    usable = [pairs.scored == pairs.scored.any() for pairs in (first, second)]
    shared = first.same[rows][usable[0][rows] & usable[1][match.rows[rows]]]
    if shared.all() or not shared.any():
        raise InputError(
            f"they have no scored {'impostor' if shared.any() else 'genuine'} pair in common. "
            + (_check_spelling(first.path_a[0], second.path_a[0]) if named else "")
        )
    return match


def path_keys(first: Column[str], second: Column[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Number each pair of two lists by its paths, as it stands and the other way round.

    A list is given as all its first sides, and then all its second ones.
    """
    paths = (first + second).map(tidy)
    sides = (codes.reshape(2, -1) for codes in np.split(paths.codes, [len(first)]))
    return [(a * len(paths.distinct) + b, b * len(paths.distinct) + a) for a, b in sides]


def match_photos(first: Columns, second: Columns) -> Match:
    """Match two tables of photos by their paths, or without paths by row."""
    sizes = len(first["path"]), len(second["path"])
    named = not any(_numbered(labels["path"]) for labels in (first, second))
    remedy = "Give both tables a column `path`, or the same photos in the same order."
    if not named and sizes[0] != sizes[1]:
        raise InputError(f"their tables have {sizes[0]:,} and {sizes[1]:,} rows. {remedy}")
    place = {path: row for row, path in enumerate(second["path"])}
    rows = [place.get(path, ABSENT) for path in first["path"]] if named else range(sizes[0])
    if ("role" in first) != ("role" in second):
        raise InputError("only one of them has `roles`. Give them to both.")
    shared = [(row, other) for row, other in enumerate(rows) if other != ABSENT]
    for label in filter(first.__contains__, ("identity", "group", "role")):
        for row, other in shared:
            if (ours := first[label][row]) != (theirs := second[label][other]):
                photo = first["path"][row] if named else f"photo number {row + 1:,}"
                raise InputError(
                    f"{photo} has the {label} '{ours}' in one table and '{theirs}' in the other. "
                    + ("Label it alike in both." if named else remedy)
                )
    if not 1 < len({first["identity"][row] for row, _ in shared}) < len(shared):
        raise InputError(
            f"they have too few photos in common ({len(shared):,}) to give pairs. "
            + _check_spelling(first["path"][0], second["path"][0])
        )
    return Match(np.array(rows), "paths" if named else "rows")


def _numbered(paths: Sequence[str]) -> bool:
    """Tell whether these are the names that a table without paths was given."""
    return all(path == f"row_{row}" for row, path in enumerate(paths))


def _check_spelling(ours: str, theirs: str) -> str:
    return f"Check that both spell their paths alike: one has '{ours}', and the other '{theirs}'."


def _by_paths(first: Pairs, second: Pairs) -> Match:
    """Repeats are matched in turn. A score may depend on the order, so that is tried first."""
    both_ways, (keys, _) = path_keys(first.paths, second.paths)
    rows = np.full(len(first), ABSENT)
    waiting = np.argsort(keys, kind="stable")
    for sought in both_ways:
        unmatched = np.flatnonzero(rows == ABSENT)
        unmatched = unmatched[np.argsort(sought[unmatched], kind="stable")]
        ours, theirs = sought[unmatched], keys[waiting]
        turn = np.arange(len(ours)) - ours.searchsorted(ours)
        places = theirs.searchsorted(ours) + turn
        met = places < theirs.searchsorted(ours, "right")
        rows[unmatched[met]] = waiting[places[met]]
        waiting = np.delete(waiting, places[met])
    return Match(rows, "paths")


def _by_rows(first: Pairs, second: Pairs) -> Match:
    remedy = "Add `path_a` and `path_b` for every pair of both"
    if len(first) != len(second):
        raise InputError(
            f"their lists have {len(first):,} and {len(second):,} pairs, and without paths nothing "
            f"says which are the same. {remedy}, or give a pair that failed a row with `nan`."
        )
    if _sorted_by_score(first) and _sorted_by_score(second):
        raise InputError(
            "both lists are sorted by score, so a row of one need not be that of the other. "
            f"{remedy}, or export both in the order in which the pairs were made."
        )
    return Match(np.arange(len(first)), "rows")


def _sorted_by_score(pairs: Pairs) -> bool:
    """Tell whether the scores only rise, or only fall, within some group and class."""
    cell = Column.zipped(pairs.same, pairs.group_a, pairs.group_b).codes[pairs.scored]
    order = np.argsort(cell, kind="stable")
    cell, steps = cell[order], np.diff(pairs.score[pairs.scored][order])
    within = cell[1:] == cell[:-1]
    rises, falls = (np.bincount(cell[1:], within & moves) for moves in (steps > 0, steps < 0))
    return bool(((rises * falls == 0) & (rises + falls + 1 >= SORTED_BEYOND_CHANCE)).any())


def _difference(
    first: Pairs, second: Pairs, ours: np.ndarray, theirs: np.ndarray, by_rows: bool
) -> tuple[int, str] | None:
    """Return the first of our rows whose labels differ from those of its match, and how.

    Where paths identify a pair, the names of its people may be a vendor's own.
    """

    def unordered(sides: Column[str]) -> Column[str]:
        both = Column.zipped(sides[: len(sides) // 2], sides[len(sides) // 2 :])
        return both.map(lambda names: " and ".join(sorted(names)) if all(names) else "")

    def labels(pairs: Pairs) -> dict[str, Column[str]]:
        columns = {"`same`": Column.coded(["0", "1"], pairs.same.astype(int))}
        columns["the group"] = pairs.group
        if by_rows:
            columns["the identities"] = unordered(pairs.identities)
            columns["the paths"] = unordered(pairs.paths)
        return columns

    differences = []
    for (what, a), b in zip(labels(first).items(), labels(second).values(), strict=True):
        a, b = a[ours], b[theirs]
        for at in np.flatnonzero(~(a.equals(b) | a.holds("") | b.holds("")))[:1]:
            differences.append(
                (int(ours[at]), f"{what} '{a[at]}' in one and '{b[at]}' in the other")
            )
    return min(differences, key=lambda difference: difference[0], default=None)

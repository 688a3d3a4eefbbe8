"""Which pairs, or which photos, of two systems are the same ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evenface import groups
from evenface.datasets.paths import tidy
from evenface.datasets.records import Pair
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


def match_pairs(first: Sequence[Pair], second: Sequence[Pair]) -> Match:
    """Match two lists by their paths, in either order, or without paths by row."""
    named = [all(pair.path_a and pair.path_b for pair in own) for own in (first, second)]
    match = _by_paths(first, second) if all(named) else _by_rows(first, second)
    scored = [any(pair.score is not None for pair in own) for own in (first, second)]
    shared = set()
    for row in np.flatnonzero(match.rows != ABSENT).tolist():
        ours, theirs = first[row], second[match.rows[row]]
        if difference := _difference(ours, theirs, by_rows=not all(named)):
            if all(named):
                raise InputError(
                    f"the pair of {ours.path_a} and {ours.path_b} has {difference}. Label it "
                    "alike in both."
                )
            raise InputError(
                f"without `path_a` and `path_b` for every pair of both, the lists are matched by "
                f"row, but their pair number {row + 1:,} has {difference}. Add the paths, or put "
                "the same pairs in the same order."
            )
        if [ours.score is not None, theirs.score is not None] == scored:
            shared.add(ours.same)
    if len(shared) < 2:
        raise InputError(
            f"they have no scored {'impostor' if shared == {1} else 'genuine'} pair in common. "
            + _check_spelling(first[0].path_a, second[0].path_a) * all(named)
        )
    return match


def match_photos(first: Columns, second: Columns) -> Match:
    """Match two tables of photos by their paths, or without paths by row."""
    sizes = len(first["path"]), len(second["path"])
    named = not any(_numbered(own["path"]) for own in (first, second))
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


def _by_paths(first: Sequence[Pair], second: Sequence[Pair]) -> Match:
    """Repeats are matched in turn. A score may depend on the order, so that is tried first."""
    name = cache(tidy)
    waiting: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row in reversed(range(len(second))):
        waiting[name(second[row].path_a), name(second[row].path_b)].append(row)
    rows = [ABSENT] * len(first)
    for step in 1, -1:
        for row, pair in enumerate(first):
            if rows[row] == ABSENT:
                a, b = (name(pair.path_a), name(pair.path_b))[::step]
                rows[row] = found.pop() if (found := waiting.get((a, b))) else ABSENT
    return Match(np.array(rows), "paths")


def _by_rows(first: Sequence[Pair], second: Sequence[Pair]) -> Match:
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


def _sorted_by_score(pairs: Sequence[Pair]) -> bool:
    """Tell whether the scores only rise, or only fall, within some group and class."""
    cells: dict[tuple, list[float]] = defaultdict(list)
    for pair in pairs:
        if pair.score is not None:
            cells[pair.same, pair.group_a, pair.group_b].append(pair.score)
    return any(
        len(set(scores)) >= SORTED_BEYOND_CHANCE
        and len({a < b for a, b in pairwise(scores) if a != b}) == 1
        for scores in cells.values()
    )


def _difference(ours: Pair, theirs: Pair, by_rows: bool) -> str:
    """Return how a pair's labels differ. Where paths identify it, names may be a vendor's own."""
    labels: list[tuple[str, object, object]] = [("`same`", ours.same, theirs.same)]
    if ours[4:6] != theirs[4:6]:
        labels.append(("the group", groups.of_pair(*ours[4:6]), groups.of_pair(*theirs[4:6])))
    if by_rows and ours[:4] != theirs[:4]:
        for what, a, b in (
            ("the identities", ours[2:4], theirs[2:4]),
            ("the paths", ours[:2], theirs[:2]),
        ):
            if all(a + b):
                labels.append((what, " and ".join(sorted(a)), " and ".join(sorted(b))))
    differing = (f"{what} '{a}' in one and '{b}' in the other" for what, a, b in labels if a != b)
    return next(differing, "")

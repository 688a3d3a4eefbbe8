"""Sampling more held-out impostor pairs for each group than the balanced list has.

A low FMR can only be measured on many impostor pairs. The sample replaces a group's listed ones.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from evenface.calibrators.features import cosines
from evenface.data.folds import seed_for
from evenface.data.roles import rows_by_role
from evenface.stats.sources import Block
from evenface.util import groups

EXPECTED_FALSE_MATCHES = 100
"""With `auto`, a sampled group keeps enough pairs to expect this many false matches at the lowest
target FMR, whatever the budget."""

BLOCK = 1 << 19
DENSE = 1 / 40
"""From this share of a block's pairs on, a matrix product is quicker than picking rows."""


@dataclass(frozen=True)
class _Cell:
    """The pairs of one fold and two groups: `left[i]` with each of `right[first[i]:]`."""

    fold: int
    left: np.ndarray
    right: np.ndarray
    first: np.ndarray

    @property
    def size(self) -> int:
        return int((len(self.right) - self.first).sum())


class HeldOutImpostors:
    """Pairs of two people of one fold, drawn uniformly and without replacement.

    Args:
        faces: with each photo's `fold`, and its `role` if the study has roles.
        vectors: a unit vector for each row of `faces`.
        listed: the number of impostor pairs that each group has in the balanced list.
        wanted: the number of pairs for each group, which may be infinite.
        seed: fixes the draw.

    Attributes:
        replaced: the groups whose listed pairs give way to these, which are more.
        available: each group's number of held-out impostor pairs, drawn or not.
        most: an upper bound on the number of pairs in `blocks`.
    """

    def __init__(
        self,
        faces: pd.DataFrame,
        vectors: np.ndarray,
        listed: dict[str, int],
        wanted: float,
        seed: int,
    ) -> None:
        self._vectors, self._seed = vectors, seed
        self._person = pd.factorize(faces["identity"], sort=True)[0]
        self._in_two_groups = (faces.groupby("identity")["group"].nunique() > 1).any()
        cells = _cells(faces, self._person, across=groups.MIXED in listed)
        sizes = {
            sides: sum(cell.size for cell in fold_cells) for sides, fold_cells in cells.items()
        }
        crossings = sum(group_a != group_b for group_a, group_b in cells)
        quotas = {
            (group_a, group_b): int(
                min(
                    size,
                    wanted if group_a == group_b else wanted * (len(cells) - crossings) / crossings,
                )
            )
            for (group_a, group_b), size in sizes.items()
        }
        self.available, offered = _by_group(sizes), _by_group(quotas)
        self.replaced = {name for name, count in offered.items() if count > listed.get(name, 0)}
        self._draws = [
            (sides, cells[sides], quota, sizes[sides])
            for sides, quota in quotas.items()
            if quota and groups.of_pair(*sides) in self.replaced
        ]

    def counted(self) -> dict[str, int]:
        """Return each group's number of pairs in `blocks`."""
        counted = _by_group({sides: quota for sides, _, quota, _ in self._draws})
        if groups.MIXED in counted and self._in_two_groups:  # their pairs with themselves drop out
            drawn = sum(quota for _, _, quota, _ in self._draws)
            counted[groups.MIXED] -= drawn - sum(len(block.a) for _, block in self.blocks())
        return counted

    def blocks(self) -> Iterator[tuple[int, Block]]:
        """Yield each block with its fold. Every call gives the same pairs and scores."""
        for sides, cells, quota, size in self._draws:
            rng, passed = np.random.default_rng(seed_for(self._seed, "audit", *sides)), 0
            for cell in cells:
                right = self._vectors[cell.right].astype(float) if quota / size >= DENSE else None
                ends = np.cumsum(len(cell.right) - cell.first)
                marks = np.arange(0, ends[-1], math.ceil(BLOCK * size / quota))
                starts = np.unique(ends.searchsorted(marks, "right"))
                for rows in map(slice, starts, [*starts[1:], None]):
                    counts = len(cell.right) - cell.first[rows]
                    here = int(counts.sum())
                    take = (passed + here) * quota // size - passed * quota // size
                    passed += here
                    if take:
                        yield cell.fold, self._draw(cell, rows, counts, take, right, rng)

    def _draw(
        self,
        cell: _Cell,
        rows: slice,
        counts: np.ndarray,
        take: int,
        right: np.ndarray | None,
        rng: np.random.Generator,
    ) -> Block:
        ends = np.cumsum(counts)
        if take == ends[-1]:
            ranks, i = np.arange(take), np.repeat(np.arange(len(counts)), counts)
        else:
            ranks = np.sort(rng.choice(ends[-1], take, replace=False, shuffle=False))
            i = ends.searchsorted(ranks, "right")
        j = len(cell.right) - (ends[i] - ranks)
        a, b = cell.left[rows][i], cell.right[j]
        if right is None:
            score = cosines(self._vectors, a, b)
        else:
            skipped = cell.first[rows][0]
            product = self._vectors[cell.left[rows]].astype(float) @ right[skipped:].T
            score = product[i, j - skipped].clip(-1, 1)
        block = Block(a, b, score)
        # Only across groups can someone meet themselves, by being listed under both.
        return block if cell.left is cell.right else block.where(self._person[a] != self._person[b])


def pairs_wanted(setting: str | int, lowest_target: float) -> float:
    """Return the number of pairs for each group that `evaluation_impostors` asks for at least."""
    automatic = math.ceil(round(EXPECTED_FALSE_MATCHES / lowest_target, 6))
    named = {"auto": automatic, "balanced": 0, "all": math.inf, "exhaustive": math.inf}
    return named[setting] if isinstance(setting, str) else setting


def _cells(
    faces: pd.DataFrame, person: np.ndarray, across: bool
) -> dict[tuple[str, str], list[_Cell]]:
    cells: dict[tuple[str, str], list[_Cell]] = {}
    ordered = faces.reset_index(drop=True).sort_values(["identity", "path"])
    for fold, photos in ordered.groupby("fold"):
        members = {
            group: group_photos.index.to_numpy() for group, group_photos in photos.groupby("group")
        }
        known = [group for group in members if group != groups.UNKNOWN]
        meetings = [(group, group) for group in members]
        for group_a, group_b in [*meetings, *(combinations(known, 2) if across else ())]:
            left, right = members[group_a], members[group_b]
            if "role" not in faces:
                first = _after(person, left, right) if group_a == group_b else np.zeros_like(left)
                cell_parts = [(left, right, first)]
            elif group_a == group_b:  # the probes of later people, and then those of earlier ones
                a, b = rows_by_role(faces, left)
                cell_parts = [(a, b, _after(person, a, b))]
                cell_parts.append((a[::-1], b[::-1], _after(-person, a[::-1], b[::-1])))
            else:
                (a, d), (c, b) = rows_by_role(faces, left), rows_by_role(faces, right)
                cell_parts = [(a, b, np.zeros_like(a)), (c, d, np.zeros_like(c))]
            fold_cells = [_Cell(fold, *parts) for parts in cell_parts if len(parts[0])]
            cells.setdefault((group_a, group_b), []).extend(fold_cells)
    return cells


def _after(person: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return, for each of `left`, where in `right` the people who come after its own begin."""
    return person[right].searchsorted(person[left], "right")


def _by_group(counts: dict[tuple[str, str], int]) -> dict[str, int]:
    totals: dict[str, int] = {}
    for sides, count in counts.items():
        totals[groups.of_pair(*sides)] = totals.get(groups.of_pair(*sides), 0) + count
    return totals

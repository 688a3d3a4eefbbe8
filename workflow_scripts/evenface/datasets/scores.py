"""The `scores` format: a table of comparisons that some system has already scored."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evenface import groups
from evenface.core import rates
from evenface.datasets.labels import GroupNames, breakdown_columns
from evenface.datasets.records import Dataset, Pair
from evenface.datasets.sheets import Sheet, column_key, read_sheet
from evenface.datasets.user_pairs import check_same, folds_if_given
from evenface.datasets.values import flags, names, numbers
from evenface.errors import InputError

REMEDY = "If the comparison failed, write a number there and list it under `failed_scores`."
BEYOND_CHANCE = 3
"""Scores are refused when they go the wrong way by this many standard errors of the AUROC."""


def read(settings: Mapping[str, Any]) -> Dataset:
    """Read the data set that `settings` describes."""
    group_by = [column_key(column) for column in settings["group_by"]]
    further = [name for name in breakdown_columns(settings) if name != "group"]
    named = [*group_by, *further]
    sided = [f"{name}_{side}" for name in ("path", "identity", *named) for side in "ab"]
    sheet = read_sheet(
        settings["pairs"],
        ["score", "same", *((name, f"{name}_a") for name in named if name != "group")],
        settings["columns"],
        ["fold", *named, *sided],
    )
    failed = set(settings["failed_scores"])
    scores = [None if score in failed else score for score in numbers(sheet, "score", REMEDY)]
    notes: list[str] = []
    pairs = [
        *map(
            Pair,
            *_sides(sheet, "path"),
            *_identities(sheet, notes),
            *_groups(sheet, group_by, notes),
            flags(sheet, "same"),
            folds_if_given(sheet),
            scores,
        )
    ]
    check_same(sheet, pairs)
    notes += _undeclared_failures(sheet, scores)
    notes += _direction(sheet.file, pairs, settings["higher_is_same"])
    columns = {
        f"{name}_{side}": names(sheet, f"{name}_{side}" if _has_sides(sheet, name) else name)
        for name in further
        for side in "ab"
    }
    return Dataset([], pairs, notes, columns)


def _has_sides(sheet: Sheet, name: str) -> bool:
    a, b = (f"{name}_{side}" in sheet.cells for side in "ab")
    if a != b:
        raise InputError(f"{sheet.file} has only one of '{name}_a' and '{name}_b'. Add the other.")
    return a


def _sides(sheet: Sheet, name: str) -> list[list[str]]:
    if _has_sides(sheet, name):
        return [names(sheet, f"{name}_{side}") for side in "ab"]
    return [[""] * len(sheet.numbers)] * 2


def _identities(sheet: Sheet, notes: list[str]) -> list[list[str]]:
    a, b = _sides(sheet, "identity")
    if (any(a) or any(b)) and not (all(a) and all(b)):
        blank = [row for row, *both in zip(sheet.numbers, a, b, strict=True) if not all(both)]
        notes.append(
            f"Pairs with an empty identity: {len(blank):,} (the first in {sheet.file.name}, row "
            f"{blank[0]}). Each such person is taken to appear in that pair alone."
        )
    return [a, b]


def _groups(sheet: Sheet, group_by: list[str], notes: list[str]) -> list[list[str]]:
    sided = [name for name in group_by if _has_sides(sheet, name)]
    if not sided and group_by == ["group"] and not any(sheet.cells.get("group", ())):
        group_by = []
        notes.append(
            f"{sheet.file.name} has no column 'group' with values, so no groups are compared. "
            "If it goes by another name, set `group_by`."
        )
    known = GroupNames()
    if sided:
        return [
            known.of_rows(sheet, [f"{name}_{side}" if name in sided else name for name in group_by])
            for side in "ab"
        ]
    found = known.of_rows(sheet, group_by, reserved=groups.MIXED)
    if mixed := found.count(groups.MIXED):
        notes.append(
            f"Pairs in the group '{groups.MIXED}': {mixed:,}. They are taken as pairs across two "
            "groups, and enter no gap. If it is a group of people, call it 'Mixed'."
        )
    return [found, found]


def _undeclared_failures(sheet: Sheet, scores: Sequence[float | None]) -> list[str]:
    negative = {score for score in scores if score is not None and score < 0}
    if len(negative) != 1 or not (code := negative.pop()).is_integer():
        return []
    return [
        f"The only negative score is {code:g}, in {scores.count(code):,} of the rows of "
        f"{sheet.file.name}. If it marks a failed comparison, set `failed_scores: [{code:g}]`."
    ]


def _direction(file: Path, pairs: Sequence[Pair], higher_is_same: bool) -> list[str]:
    """Refuse scores that clearly go the wrong way, and doubt those that may."""
    scored = [pair for pair in pairs if pair.score is not None]
    same = np.array([pair.same for pair in scored])
    auroc = rates.auroc(np.array([p.score for p in scored]) * (1 if higher_is_same else -1), same)
    if not auroc < 0.5:
        return []
    message = (
        f"The scores in {file.name} look like {'distances' if higher_is_same else 'similarities'}: "
        f"{'higher' if higher_is_same else 'lower'} scores go with impostors (AUROC {auroc:.3f}). "
        f"Set `higher_is_same: {str(not higher_is_same).lower()}`, or check that `same` is 1 for "
        "one person."
    )
    if 0.5 - auroc > BEYOND_CHANCE * math.sqrt((len(same) + 1) / 12 / np.bincount(same).prod()):
        raise InputError(message)
    return [message]

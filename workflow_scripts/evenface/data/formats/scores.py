"""The `scores` format: a table of comparisons that some system has already scored."""

import numpy as np

from evenface.data.columns import Column
from evenface.data.labels import GroupNames
from evenface.data.records import Dataset, Pairs
from evenface.data.score_files import read_scores
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, column_key
from evenface.data.user_pairs import check_same, folds_if_given
from evenface.data.values import names, same_flags
from evenface.errors import InputError
from evenface.util import groups
from evenface.util.notes import QUOTED, of_file, quoting


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes."""
    group_by = [column_key(column) for column in settings.group_by]
    further = [name for name in settings.named_columns if name != "group"]
    further += [column_key(settings.roles.column)] if settings.roles else []
    notes: list[str] = []
    sheet, scores = read_scores(settings, notes)
    path_a, path_b = _sides(sheet, "path")
    a, b = _identities(sheet, notes)
    group_a, group_b = _groups(sheet, group_by, notes)
    same = same_flags(sheet) if "same" in sheet.cells else _same_identity(sheet, a, b)
    folds, rows = folds_if_given(sheet), sheet.numbers
    pairs = Pairs(path_a, path_b, a, b, group_a, group_b, same, folds, scores, rows)
    check_same(sheet, pairs)
    columns = {
        f"{name}_{side}": names(sheet, f"{name}_{side}" if _has_sides(sheet, name) else name)
        for name in further
        for side in "ab"
    }
    return Dataset([], pairs, notes, columns)


def _same_identity(sheet: Sheet, a: Column[str], b: Column[str]) -> np.ndarray:
    if (unnamed := a.holds("") | b.holds("")).any():
        problem = "an identity is empty, and there is no column `same`. Give one or the other."
        raise sheet.error(sheet.numbers[unnamed.argmax()], problem)
    return a.equals(b)


def _has_sides(sheet: Sheet, name: str) -> bool:
    a, b = (f"{name}_{side}" in sheet.cells for side in "ab")
    if a != b:
        raise InputError(f"{sheet.file} has only one of '{name}_a' and '{name}_b'. Add the other.")
    return a


def _sides(sheet: Sheet, name: str) -> list[Column[str]]:
    if _has_sides(sheet, name):
        return [names(sheet, f"{name}_{side}") for side in "ab"]
    return [Column.full("", len(sheet.numbers))] * 2


def _identities(sheet: Sheet, notes: list[str]) -> list[Column[str]]:
    a, b = _sides(sheet, "identity")
    blank = sheet.numbers[a.holds("") | b.holds("")]
    if len(blank) and any(a.distinct + b.distinct):
        notes.append(
            of_file(
                f"Pairs with an empty identity: {len(blank):,} (the first in {QUOTED}, "
                f"row {blank[0]}). Each such person is taken to appear in that pair alone.",
                sheet.file.name,
            )
        )
    return [a, b]


def _groups(sheet: Sheet, group_by: list[str], notes: list[str]) -> list[Column[str]]:
    sided = [name for name in group_by if _has_sides(sheet, name)]
    if not sided and group_by == ["group"] and not any(sheet.cells.get("group", ())):
        group_by = []
        notes.append(
            quoting(
                f"{QUOTED} has no column 'group' with values, so no groups are "
                "compared. If it goes by another name, set `group_by`.",
                sheet.file.name,
                "The file",
            )
        )
    known = GroupNames()
    if sided:
        return [
            known.of_rows(sheet, [f"{name}_{side}" if name in sided else name for name in group_by])
            for side in "ab"
        ]
    pair_groups = known.of_rows(sheet, group_by, reserved=groups.MIXED)
    if mixed := pair_groups.count(groups.MIXED):
        notes.append(
            f"Pairs in the group '{groups.MIXED}': {mixed:,}. They are taken as pairs across two "
            "groups, and enter no gap. If it is a group of people, call it 'Mixed'."
        )
    return [pair_groups, pair_groups]

"""The `scores` format: a table of comparisons that some system has already scored."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evenface import groups
from evenface.datasets.doubts import BEYOND_CHANCE as BEYOND_CHANCE
from evenface.datasets.doubts import check_scores
from evenface.datasets.labels import GroupNames, named_columns
from evenface.datasets.records import Dataset, Pair
from evenface.datasets.sheets import Sheet, column_key, read_rows, read_sheet
from evenface.datasets.user_pairs import check_same, folds_if_given
from evenface.datasets.values import MISSING, names, numbers, same_flags
from evenface.errors import InputError
from evenface.notes import QUOTED, of_file, quoting

REMEDY = "If the comparison failed, leave the cell empty, or list a number under `failed_scores`."
CLASS_FILES = ("genuine", "impostor")
"""The keys that name a file for each class, in place of `pairs`."""


def read(settings: Mapping[str, Any]) -> Dataset:
    """Read the data set that `settings` describes."""
    group_by = [column_key(column) for column in settings["group_by"]]
    further = [name for name in named_columns(settings) if name != "group"]
    further += [column_key(settings["roles"]["column"])] if "roles" in settings else []
    notes: list[str] = []
    scores: list[float | None] = []
    sheets = []
    for key in ["pairs"] if "pairs" in settings else CLASS_FILES:
        sheets.append(_read_file(settings, key, [*group_by, *further]))
        scores += _scores(sheets[-1], settings["failed_scores"], notes)
    sheet = sheets[0] if "pairs" in settings else _joined(*sheets)
    identities = _identities(sheet, notes)
    labels = [*_sides(sheet, "path"), *identities, *_groups(sheet, group_by, notes)]
    same = same_flags(sheet) if "same" in sheet.cells else _same_identity(sheet, *identities)
    pairs = [*map(Pair, *labels, same, folds_if_given(sheet), scores)]
    check_same(sheet, pairs)
    notes += check_scores(sheet.file.name, pairs, settings["higher_is_same"])
    columns = {
        f"{name}_{side}": names(sheet, f"{name}_{side}" if _has_sides(sheet, name) else name)
        for name in further
        for side in "ab"
    }
    return Dataset([], pairs, notes, columns)


def _read_file(settings: Mapping[str, Any], key: str, named: list[str]) -> Sheet:
    file, header = settings[key], settings.get("header", ())
    required = [("score",), *((name, f"{name}_a") for name in named if name != "group")]
    sided = [f"{name}_{side}" for name in ("path", "identity", *named) for side in "ab"]
    if key == "pairs":
        required.insert(1, ("same", "identity_a"))
    elif not header and not isinstance(file, Sheet) and bare_numbers(Path(file)):
        header = ["score"]
    optional = ["fold", *named, *sided]
    return read_sheet(
        file, required, settings["columns"], optional, header=header, header_key="header"
    )


def bare_numbers(file: Path) -> bool:
    """Say whether a file starts with one number a line, and no header."""
    for _, cells in read_rows(file)[1]:
        if (line := ",".join(cells or ()).strip(", ")) and not line.startswith("#"):
            return line.casefold() in MISSING or bool(re.fullmatch(r"[-+\d]*[.,]?[-+\deE]+", line))
    return False


def _joined(genuine: Sheet, impostor: Sheet) -> Sheet:
    """Return the two classes' tables as one, with a column `same`."""
    if odd := sorted(genuine.cells.keys() ^ impostor.cells.keys()):
        raise InputError(f"Only one of {genuine} and {impostor} has a column '{odd[0]}'. Add it.")
    cells = {name: column + impostor.cells[name] for name, column in genuine.cells.items()}
    cells["same"] = ["1"] * len(genuine.numbers) + ["0"] * len(impostor.numbers)
    file = genuine.file.with_name(f"{genuine.file.name} or {impostor.file.name}")
    return Sheet(file, genuine.separator, genuine.numbers + impostor.numbers, cells)


def _scores(sheet: Sheet, failed: Sequence[float], notes: list[str]) -> list[float | None]:
    """Return each row's score, or None where the comparison failed."""
    values = numbers(sheet, "score", REMEDY, MISSING)
    if rows := [row for row, value in zip(sheet.numbers, values, strict=True) if math.isnan(value)]:
        notes.append(
            of_file(
                f"Pairs with a missing score: {len(rows):,} of {len(values):,} (the "
                f"first in {QUOTED}, row {rows[0]}). They are counted as failed comparisons.",
                sheet.file.name,
            )
        )
    empty = sheet.numbers[-1] - sheet.numbers[0] + 1 - len(values)
    if empty and sheet.columns == ["score"]:
        notes.append(
            of_file(
                f"Lines among the scores of {QUOTED} that were passed over: {empty:,}. "
                "If an empty line is a failed comparison, write `nan` there.",
                sheet.file.name,
            )
        )
    return [None if math.isnan(value) or value in failed else value for value in values]


def _same_identity(sheet: Sheet, a: list[str], b: list[str]) -> list[int]:
    for number, both in zip(sheet.numbers, zip(a, b, strict=True), strict=True):
        if not all(both):
            problem = "an identity is empty, and there is no column `same`. Give one or the other."
            raise sheet.error(number, problem)
    return [int(first == second) for first, second in zip(a, b, strict=True)]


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
            of_file(
                f"Pairs with an empty identity: {len(blank):,} (the first in {QUOTED}, "
                f"row {blank[0]}). Each such person is taken to appear in that pair alone.",
                sheet.file.name,
            )
        )
    return [a, b]


def _groups(sheet: Sheet, group_by: list[str], notes: list[str]) -> list[list[str]]:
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
    found = known.of_rows(sheet, group_by, reserved=groups.MIXED)
    if mixed := found.count(groups.MIXED):
        notes.append(
            f"Pairs in the group '{groups.MIXED}': {mixed:,}. They are taken as pairs across two "
            "groups, and enter no gap. If it is a group of people, call it 'Mixed'."
        )
    return [found, found]

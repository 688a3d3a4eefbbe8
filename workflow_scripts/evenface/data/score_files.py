"""From the files of a data set of scores to one table of pairs, and each pair's score."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evenface.data.cells import containing
from evenface.data.columns import Column
from evenface.data.doubts.numbers import check_number_columns
from evenface.data.label_file import read_labels, with_labels
from evenface.data.people_table import PAIR_SIDES, add_identities, add_people
from evenface.data.score_matrix import pairs_of_matrix
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import MissingColumn, Sheet, check_spread_columns, read_rows, read_sheet
from evenface.data.values import MISSING, numbers
from evenface.errors import InputError
from evenface.util.notes import QUOTED, of_file

REMEDY = "If the comparison failed, leave the cell empty, or list a number under `failed_scores`."
SECOND_FILES = (
    "A second file that has `same` goes under `labels`, and one of people under `people`."
)


def read_scores(settings: DatasetSettings, notes: list[str]) -> tuple[Sheet, np.ndarray]:
    """Return the pairs' labels from all files, and their scores: NaN where a comparison failed."""
    named = settings.label_columns
    sided = [f"{name}{side}" for name in ("path", "identity", *named) for side in PAIR_SIDES]
    optional = ["fold", "same", *named, *sided]
    if isinstance(settings.matrix, np.ndarray) or settings.matrix:
        tables = [_read_table(settings)]
        sheet, scores = pairs_of_matrix(settings.matrix, tables[0], notes)
    else:
        files = [settings.pairs] if settings.pairs else [settings.genuine, settings.impostor]
        tables = [_read_file(file, settings, optional) for file in files]
        scores = np.concatenate([_scores(table, notes) for table in tables])
        sheet = tables[0] if settings.pairs else _joined(*tables)
    if settings.labels:
        tables.append(read_labels(settings, optional))
        sheet, scores = with_labels(sheet, scores, tables[-1], settings.confirm, notes)
    if settings.identity_pattern:
        add_identities(sheet, settings.identity_pattern, PAIR_SIDES)
    if settings.people:
        tables.append(add_people(sheet, settings, PAIR_SIDES))
    if settings.labels or settings.people:
        absent = [name for name in _required(settings) if not {name, f"{name}_a"} & {*sheet.cells}]
        check_spread_columns(tables, settings.columns, absent)
    check_number_columns(sheet, settings)
    return sheet, np.where(np.isin(scores, settings.failed_scores), np.nan, scores)


def _required(settings: DatasetSettings) -> list[str]:
    return [name for name in settings.label_columns if name != "group"]


def _read_table(settings: DatasetSettings) -> Sheet:
    """Read the table that says whose the rows of a matrix are."""
    required = ["path" if settings.identity_pattern else "identity"]
    table = read_sheet(
        settings.table,
        required + ([] if settings.people else _required(settings)),
        settings.columns,
        ["path", "identity", *settings.label_columns],
        header=settings.header,
        header_key="header",
        one_of_several=bool(settings.people),
    )
    table.filled(required[0])
    return table


def _read_file(file: str | Sheet, settings: DatasetSettings, optional: list[str]) -> Sheet:
    header, alone = settings.header, not (settings.labels or settings.people)
    required: list[tuple[str, ...]] = [("score",)]
    if settings.pairs and not (settings.labels or settings.identity_pattern):
        required.append(("same", "identity_a"))
    required += [(name, f"{name}_a") for name in _required(settings) if alone]
    keywords: dict[str, Any] = {"header_key": "header", "one_of_several": not alone}
    try:
        return read_sheet(file, required, settings.columns, optional, header=header, **keywords)
    except MissingColumn as error:
        if len(required) > 1:
            raise MissingColumn(f"{error} {SECOND_FILES}") from None
        if header or not bare_numbers(file):
            raise
    return read_sheet(file, required, settings.columns, optional, header=["score"], **keywords)


def bare_numbers(file: str | Path | Sheet) -> bool:
    """Say whether a file starts with one number a line, and no header."""
    for _, cells in read_rows(file)[1]:
        if (line := ",".join(cells or ()).strip(", ")) and not line.startswith("#"):
            number = re.fullmatch(r"[-+\d]*[.,]?[-+\deE]+ ?%?", line)
            return line.casefold() in MISSING or bool(number)
    return False


def _joined(genuine: Sheet, impostor: Sheet) -> Sheet:
    """Return the two classes' labels as one table, with a column `same`."""
    kept = [name for name in genuine.cells | impostor.cells if name not in ("score", "same")]
    for name in kept:
        if name not in genuine.cells or name not in impostor.cells:
            raise InputError(f"Only one of {genuine} and {impostor} has a column '{name}'. Add it.")
    cells = {name: genuine.cells[name] + impostor.cells[name] for name in kept}
    cells["same"] = Column.full("1", len(genuine.numbers)) + Column.full("0", len(impostor.numbers))
    return replace(
        genuine,
        file=genuine.file.with_name(f"{genuine.file.name} or {impostor.file.name}"),
        numbers=np.concatenate([genuine.numbers, impostor.numbers]),
        cells=cells,
        others=[],
    )


def _scores(sheet: Sheet, notes: list[str]) -> np.ndarray:
    """Return each row's score, or NaN where the comparison failed."""
    values = numbers(sheet, "score", REMEDY, MISSING)
    if len(rows := sheet.numbers[np.isnan(values)]):
        notes.append(
            of_file(
                f"Pairs with a missing score: {len(rows):,} of {len(values):,} (the "
                f"first in {QUOTED}, row {rows[0]}). They are counted as failed comparisons.",
                sheet.file.name,
            )
        )
    if containing(sheet.cells["score"], "%").any():
        note = f"The scores in {QUOTED} are read without their percent signs, so 80% is 80."
        notes.append(of_file(note, sheet.file.name))
    # Python's csv module, on Windows, may leave an empty line after every row.
    double_spaced = len(values) > 10 and (np.diff(sheet.numbers) == 2).all()
    if sheet.empty_rows and len(sheet.header) == 1 and not double_spaced:
        raise sheet.error(
            sheet.empty_rows[0],
            f"empty lines lie among the scores ({len(sheet.empty_rows):,} in all). If such a line "
            "is a failed comparison, write `nan` there. If it means nothing, remove it.",
        )
    return values

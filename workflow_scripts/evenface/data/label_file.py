"""The key `labels`: a second file that says which scored pairs show one person."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenface.data.columns import Column
from evenface.data.doubts.joins import UNLABELLED_PAIRS, UNSCORED_PAIRS
from evenface.data.matching import ABSENT, path_keys
from evenface.data.people_table import add_column
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import MissingColumn, Sheet, read_sheet, width_of
from evenface.data.values import fold_numbers, names, same_flags, same_meaning
from evenface.errors import InputError
from evenface.util.notes import QUOTED, of_file

PATHS = ("path_a", "path_b")


def read_labels(settings: DatasetSettings, optional: Sequence[str]) -> Sheet:
    """Read the file. Without a header, it may hold the label alone, or with the two paths."""
    try:
        labels = read_sheet(
            settings.labels,
            ["same"],
            settings.columns,
            optional,
            header=settings.labels_header,
            header_key="labels_header",
            one_of_several=True,
        )
    except MissingColumn:
        if settings.labels_header or not (bare := bare_labels(settings.labels)):
            raise
        labels = bare
    # Checked here, so that a message names this file's row.
    if "fold" in labels.cells:
        fold_numbers(labels)
    labels.cells.update({name: names(labels, name) for name in labels.cells})
    labels.cells["same"] = Column.coded(["0", "1"], same_flags(labels).astype(int))
    return labels


def bare_labels(file: str | Sheet) -> Sheet | None:
    """Read a list with no header, if just one of its one or three columns holds labels."""
    if (width := width_of(file)) not in (1, 3):
        return None
    places = [*map(str, range(width))]
    sheet = read_sheet(file, places, header=places, header_key="labels_header")
    of_labels = []
    for place, column in sheet.cells.items():
        # A few bad cells do not hide the column, so that they are named.
        if same_meaning(column[0]) is not None:
            is_label = column.where(lambda text: same_meaning(text) is not None)
            of_labels += [place] if is_label.mean() > 0.9 else []
    if len(of_labels) != 1:
        return None
    paths = (column for place, column in sheet.cells.items() if place != of_labels[0])
    cells = dict(zip(PATHS, paths, strict=False)) | {"same": sheet.cells[of_labels[0]]}
    return replace(sheet, cells=cells)


def with_labels(
    sheet: Sheet, scores: np.ndarray, labels: Sheet, confirm: Sequence[str], notes: list[str]
) -> tuple[Sheet, np.ndarray]:
    """Return the scores' table with the labels' columns, joined by the two paths or else by row."""
    cells = {name: column for name, column in sheet.cells.items() if name not in ("score", "same")}
    sheet = replace(sheet, cells=cells)
    if all(name in table.cells for table in (sheet, labels) for name in PATHS):
        sheet, scores, rows = _by_paths(sheet, scores, labels, confirm, notes)
        added = {
            name: (labels.cells[name] + labels.cells.get(_other_side(name), labels.cells[name]))[
                rows
            ]
            for name in labels.cells
            if name not in PATHS
        }
    elif len(labels.numbers) == len(scores):
        added = labels.cells
    else:
        raise InputError(
            f"{sheet} has {len(scores):,} scores and {labels} has {len(labels.numbers):,} labels. "
            "Without `path_a` and `path_b` in both they are joined by row: add the paths, or give "
            "a comparison that failed a row with `nan`."
        )
    for name, column in added.items():
        add_column(sheet, name, column, str(labels))
    return sheet, scores


def _by_paths(
    sheet: Sheet, scores: np.ndarray, labels: Sheet, confirm: Sequence[str], notes: list[str]
) -> tuple[Sheet, np.ndarray, np.ndarray]:
    """Return the pairs that the study holds, their scores, and each one's row of the labels.

    The rows of pairs that the labels have the other way round are counted on from their end.
    """
    both = (table.filled("path_a") + table.filled("path_b") for table in (sheet, labels))
    (scored, scored_turned), (listed, listed_turned) = path_keys(*both)
    _check_repeats(labels, np.minimum(listed, listed_turned))
    rows, turned_rows = _first_with(listed, scored), _first_with(listed, scored_turned)
    turned = (rows == ABSENT) & (turned_rows != ABSENT)
    rows = np.where(turned, turned_rows + len(listed), rows)
    if not (labelled := rows != ABSENT).any():
        raise InputError(
            f"No pair of {sheet} is in {labels}. Spell their paths alike: one has "
            f"{_pair(sheet, 0)}, and the other {_pair(labels, 0)}."
        )
    if len(unlabelled := np.flatnonzero(~labelled)):
        UNLABELLED_PAIRS.unless_confirmed(
            confirm,
            f"{labels} lacks {len(unlabelled):,} of the {len(scores):,} pairs of {sheet}, such as "
            f"{_pair(sheet, unlabelled[0])}. Label them, or remove them.",
        )
        note = f"Scored pairs that are not in {QUOTED}: {len(unlabelled):,}. They are left out."
        notes.append(of_file(note, labels.file.name))
        sheet, scores, rows = sheet.only(labelled), scores[labelled], rows[labelled]
    unscored = np.flatnonzero(~(np.isin(listed, scored) | np.isin(listed, scored_turned)))
    if len(unscored):
        UNSCORED_PAIRS.unless_confirmed(
            confirm,
            f"{sheet} lacks {len(unscored):,} of the {len(listed):,} pairs of {labels}, such as "
            f"{_pair(labels, unscored[0])}. If they were not tried, remove them. If they are "
            "comparisons that failed, the data are right.",
        )
        note = f"Pairs of {QUOTED} with no score: {len(unscored):,}. They are counted as failed."
        notes.append(of_file(note, labels.file.name))
        empty = Column.full("", len(unscored))
        cells = {
            name: column + (labels.cells[name][unscored] if name in PATHS else empty)
            for name, column in sheet.cells.items()
        }
        numbers = np.concatenate([sheet.numbers, labels.numbers[unscored]])
        sheet = replace(sheet, numbers=numbers, cells=cells, others=[])
        scores = np.concatenate([scores, np.full(len(unscored), np.nan)])
        rows = np.concatenate([rows, unscored])
    return sheet, scores, rows


def _other_side(name: str) -> str:
    return name[:-2] + {"_a": "_b", "_b": "_a"}.get(name[-2:], name[-2:])


def _first_with(keys: np.ndarray, sought: np.ndarray) -> np.ndarray:
    """Return the first row of `keys` that holds each sought key, or `ABSENT`."""
    distinct, first = np.unique(keys, return_index=True)
    places = np.minimum(distinct.searchsorted(sought), len(distinct) - 1)
    return np.where(distinct[places] == sought, first[places], ABSENT)


def _check_repeats(labels: Sheet, keys: np.ndarray) -> None:
    first, same = _first_with(keys, keys), labels.cells["same"].codes
    if len(differing := np.flatnonzero(same != same[first])):
        row = differing[0]
        raise labels.error(
            labels.numbers[row],
            f"row {labels.numbers[first[row]]} labels the same pair otherwise. Keep one.",
        )


def _pair(sheet: Sheet, row: int) -> str:
    a, b = (sheet.cells[name][row] for name in PATHS)
    return f"'{a}' with '{b}' (row {sheet.numbers[row]})"

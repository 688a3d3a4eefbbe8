"""A user's own beard areas: a table of `path`, `beard_area` and, if known, `confidence`.

FH37K's file of annotations serves as one too.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evenface.data.columns import Column
from evenface.data.labels import examples
from evenface.data.paths import tidy
from evenface.data.records import Photo
from evenface.data.sheets import Sheet, column_key, has_column, read_sheet
from evenface.data.values import MISSING, YES_NO, flags, numbers
from evenface.errors import InputError
from evenface.facial_hair.attributes import BEARD_AREAS, HEADERS
from evenface.util.notes import QUOTED, quoting

_AREAS = {"": ""} | {
    spelling: code for code, name in BEARD_AREAS.items() for spelling in (code.casefold(), name)
}


class BeardArea(NamedTuple):
    """A row of `beard_areas.csv`. What is not known is empty, or NaN."""

    path: str
    beard_area: str = ""
    confidence: float = math.nan


def read_beard_areas(
    file: Path, photos: Sequence[Photo], left_out_of: str = "the beard-area study"
) -> tuple[list[BeardArea], list[str]]:
    """Return a row for each of a data set's photos, and notes on what the two do not share."""
    sheet = _read(file)
    names = {tidy(photo.file): photo.path for photo in photos if photo.file}
    names |= {tidy(photo.path): photo.path for photo in photos}
    by_path: dict[str, BeardArea] = {}
    first_rows: dict[str, int] = {}
    unknown_paths = set()
    for number, typed, area, confidence in zip(
        sheet.numbers, sheet.filled("path"), _areas(sheet), _confidences(sheet), strict=True
    ):
        path = names.get(tidy(typed))
        if path is None:
            unknown_paths.add(typed)
        elif first_rows.setdefault(path, number) == number:
            by_path[path] = BeardArea(path, area, confidence)
        elif by_path[path] != (path, area, confidence):
            raise sheet.error(number, f"row {first_rows[path]} says otherwise of {path}. Keep one.")
    if not by_path:
        raise InputError(
            f"None of the paths in {file} ({examples(unknown_paths)}) is a photo of the data set "
            f"({examples(photo.path for photo in photos)}). Write them as the data set does."
        )
    unlisted = {photo.path for photo in photos} - by_path.keys()
    _check_spelling(file, unknown_paths, unlisted)
    notes = [
        quoting(
            f"{QUOTED}. They are left out of {left_out_of}.",
            f"{what.format(file.name)}: {len(paths):,} ({examples(paths)})",
            f"{what.format('the table of beard areas')}: {len(paths):,}",
        )
        for what, paths in {
            "Paths in {} that are no photo of the data set": unknown_paths,
            "Photos that {} does not list": unlisted,
        }.items()
        if paths
    ]
    return [by_path.get(photo.path) or BeardArea(photo.path) for photo in photos], notes


def _read(file: Path) -> Sheet:
    if has_column(file, ["beard_area"]) or not has_column(file, [HEADERS["side_to_side"]]):
        return read_sheet(file, ["path", "beard_area"], optional=["confidence"])
    headers = [HEADERS[name] for name in BEARD_AREAS.values()]
    sheet = read_sheet(file, ["image_id", *headers], optional=[])
    marks = zip(*(flags(sheet, column_key(header), YES_NO) for header in headers), strict=True)
    areas = [list(BEARD_AREAS)[row.index(1)] if sum(row) == 1 else "" for row in marks]
    return replace(sheet, cells={"path": sheet.filled("image_id"), "beard_area": Column.of(areas)})


def _check_spelling(file: Path, unknown_paths: set[str], unlisted: set[str]) -> None:
    """Refuse a path that misses a photo only by its case or extension."""

    def stem(path: str) -> str:
        return tidy(path).casefold().rsplit(".", 1)[0]

    photo_of = {stem(path): path for path in unlisted}
    if near := sorted(path for path in unknown_paths if stem(path) in photo_of):
        raise InputError(
            f"{file} has {near[0]}, and the data set {photo_of[stem(near[0])]}. Such photos would "
            f"be left out ({len(near):,} in all). Write the paths as the data set does."
        )


def _areas(sheet: Sheet) -> list[str]:
    areas = []
    for number, text in zip(sheet.numbers, sheet.cells["beard_area"], strict=True):
        if (area := _AREAS.get(column_key(text))) is None:
            raise sheet.error(
                number,
                f"beard_area is '{text}'. Write CS (clean shaven), CA (chin area) or S2S (side to "
                "side), or leave it empty.",
            )
        areas.append(area)
    return areas


def _confidences(sheet: Sheet) -> list[float]:
    """Return the column. Its gaps are all the one NaN, so that repeated rows compare equal."""
    if "confidence" not in sheet.cells:
        return [math.nan] * len(sheet.numbers)
    values = numbers(sheet, "confidence", missing=MISSING)
    for number, value in zip(sheet.numbers, values, strict=True):
        if value < 0 or value > 1:
            raise sheet.error(
                number, f"the confidence is {value:g}. Give a probability, from 0 to 1."
            )
    return [math.nan if math.isnan(value) else value for value in values.tolist()]

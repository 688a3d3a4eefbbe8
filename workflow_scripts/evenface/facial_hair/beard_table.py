"""A user's own beard areas: a table of `path`, `beard_area` and, if known, `confidence`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evenface.datasets.labels import examples
from evenface.datasets.paths import tidy
from evenface.datasets.records import Photo
from evenface.datasets.sheets import Sheet, column_key, read_sheet
from evenface.datasets.values import MISSING, numbers
from evenface.errors import InputError
from evenface.facial_hair.attributes import BEARD_AREAS
from evenface.notes import QUOTED, quoting

_AREAS = {"": ""} | {
    spelling: code for code, name in BEARD_AREAS.items() for spelling in (code.casefold(), name)
}


class BeardArea(NamedTuple):
    """A row of `beard_areas.csv`. What is not known is empty, or NaN."""

    path: str
    beard_area: str = ""
    confidence: float = math.nan


def read_beard_areas(file: Path, photos: Sequence[Photo]) -> tuple[list[BeardArea], list[str]]:
    """Return a row for each of a data set's photos, and notes on what the two do not share."""
    sheet = read_sheet(file, ["path", "beard_area"], optional=["confidence"])
    names = {tidy(photo.file): photo.path for photo in photos if photo.file}
    names |= {tidy(photo.path): photo.path for photo in photos}
    found: dict[str, BeardArea] = {}
    first_rows: dict[str, int] = {}
    strangers = set()
    for number, typed, area, confidence in zip(
        sheet.numbers, sheet.filled("path"), _areas(sheet), _confidences(sheet), strict=True
    ):
        path = names.get(tidy(typed))
        if path is None:
            strangers.add(typed)
        elif first_rows.setdefault(path, number) == number:
            found[path] = BeardArea(path, area, confidence)
        elif found[path] != (path, area, confidence):
            raise sheet.error(number, f"row {first_rows[path]} says otherwise of {path}. Keep one.")
    if not found:
        raise InputError(
            f"None of the paths in {file} ({examples(strangers)}) is a photo of the data set "
            f"({examples(photo.path for photo in photos)}). Write them as the data set does."
        )
    notes = [
        quoting(
            f"{QUOTED}. They are left out of the beard-area study.",
            f"{what.format(file.name)}: {len(paths):,} ({examples(paths)})",
            f"{what.format('the table of beard areas')}: {len(paths):,}",
        )
        for what, paths in {
            "Paths in {} that are no photo of the data set": strangers,
            "Photos that {} does not list": {p.path for p in photos} - found.keys(),
        }.items()
        if paths
    ]
    return [found.get(photo.path) or BeardArea(photo.path) for photo in photos], notes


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
    return values

"""The `ba_test` format: BA-test's photos, and its table of attributes as -1 or 1."""

import struct
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from evenface.datasets.labels import Demographics
from evenface.datasets.paths import ImageFolder
from evenface.datasets.records import Dataset, Photo
from evenface.datasets.sheets import Sheet, column_key, read_sheet
from evenface.datasets.table import distinct, identities_of, paths_of
from evenface.datasets.values import flags

RACES = ("Asian", "Black", "Indian", "White")
AGES = ("young", "middle aged", "senior")
SIGNS = {"1": 1, "-1": 0}
CROP = (112, 112)
"""The size at which the authors' `get_images.py` unpacks their archive."""


def read(settings: Mapping[str, Any]) -> Dataset:
    """Read the data set that `settings` describes."""
    folder = ImageFolder(settings["images"])
    required, optional = ["filename", "male", *RACES], ["identity", *map(column_key, AGES)]
    sheet = read_sheet(settings["table"], required, settings["columns"], optional=optional)
    people, paths = Demographics(settings["group_by"]), paths_of(sheet, folder.name, "filename")
    if "identity" not in sheet.cells:  # VGGFace2 has a folder for each person
        sheet.cells["identity"] = [path.rpartition("/")[0] for path in paths]
    rows = zip(
        paths,
        identities_of(sheet),
        _one_of(sheet, RACES),
        ["male" if male else "female" for male in flags(sheet, "male", SIGNS)],
        _one_of(sheet, [age for age in AGES if column_key(age) in sheet.cells]),
        strict=True,
    )
    photos = [
        people.photo(path, identity, folder.file(path), race=race, sex=sex, age=age)
        for path, identity, race, sex, age in rows
    ]
    folder.expect(photos, sheet.file)
    dataset = distinct(sheet, photos)
    dataset.notes += _notes_on_crops(photos, settings.get("detector") == "none")
    return dataset


def _notes_on_crops(photos: Sequence[Photo], taken_as_crops: bool) -> list[str]:
    """Say if `detector` does not suit the photos: the authors offer both crops and originals."""
    files = (Path(photo.file) for photo in photos)
    sizes = {*filter(None, map(_jpeg_size, islice(filter(Path.is_file, files), 20)))}
    if sizes == {CROP} and not taken_as_crops:
        return [
            "These photos are 112 x 112, as the authors' ready crops are. Set `detector: none` to "
            "use them as the paper did."
        ]
    if taken_as_crops and any(height != width for height, width in sizes):
        return [
            "These photos are not square, so they are VGGFace2's originals and no ready crops. "
            "With `detector: none` every result will be wrong: set `detector: retinaface`."
        ]
    return []


def _jpeg_size(file: Path) -> tuple[int, ...] | None:
    """Return the height and width in a JPEG's header. Pillow is absent while a run is planned."""
    content, at = file.read_bytes(), 2
    while content.startswith(b"\xff\xd8") and at + 9 <= len(content):
        marker, length = struct.unpack_from(">HH", content, at)
        if marker in (0xFFC0, 0xFFC1, 0xFFC2):
            return struct.unpack_from(">HH", content, at + 5)
        at += 2 + length
    return None


def _one_of(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Return, for each row, the attribute that is 1, or nothing if none is."""
    found = [""] * len(sheet.numbers)
    for name in names:
        for index, flag in enumerate(flags(sheet, column_key(name), SIGNS)):
            if flag and found[index]:
                raise sheet.error(
                    sheet.numbers[index], f"both {found[index]} and {name} are 1. Set one to -1."
                )
            if flag:
                found[index] = name
    return found

"""The `celeba` format: the people of CelebA's validation and test parts, grouped by sex.

Its training part is for the facial-hair classifier, which reads the same two lists through here.
"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evenface.data.columns import Column
from evenface.data.paths import ImageFolder, tidy
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, column_key, has_column, read_sheet
from evenface.data.values import flags
from evenface.errors import InputError
from evenface.util.groups import UNKNOWN

LAST_TRAINING_PHOTO = 162_770
"""CelebA numbers its training part first."""
SIGNS = {"1": 1, "-1": 0, "0": 0}
PHOTO_NAME = re.compile(r"(\d{6})\.\w+")


def read(settings: DatasetSettings) -> Dataset:
    """List the held-out people's photos that are on the disk, and count the other rows."""
    folder = ImageFolder(settings.images)
    identities = read_identities(settings.table)
    trained_on = training_people(identities)
    held_out = {name: person for name, person in identities.items() if person not in trained_on}
    votes: Counter[str] = Counter()
    for name, (male,) in read_attributes(settings.metadata, ["Male"]).items():
        if name in held_out:
            votes[held_out[name]] += 1 if male else -1
    photos = []
    for name, person in sorted(held_out.items()):
        if os.path.isfile(file := folder.file(name)):  # noqa: PTH113 - never raises, and is quicker
            sex = UNKNOWN if not votes[person] else "male" if votes[person] > 0 else "female"
            photos.append(Photo(name, person, sex, file))
    if not photos:
        raise InputError(
            f"{folder.root} holds none of the {len(held_out):,} listed photos of CelebA's "
            f"validation and test people, which follow {LAST_TRAINING_PHOTO}.jpg. Set `images` to "
            "img_align_celeba, and keep the photos' names."
        )
    notes = [
        f"CelebA's training people are left out, with {len(identities) - len(held_out):,} listed "
        "photos. A person's sex is CelebA's label on most of their photos."
    ]
    if absent := len(held_out) - len(photos):
        notes.append(
            f"Photos of the other people that are listed but absent: {absent:,} of "
            f"{len(held_out):,}. They are left out."
        )
    return Dataset(photos, notes=notes)


def read_identities(file: str | Sheet) -> dict[str, str]:
    """Return who is in each photo, from `identity_CelebA.txt`."""
    columns = ["image_id", "identity"]
    sheet = read_sheet(file, columns, header=() if has_column(file, columns) else columns)
    return dict(zip(_names(sheet), sheet.filled("identity"), strict=True))


def read_attributes(file: str, attributes: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """Return each photo's `attributes` as 0 or 1, from `list_attr_celeba.txt`."""
    if has_column(file, ["image_id"]):
        sheet = read_sheet(file, ["image_id", *attributes], optional=[])
    else:
        sheet = _published_attributes(Path(file), attributes)
    columns = [flags(sheet, column_key(attribute), SIGNS) for attribute in attributes]
    return dict(zip(_names(sheet), zip(*columns, strict=True), strict=True))


def _published_attributes(file: Path, attributes: Sequence[str]) -> Sheet:
    """Read CelebA's own layout: a count, a header that does not name the first column, and rows."""
    lines = file.read_text("utf-8-sig", "replace").splitlines()
    rows = ((number, line.split()) for number, line in enumerate(lines, 1))
    header = ["image_id", *next((cells for _, cells in rows if len(cells) > 1), [])]
    if lacking := [name for name in attributes if name not in header]:
        raise InputError(f"{file} has no column {lacking[0]}. Give CelebA's list_attr_celeba.txt.")
    wanted = {column_key(name): header.index(name) for name in ("image_id", *attributes)}
    numbers, columns = [], {key: list[str]() for key in wanted}
    for number, cells in rows:
        if not cells:
            continue
        if len(cells) != len(header):
            raise InputError(
                f"{file}, row {number}: it has {len(cells)} values, and a photo's name with its "
                f"attributes makes {len(header)}. Download the file again."
            )
        numbers.append(number)
        for key, position in wanted.items():
            columns[key].append(cells[position])
    return Sheet(file, " ", np.array(numbers), {key: Column.of(columns[key]) for key in columns})


def training_people(identities: dict[str, str]) -> set[str]:
    """Return the people who have a photo in CelebA's training part."""
    return {person for name, person in identities.items() if int(name[:6]) <= LAST_TRAINING_PHOTO}


def _names(sheet: Sheet) -> list[str]:
    names = [tidy(name).rpartition("/")[2] for name in sheet.filled("image_id")]
    for number, name in zip(sheet.numbers, names, strict=True):
        if not PHOTO_NAME.fullmatch(name):
            raise sheet.error(number, f"'{name}' is not named as CelebA's photos are: 000001.jpg.")
    return names

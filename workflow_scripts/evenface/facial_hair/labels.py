"""FH37K's two label files, as their authors published them, and the photos that they list."""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evenface.data.formats.folders import PHOTO_SUFFIXES, walk
from evenface.data.labels import examples
from evenface.data.paths import ImageFolder, tidy
from evenface.data.sheets import Sheet, column_key, read_sheet
from evenface.data.values import YES_NO, flags
from evenface.errors import InputError
from evenface.facial_hair import beardless
from evenface.facial_hair.attributes import ATTRIBUTES, HEADERS
from evenface.facial_hair.settings import Variant
from evenface.util.notes import QUOTED, quoting

SPLITS = ("train", "val", "test")
"""Partitions 0, 1 and 2, and the folders that the authors' script sorts them into."""

BEARDLESS = {"train": "train_beardless", "test": "test_beardless"}
"""The splits of the photos that CelebA's own labels add. Only their beard area is known."""

FEWEST = {"train": 2, "val": 1, "test": 1}
_PARTITIONS = {text: number for number, split in enumerate(SPLITS) for text in (str(number), split)}


@dataclass(frozen=True)
class Labelled:
    """A listed photo. `file` is empty if it is absent. `labels` follow `ATTRIBUTES`."""

    name: str
    split: str
    file: str
    labels: tuple[int, ...]


def read_labels(settings: Variant) -> list[Labelled]:
    """Return every listed photo, by name, for a variant's settings. Refuse what cannot train."""
    annotations = read_sheet(Path(settings.annotations), ["image_id", *HEADERS.values()])
    partition = read_sheet(Path(settings.partition), ["image_id", "partition"])
    labels = _by_photo(annotations, HEADERS.values(), YES_NO)
    parts = _by_photo(partition, ["partition"], _PARTITIONS)
    splits = {name: SPLITS[number] for name, (number,) in parts.items()}
    for sheet, lacking in (
        (partition, labels.keys() - splits.keys()),
        (annotations, splits.keys() - labels.keys()),
    ):
        if lacking:
            raise InputError(
                f"{sheet.file} lacks {len(lacking):,} photos that the other label file lists "
                f"({examples(lacking)}). Add their rows, or remove them from both files."
            )
    folder = ImageFolder(settings.images)
    photos = [
        Labelled(name, splits[name], _find(folder, name, splits[name]), labels[name])
        for name in sorted(labels)
    ]
    for split in ["test"] if settings.weights else SPLITS:
        _check_enough(photos, split, folder)
    if settings.celeba_attributes:
        shaven = tuple(int(name == "clean_shaven") for name in ATTRIBUTES)
        for split, names in beardless.choose(settings, splits).items():
            photos += [
                Labelled(name, BEARDLESS[split], folder.file(name), shaven) for name in names
            ]
    return photos


def annotated(photos: Sequence[Labelled]) -> list[Labelled]:
    """Return the photos that the label files list."""
    return [photo for photo in photos if photo.split in SPLITS]


def present(photos: Sequence[Labelled], split: str) -> list[Labelled]:
    """Return the photos of a split that were found."""
    return [photo for photo in photos if photo.split == split and photo.file]


def notes(photos: Sequence[Labelled]) -> list[str]:
    """Return a warning about the photos that are listed but absent, if there are any."""
    absent = [photo for photo in photos if not photo.file]
    if not absent:
        return []
    by_split = ", ".join(
        f"{sum(p.split == split for p in absent):,} in {split}" for split in SPLITS
    )
    return [
        quoting(
            f"Facial-hair photos that are listed but absent: {len(absent):,} of "
            f"{len(annotated(photos)):,} ({by_split}; {QUOTED}). They are left out.",
            examples(photo.name for photo in absent),
        )
    ]


def unlabelled_photos(folder: str | Path) -> list[str]:
    """Return the photos' files at any depth below `consistency_images`."""
    files = sorted(file for file in walk(str(folder)) if file.lower().endswith(PHOTO_SUFFIXES))
    if not files:
        raise InputError(f"There are no photos in {folder}. Correct `consistency_images`.")
    return files


def _by_photo(
    sheet: Sheet, headers: Iterable[str], meanings: Mapping[str, int]
) -> dict[str, tuple[int, ...]]:
    """Return what each photo's cells under `headers` mean."""
    first_rows: dict[str, int] = {}
    for number, name in zip(sheet.numbers, map(tidy, sheet.filled("image_id")), strict=True):
        if first_rows.setdefault(name, number) != number:
            raise sheet.error(number, f"{name} is in row {first_rows[name]} too. Remove one.")
    columns = [flags(sheet, column_key(header), meanings) for header in headers]
    return dict(zip(first_rows, zip(*columns, strict=True), strict=True))


def _find(folder: ImageFolder, name: str, split: str) -> str:
    """Look in the split's folder, the top one, then the others: the partition file decides."""
    for place in dict.fromkeys((split, "", *SPLITS)):
        file = folder.file(posixpath.join(place, name))
        if os.path.isfile(file):  # noqa: PTH113 - never raises, and is quicker
            return file
    return ""


def _check_enough(photos: Sequence[Labelled], split: str, folder: ImageFolder) -> None:
    listed = [photo.name for photo in photos if photo.split == split]
    if len(listed) < FEWEST[split]:
        raise InputError(
            f"The partition file gives the {split} split (partition {SPLITS.index(split)}) "
            f"{len(listed)} photos, and it needs at least {FEWEST[split]}. Assign it more."
        )
    if (on_disk := len(present(photos, split))) < FEWEST[split]:
        raise InputError(
            f"{folder.root} holds {on_disk} of the {len(listed):,} photos of the {split} split "
            f"({examples(listed)}). Set `images` to the folder that holds them, side by side or "
            "in train/, val/ and test/."
        )

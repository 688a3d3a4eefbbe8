"""Doubts about photo files: those that are not there, copies, and those passed over."""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from stat import S_ISREG

import numpy as np

from evenface.data.doubts import Stop
from evenface.data.labels import examples
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import column_key
from evenface.errors import InputError
from evenface.util.files import sha256
from evenface.util.notes import QUOTED, quoting

MISSING_PHOTOS = Stop("missing_photos", "listed photos whose files are missing were left out")
SHARED_PHOTOS = Stop("shared_photos", "some photos stand under more than one identity or group")
UNLISTED_PHOTOS = Stop("unlisted_photos", "photos with an unknown extension were left out")

SAMPLE_BYTES = 1024
"""Files of one size are first compared by this many bytes, so that few are read whole."""

PHOTO_START = re.compile(rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP", re.S)


def check_photos(dataset: Dataset, settings: DatasetSettings) -> None:
    """Leave the data set with photos that exist, each once. An official list keeps its copies."""
    sizes = {photo.file: _size(photo.file) for photo in dataset.photos}
    _missing_files(dataset, settings, {file for file, size in sizes.items() if size is None})
    # Empty files are alike without being copies. They are counted as unreadable.
    copies = _identical([photo for photo in dataset.photos if sizes[photo.file]], sizes)
    if copies and dataset.pairs and settings.format != "table":
        dataset.notes.append(
            f"Photos that are byte-identical copies of another: "
            f"{sum(len(alike) - 1 for alike in copies):,}. The official list is kept as it is."
        )
    elif copies:
        _count_once(dataset, settings, copies)


def _size(file: str) -> int | None:
    """Return a file's size, or None if it is no file that can be read."""
    try:
        status = os.stat(file)  # noqa: PTH116 - a Path for each of a million photos is slow
    except (OSError, ValueError):
        return None
    return status.st_size if S_ISREG(status.st_mode) and os.access(file, os.R_OK) else None


def _missing_files(dataset: Dataset, settings: DatasetSettings, files: Collection[str]) -> None:
    """A path that leads nowhere says nothing about a system, so it is no failure to acquire."""
    missing = [photo for photo in dataset.photos if photo.file in files]
    if not missing:
        return
    count = f"{len(missing):,} of {len(dataset.photos):,}"
    paths = {photo.path for photo in missing}
    message = (
        f"Photos of {settings.table or settings.pairs or settings.images} that do not exist or "
        f"may not be read: {count} ({examples(paths)}). The first was looked for at "
        f"{missing[0].file}. Correct their paths, restore the files, or remove their rows."
    )
    if len(missing) == len(dataset.photos):
        raise InputError(message)
    MISSING_PHOTOS.unless_confirmed(settings.confirm, message)
    dataset.photos = [photo for photo in dataset.photos if photo.path not in paths]
    note = f"Photos whose files are missing: {count} ({QUOTED}). They are left out"
    if dataset.pairs:
        lost = (
            np.array(dataset.pairs.paths.map(paths.__contains__), bool).reshape(2, -1).any(axis=0)
        )
        if lost.all():
            raise InputError(f"{message} Without them, no listed pair is left.")
        dataset.keep_pairs(~lost)
        note += f", with {lost.sum():,} listed pairs"
    dataset.notes.append(quoting(f"{note}.", examples(paths)))


def _identical(photos: list[Photo], sizes: Mapping[str, int | None]) -> list[list[Photo]]:
    """Return each set of photos whose files hold the same bytes."""

    def middle(file: str) -> int:
        with open(file, "rb", buffering=0) as content:  # noqa: PTH123 - as in `_size`
            content.seek((sizes[file] or 0) // 2)
            return zlib.crc32(content.read(SAMPLE_BYTES))

    sets = [photos]
    for key in sizes.__getitem__, middle, lambda file: sha256(Path(file)):
        sets = [alike for candidates in sets for alike in _sharing(candidates, key)]
    return sets


def _sharing(photos: Iterable[Photo], key: Callable[[str], Hashable]) -> list[list[Photo]]:
    by_key = defaultdict(list)
    for photo in photos:
        by_key[key(photo.file)].append(photo)
    return [alike for alike in by_key.values() if len(alike) > 1]


def _count_once(dataset: Dataset, settings: DatasetSettings, copies: list[list[Photo]]) -> None:
    """Keep one of each person's copies, and let a user's list of pairs name that one."""
    shared = [alike for alike in copies if len({photo[1:3] for photo in alike}) > 1]
    if shared:
        first, *others = shared[0]
        second = next(photo for photo in others if photo[1:3] != first[1:3])
        SHARED_PHOTOS.unless_confirmed(
            settings.confirm,
            f"Photos in {settings.images} that are byte-identical under two identities or groups: "
            f"{len(shared):,}. The first is {first.path} ('{first.identity}', '{first.group}') and "
            f"{second.path} ('{second.identity}', '{second.group}'). Such a pair is a certain "
            "false match. Remove the wrong copy, or give the person one name and one group.",
        )
        dataset.notes.append(f"Photos under two identities or groups, and kept: {len(shared):,}.")
    original: dict[str, str] = {}
    for alike in copies:
        kept: dict[tuple[str, str], str] = {}
        for photo in sorted(alike, key=lambda photo: _preference(photo, settings)):
            if (path := kept.setdefault((photo.identity, photo.group), photo.path)) != photo.path:
                original[photo.path] = path
    if not original:
        return
    note = f"Photos that are byte-identical copies of another: {len(original):,} ({QUOTED})."
    dataset.notes.append(quoting(f"{note} Each photo counts once.", examples(original)))
    dataset.photos = [photo for photo in dataset.photos if photo.path not in original]
    if listed := dataset.pairs:
        a, b = (
            side.map(lambda path: original.get(path, path))
            for side in (listed.path_a, listed.path_b)
        )
        dataset.pairs = replace(listed, path_a=a, path_b=b)
        if len(
            rows := np.flatnonzero(
                a.equals(b) & ~listed.path_a.equals(listed.path_b) & ~listed.same
            )
        ):
            raise InputError(
                f"{settings.pairs}, row {listed.row[rows[0]]}: `same` says two people, but "
                f"{listed.path_a[rows[0]]} and {listed.path_b[rows[0]]} are byte-identical. "
                "Correct the row, or remove it."
            )


def _preference(photo: Photo, settings: DatasetSettings) -> tuple[bool, bool, int, str]:
    """Order copies: one for enrolment, then a probe, then the shortest name, as an original has."""
    enrols = probes = False
    if roles := settings.roles:
        value = photo.columns.get(column_key(roles.column), "").casefold()
        enrols, probes = (
            value in map(str.casefold, marks) for marks in (roles.enrolment, roles.probe)
        )
    return not enrols, not probes, len(photo.path), photo.path


def other_files(files: Mapping[str, str], confirm: Collection[str]) -> list[str]:
    """Return a note on the files, by name, whose extension is not a photo's. None may be one."""
    if photos := [name for name, file in files.items() if _starts_as_photo(file)]:
        UNLISTED_PHOTOS.unless_confirmed(
            confirm,
            f"Files that hold a photo, but whose extension is not a photo's: {len(photos):,} "
            f"({examples(photos)}). The first is {files[photos[0]]}. Rename them to have them "
            "counted, or move them away.",
        )
    start = f"Files passed over, as their extension is not a photo's: {len(files):,}"
    return [quoting(f"{start} ({QUOTED}).", examples(files))] if files else []


def _starts_as_photo(file: str) -> bool:
    if not _size(file):
        return False
    with Path(file).open("rb") as content:
        return PHOTO_START.match(content.read(12)) is not None

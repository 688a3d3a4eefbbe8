"""The `folders` format: `<identity>/<photo>` or `<group>/<identity>/<photo>`."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from evenface.datasets.labels import GroupNames, examples
from evenface.datasets.paths import ImageFolder
from evenface.datasets.records import Dataset, Photo
from evenface.errors import InputError
from evenface.notes import QUOTED, quoting

# The last two cannot be decoded, but they are photos: listing them gets them counted as failures.
PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".pgm", ".ppm"),
    *(".jpe", ".pnm", ".gif", ".avif", ".heic", ".heif", ".hif"),
    *(".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx", ".jxl", ".dng"),
)
CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}
LAYOUT = "Arrange the photos as <identity>/<photo> or as <group>/<identity>/<photo>"
DEEPEST = 8
"""Folders are followed this deep, which also ends a loop of links."""


def read(settings: Mapping[str, Any]) -> Dataset:
    """Read the data set that `settings` describes."""
    folder = ImageFolder(settings["images"])
    files, notes = list_photos(folder)
    _check_layout(folder.root, list(files))
    names = GroupNames()
    labels: dict[str, tuple[str, str]] = {}
    photos = []
    for name, file in files.items():
        parent = name.rpartition("/")[0]
        if parent not in labels:
            *group, identity = parent.split("/")
            labels[parent] = identity, names.of(group, file)
        photos.append(Photo(name, *labels[parent], file))
    return Dataset(photos, notes=notes)


def list_photos(folder: ImageFolder) -> tuple[dict[str, str], list[str]]:
    """Return the name and file of each photo below a folder, sorted, and a note on other files."""
    files: dict[str, str] = {}
    others = []
    for file in sorted(walk(folder.root)):
        name = folder.name(file)
        if not name.lower().endswith(PHOTO_SUFFIXES):
            others.append(name)
        elif files.setdefault(name, file) != file:
            raise InputError(f"Two files in {folder.root} are both spelt {name}. Rename one.")
    start = f"Files passed over, as their extension is not a photo's: {len(others):,}"
    note = quoting(f"{start} ({QUOTED}).", examples(others))
    return files, [note] if others else []


def walk(folder: str, depth: int = 0) -> Iterator[str]:
    """Yield the files below a folder, but for hidden ones and those that systems leave."""
    if depth > DEEPEST:
        raise InputError(f"{folder} lies too deep. {LAYOUT}.")
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}.") from error
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in CLUTTER:
            continue
        try:
            entry.name.encode()
        except UnicodeEncodeError as error:
            raise InputError(f"The name {entry.path!a} is not UTF-8. Rename it.") from error
        if entry.is_dir():
            yield from walk(entry.path, depth + 1)
        else:
            yield entry.path


def _check_layout(root: str, names: list[str]) -> None:
    if not names:
        raise InputError(f"There are no photos in {root}. {LAYOUT}.")
    by_depth = {name.count("/") + 1: name for name in reversed(names)}
    for depth, name in by_depth.items():
        if depth not in (2, 3):
            raise InputError(f"{root} holds {name}. {LAYOUT}, or list them with `format: table`.")
    if len(by_depth) > 1:
        raise InputError(f"{root} holds both {by_depth[2]} and {by_depth[3]}. {LAYOUT}, not both.")

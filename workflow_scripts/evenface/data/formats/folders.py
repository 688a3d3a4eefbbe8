"""The `folders` format: `<identity>/<photo>` or `<group>/<identity>/<photo>`."""

import os
from collections.abc import Collection, Iterator

from evenface.data.doubts.folders import check_folder_names, people_come_first
from evenface.data.doubts.photos import other_files
from evenface.data.labels import GroupNames
from evenface.data.paths import ImageFolder
from evenface.data.people_table import identity_finder
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError, about
from evenface.util import groups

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


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes."""
    folder = ImageFolder(settings.images)
    files, notes = list_photos(folder, settings.confirm)
    if files and settings.identity_pattern:
        with about(folder.root):
            identities = [*map(identity_finder(settings.identity_pattern), files)]
        unknown = [groups.UNKNOWN] * len(files)
        return Dataset([*map(Photo, files, identities, unknown, files.values())], notes=notes)
    _check_layout(folder.root, list(files))
    folders = {name: tuple(name.split("/")[:-1]) for name in files}
    distinct = [*dict.fromkeys(folders.values())]
    if len(distinct[0]) == 2 and people_come_first(distinct):
        folders = {name: levels[:1] for name, levels in folders.items()}
        notes.append(
            "The folders are read as <identity>/<clip or view>/<photo>, with no groups, since many "
            "first folders share a few names below them."
        )
    elif len(distinct[0]) == 2:
        check_folder_names(folder.root, {inner for _, inner in distinct}, settings.confirm)
    names = GroupNames()
    labels: dict[tuple[str, ...], tuple[str, str]] = {}
    photos = []
    for name, file in files.items():
        if (levels := folders[name]) not in labels:
            labels[levels] = levels[-1], names.of(levels[:-1], file)
        photos.append(Photo(name, *labels[levels], file))
    return Dataset(photos, notes=notes)


def list_photos(folder: ImageFolder, confirm: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Return the name and file of each photo below a folder, sorted, and a note on other files."""
    files: dict[str, str] = {}
    others = {}
    for file in sorted(walk(folder.root)):
        name = folder.relative(file)
        if not name.lower().endswith(PHOTO_SUFFIXES):
            others[name] = file
        elif files.setdefault(name, file) != file:
            raise InputError(f"Two files in {folder.root} are both spelt {name}. Rename one.")
    return files, other_files(others, confirm)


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

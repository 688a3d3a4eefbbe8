"""The `table` format: a folder of photos, and a table of path, identity and group."""

from collections.abc import Callable, Mapping
from typing import Any

from evenface.datasets.labels import GroupNames
from evenface.datasets.paths import ImageFolder
from evenface.datasets.records import Dataset, Photo
from evenface.datasets.sheets import Sheet, column_key, read_sheet
from evenface.datasets.user_pairs import PAIR_COLUMNS, read_pairs
from evenface.datasets.values import names


def read(settings: Mapping[str, Any]) -> Dataset:
    """Read the data set that `settings` describes."""
    folder = ImageFolder(settings["images"])
    sheet = read_table(settings, needs_paths=True)
    paths = paths_of(sheet, folder.name)
    dataset = distinct(sheet, photos_of(sheet, settings, paths, [*map(folder.file, paths)]))
    folder.expect(dataset.photos, sheet.file)
    if "pairs" in settings:
        dataset.pairs = read_pairs(settings, dataset.photos, folder.name)
    return dataset


def read_table(settings: Mapping[str, Any], needs_paths: bool) -> Sheet:
    """Read the table of photos. Beside a list of pairs, it can do without identities."""
    required = ["path"] * needs_paths + ["identity"] * ("pairs" not in settings)
    required += settings["group_by"]
    headers = {k: v for k, v in settings["columns"].items() if column_key(k) not in PAIR_COLUMNS}
    header = settings.get("header", ())
    return read_sheet(settings["table"], required, headers, header=header, header_key="header")


def paths_of(sheet: Sheet, name: Callable[[str], str], column: str = "path") -> list[str]:
    """Return a column of paths, each in the spelling that `name` gives it."""
    for path in sheet.filled(column):
        if "\n" in path or "\0" in path:
            problem = "the path holds a line break or a null. Check its quotes."
            raise sheet.error(sheet.row_of(column, path), problem)
    return [*map(name, sheet.cells[column])]


def identities_of(sheet: Sheet) -> list[str]:
    """Return the column of identities, in which none may be empty."""
    sheet.cells["identity"] = names(sheet, "identity")
    return sheet.filled("identity")


def photos_of(
    sheet: Sheet, settings: Mapping[str, Any], paths: list[str], files: list[str]
) -> list[Photo]:
    """Return a photo for each row of the table."""
    identities = identities_of(sheet) if "identity" in sheet.cells else [""] * len(paths)
    groups = GroupNames().of_rows(sheet, [*map(column_key, settings["group_by"])])
    further = [name for name in sheet.columns if name not in ("path", "identity", "group")]
    rows = [*zip(*(sheet.cells[name] for name in further), strict=True)] or [()] * len(paths)
    shared = {
        row: {name: " ".join(text.split()) for name, text in zip(further, row, strict=True)}
        for row in set(rows)
    }
    return [*map(Photo, paths, identities, groups, files, map(shared.__getitem__, rows))]


def distinct(sheet: Sheet, rows: list[Photo]) -> Dataset:
    """Return each photo once, and refuse one that two rows label differently."""
    photos: dict[str, Photo] = {}
    for number, photo in zip(sheet.numbers, rows, strict=True):
        first = photos.setdefault(photo.path, photo)
        if first is photo:
            continue
        for label in ("identity", "group"):
            if getattr(first, label) != getattr(photo, label):
                raise sheet.error(
                    number,
                    f"{photo.path} has the {label} '{getattr(photo, label)}' here and "
                    f"'{getattr(first, label)}' in row {sheet.numbers[rows.index(first)]}. "
                    "Remove the wrong row.",
                )
    dataset = Dataset(list(photos.values()))
    if repeats := len(rows) - len(photos):
        dataset.notes.append(f"Rows that list a photo again: {repeats:,}. Each photo counts once.")
    return dataset

"""The `table` format: a folder of photos, and a table of path, identity and group."""

from collections.abc import Callable

from evenface.data.doubts.numbers import check_number_columns
from evenface.data.labels import GroupNames
from evenface.data.paths import ImageFolder, tidy
from evenface.data.people_table import PHOTO, add_identities, add_people
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, check_spread_columns, column_key, read_sheet
from evenface.data.user_pairs import PAIR_COLUMNS, read_pairs
from evenface.data.values import in_usual_width, names


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes."""
    if not settings.images:
        return _as_typed(settings)
    folder = ImageFolder(settings.images)
    sheet = read_table(settings, needs_paths=True)
    paths = paths_of(sheet, folder.name)
    dataset = distinct(sheet, photos_of(sheet, settings, paths, [*map(folder.file, paths)]))
    folder.expect(dataset.photos, sheet.file)
    if settings.pairs:
        dataset.pairs = read_pairs(settings, dataset.photos, folder.name)
    dataset.notes += folder.notes()
    return dataset


def _as_typed(settings: DatasetSettings) -> Dataset:
    """From Python, `images` may be left out. A called model then gets the paths as they are."""
    sheet = read_table(settings, needs_paths=True)
    photos = photos_of(sheet, settings, paths_of(sheet, tidy), list(sheet.cells["path"]))
    dataset = distinct(sheet, photos)
    if settings.pairs:
        dataset.pairs = read_pairs(settings, dataset.photos, tidy)
    return dataset


def read_table(settings: DatasetSettings, needs_paths: bool) -> Sheet:
    """Read the table of photos. Beside a list of pairs, it can do without identities."""
    required = ["path"] if needs_paths or settings.identity_pattern else []
    if not (settings.pairs or settings.identity_pattern):
        required.append("identity")
    headers = {k: v for k, v in settings.columns.items() if column_key(k) not in PAIR_COLUMNS}
    sheet = read_sheet(
        settings.table,
        required if settings.people else [*required, *settings.group_by],
        headers,
        header=settings.header,
        header_key="header",
        one_of_several=bool(settings.people),
    )
    if settings.identity_pattern:
        add_identities(sheet, settings.identity_pattern, PHOTO)
    if settings.people:
        people = add_people(sheet, settings, PHOTO)
        absent = [name for name in map(column_key, settings.group_by) if name not in sheet.cells]
        check_spread_columns([sheet, people], headers, absent)
    check_number_columns(sheet, settings)
    return sheet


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
    return list(sheet.filled("identity"))


def photos_of(
    sheet: Sheet, settings: DatasetSettings, paths: list[str], files: list[str]
) -> list[Photo]:
    """Return a photo for each row of the table."""
    identities = identities_of(sheet) if "identity" in sheet.cells else [""] * len(paths)
    groups = GroupNames().of_rows(sheet, [*map(column_key, settings.group_by)])
    further = [name for name in sheet.columns if name not in ("path", "identity", "group")]
    rows = [*zip(*(sheet.cells[name] for name in further), strict=True)] or [()] * len(paths)
    shared = {
        row: {
            name: " ".join(in_usual_width(text).split())
            for name, text in zip(further, row, strict=True)
        }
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

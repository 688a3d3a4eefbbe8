"""The `ba_test` format: BA-test's photos, and its table of attributes as -1 or 1."""

from collections.abc import Sequence

from evenface.data.columns import Column
from evenface.data.formats.table import distinct, identities_of, paths_of
from evenface.data.labels import Demographics
from evenface.data.paths import ImageFolder
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, column_key, read_sheet
from evenface.data.values import flags

RACES = ("Asian", "Black", "Indian", "White")
AGES = ("young", "middle aged", "senior")
SIGNS = {"1": 1, "-1": 0}


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes."""
    folder = ImageFolder(settings.images)
    required, optional = ["filename", "male", *RACES], ["identity", *map(column_key, AGES)]
    sheet = read_sheet(settings.table, required, settings.columns, optional=optional)
    people, paths = Demographics(settings.group_by), paths_of(sheet, folder.name, "filename")
    if "identity" not in sheet.cells:  # VGGFace2 has a folder for each person
        sheet.cells["identity"] = Column.of(path.rpartition("/")[0] for path in paths)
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
    return distinct(sheet, photos)


def _one_of(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Return, for each row, the attribute that is 1, or nothing if none is."""
    chosen = [""] * len(sheet.numbers)
    for name in names:
        for index, flag in enumerate(flags(sheet, column_key(name), SIGNS)):
            if flag and chosen[index]:
                raise sheet.error(
                    sheet.numbers[index], f"both {chosen[index]} and {name} are 1. Set one to -1."
                )
            if flag:
                chosen[index] = name
    return chosen

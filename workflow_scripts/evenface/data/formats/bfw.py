"""The `bfw` format: Balanced Faces in the Wild, and its table of pairs."""

from functools import cache
from itertools import product
from pathlib import PurePosixPath

from evenface.data.formats.official_lists import from_list
from evenface.data.labels import Demographics
from evenface.data.paths import ImageFolder
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import read_sheet
from evenface.data.values import flags, fold_numbers

SUBGROUPS = list(product(("Asian", "Black", "Indian", "White"), ("female", "male")))
CODES = {f"{race.lower()}_{sex}s": index for index, (race, sex) in enumerate(SUBGROUPS)}


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes. `asian_females` becomes `Asian female`."""
    folder = ImageFolder(settings.images)
    required = ["fold", "p1", "p2", "label", "att1", "att2"]
    sheet = read_sheet(settings.pairs, required, settings.columns, optional=[])
    people = Demographics(["group"])

    @cache
    def photo(typed: str, subgroup: int) -> Photo:
        path = folder.name(typed)
        race, sex = SUBGROUPS[subgroup]
        identity = PurePosixPath(path).parent.name
        return people.photo(path, identity, folder.file(path), race=race, sex=sex)

    a, b = (map(photo, sheet.filled(f"p{n}"), flags(sheet, f"att{n}", CODES)) for n in "12")
    listed = zip(a, b, flags(sheet, "label"), fold_numbers(sheet), strict=True)
    return from_list(folder, listed, sheet.file)

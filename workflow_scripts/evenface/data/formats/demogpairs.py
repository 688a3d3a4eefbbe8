"""The `demogpairs` format: `<identity>/<photo>`, and a folder of six lists, one a group."""

from itertools import product
from pathlib import Path

from evenface.data.labels import Demographics
from evenface.data.paths import ImageFolder
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import read_words
from evenface.errors import InputError

HEADER = ["db_code", "image_path"]


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes."""
    folder = ImageFolder(settings.images)
    metadata = _either_spelling(Path(settings.metadata))
    people = Demographics(settings.group_by)
    photos: dict[str, Photo] = {}
    repeats = 0
    for race, sex in product(("Asian", "Black", "White"), ("female", "male")):
        file = metadata / f"{race}_{sex.title()}s.txt"
        if not file.is_file():
            raise InputError(f"{file} does not exist. Set `metadata` to the folder of six lists.")
        lines = [(number, words) for number, words in read_words(file) if words != HEADER]
        if not lines:
            raise InputError(f"{file} lists no photos. Unpack it again.")
        for number, (source, *rest) in lines:
            path = folder.name(" ".join(rest))
            if path.count("/") != 1:
                raise InputError(
                    f"{file}, row {number}: expected a code and a path, as in "
                    "`CWF some_name/002.jpg`. Use the list as its makers published it."
                )
            identity = path.partition("/")[0]
            photo = people.photo(
                path, identity, folder.file(path), race=race, sex=sex, db_code=source
            )
            repeats += path in photos
            if photos.setdefault(path, photo).group != photo.group:
                raise InputError(
                    f"{file}, row {number}: {path} is also listed under '{photos[path].group}'. "
                    "Remove the wrong row."
                )
    dataset = Dataset(list(photos.values()))
    folder.expect(dataset.photos, metadata)
    dataset.notes += folder.notes()
    if repeats:
        dataset.notes.append(f"Rows that list a photo again: {repeats:,}. Each photo counts once.")
    return dataset


def _either_spelling(folder: Path) -> Path:
    """Copies of the data set have `Metadata` or `MetaData`."""
    alike = (path for path in folder.parent.glob("*") if path.name.lower() == folder.name.lower())
    return folder if folder.is_dir() else min(alike, default=folder)

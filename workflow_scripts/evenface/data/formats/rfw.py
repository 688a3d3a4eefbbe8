"""The `rfw` format: the unpacked `test` folder of Racial Faces in the Wild."""

from pathlib import Path

from evenface.data.formats.lfw import read_list
from evenface.data.formats.official_lists import Listed, from_list
from evenface.data.paths import ImageFolder
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError

RACES = ("African", "Asian", "Caucasian", "Indian")


def read(settings: DatasetSettings) -> Dataset:
    """Read the four lists in turn. Fold k is the k-th block of each."""
    folder = ImageFolder(settings.images)
    lists = Path(folder.root, "txts")
    listed: list[Listed] = []
    for race in RACES:
        file = lists / race / f"{race}_pairs.txt"
        if not file.is_file():
            raise InputError(
                f"{file} does not exist. Set `images` to RFW's `test` folder, which holds `data` "
                "and `txts`."
            )
        listed += read_list(file, folder, f"data/{race}/", race)
    return from_list(folder, listed, lists)

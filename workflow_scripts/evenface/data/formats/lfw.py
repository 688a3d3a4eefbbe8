"""The `lfw` format: `<Name>/<Name>_0001.jpg`, and the official `pairs.txt`."""

from collections import Counter
from pathlib import Path

from evenface.data.formats.official_lists import Listed, from_list
from evenface.data.paths import ImageFolder
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import read_words
from evenface.errors import InputError
from evenface.util import groups

FOLDS = 10


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes."""
    folder, file = ImageFolder(settings.images), settings.pairs_file
    return from_list(folder, read_list(file, folder), file)


def read_list(
    file: Path, folder: ImageFolder, prefix: str = "", group: str = groups.UNKNOWN
) -> list[Listed]:
    """Read a list in LFW's style, in which each fold is a run of genuine pairs, then of impostors.

    A first line may give the number of folds and the length of a run.
    """

    def photo(name: str, shot: str) -> Photo:
        path = f"{prefix}{name}/{name}_{int(shot):04d}.jpg"
        return Photo(path, name, group, folder.file(path))

    lines = read_words(file)
    folds, run = FOLDS, None
    if lines and len(lines[0][1]) <= 2 and all(word.isdecimal() for word in lines[0][1]):
        _, header = lines.pop(0)
        if len(header) == 1:
            raise InputError(f"{file} is a development list, with no folds. Use LFW's pairs.txt.")
        folds, run = map(int, header)
    listed: list[Listed] = []
    fold, after_impostor = 0, True
    for number, words in lines:
        same = len(words) == 3
        fields = [*words[:2], words[0], words[2]] if same else words
        if len(fields) != 4 or not (fields[1].isdecimal() and fields[3].isdecimal()):
            raise InputError(
                f"{file}, row {number}: expected `name i j` or `name i name j`, and found "
                f"`{' '.join(words)}`. Use the list as its makers published it."
            )
        fold += same and after_impostor
        after_impostor = not same
        listed.append((photo(*fields[:2]), photo(*fields[2:]), int(same), fold))
    run = run or len(listed) // (2 * folds or 1)
    runs = Counter((fold, same) for _, _, same, fold in listed)
    if fold != folds or len(runs) != 2 * folds or set(runs.values()) != {run}:
        raise InputError(
            f"{file} should hold {folds} folds, each of as many genuine as impostor pairs, and has "
            f"{len(listed):,} pairs in {fold}. It is cut off or reordered: get it again, or give "
            "your own list with `format: table` and `pairs`."
        )
    return listed

"""The `calfw` format: one folder of `<Name>_0001.jpg`, and CALFW's or CPLFW's list."""

from evenface.data.formats.official_lists import Listed, from_list
from evenface.data.paths import ImageFolder
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import read_words
from evenface.errors import InputError
from evenface.util import groups

FOLDS = 10
REMEDY = "Use the list as its makers published it."


def read(settings: DatasetSettings) -> Dataset:
    """Read two lines a pair. Impostor pairs are marked 0, and fill the folds in order.

    CALFW marks a genuine pair with its fold. CPLFW marks them all 1, and they too go in order.
    """
    folder, file = ImageFolder(settings.images), settings.pairs_file
    photos: list[Photo] = []
    marks: list[int] = []
    for number, words in read_words(file):
        if len(words) != 2 or not words[1].isdecimal():
            raise InputError(
                f"{file}, row {number}: expected a file and a number, and found "
                f"`{' '.join(words)}`. {REMEDY}"
            )
        if len(marks) % 2 and int(words[1]) != marks[-1]:
            raise InputError(f"{file}, row {number}: a pair's two numbers differ. {REMEDY}")
        path = folder.name(words[0])
        photos.append(Photo(path, path.rpartition("_")[0], groups.UNKNOWN, folder.file(path)))
        marks.append(int(words[1]))
    named = sorted(set(marks) - {0})
    folds = len(named) if len(named) > 1 else FOLDS
    impostors = marks.count(0) // 2
    if not named or 4 * impostors != len(marks) or impostors % folds:
        raise InputError(
            f"{file} should hold as many genuine as impostor pairs, in {folds} equal folds. Of its "
            f"{len(marks):,} lines, {marks.count(0):,} are impostors'. {REMEDY}"
        )
    in_order = [index * folds // impostors + 1 for index in range(impostors)]
    turns = iter(in_order), iter(in_order)
    listed: list[Listed] = []
    for a, b, mark in zip(photos[::2], photos[1::2], marks[::2], strict=True):
        same = int(mark > 0)
        fold = named.index(mark) + 1 if same and len(named) > 1 else next(turns[same])
        listed.append((a, b, same, fold))
    return from_list(folder, listed, file)

"""The `cfp` format: the unpacked `cfp-dataset` folder of Celebrities in Frontal-Profile."""

import re
from pathlib import Path

from evenface.data.formats.official_lists import Listed, from_list
from evenface.data.paths import ImageFolder, tidy
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import read_words
from evenface.errors import InputError
from evenface.util import groups

FOLDS = 10
PHOTO_LISTS = {"frontal": "Pair_list_F.txt", "profile": "Pair_list_P.txt"}
SPLITS = {"frontal_frontal": ("FF", "frontal"), "frontal_profile": ("FP", "profile")}
"""Each official protocol's folder, and the view of a pair's second photo. The first is frontal."""

REMEDY = "Use the lists as CFP's makers published them."

Numbered = dict[str, Photo]
"""The photos of one view, by the numbers that the lists of pairs use."""


def read(settings: DatasetSettings) -> Dataset:
    """Read an official protocol's ten folds or, for `all_photos`, the photos alone."""
    lists = Path(ImageFolder(settings.images).root, "Protocol")
    images = lists.parent / "Data" / "Images"
    if not (lists.is_dir() and images.is_dir()):
        raise InputError(
            f"{lists.parent} lacks Protocol or Data/Images. Set `images` to the folder "
            "`cfp-dataset`, which holds both."
        )
    folder = ImageFolder(images)
    photos = {view: _photos(lists / name, view, folder) for view, name in PHOTO_LISTS.items()}
    if settings.protocol not in SPLITS:
        dataset = Dataset(
            sorted(photo for of_view in photos.values() for photo in of_view.values())
        )
        folder.expect(dataset.photos, lists)
        return dataset
    split, view = SPLITS[settings.protocol]
    listed: list[Listed] = []
    lengths = {}
    for fold in range(1, FOLDS + 1):
        for same, name in (1, "same.txt"), (0, "diff.txt"):
            file = lists / "Split" / split / f"{fold:02d}" / name
            pairs = _pairs(file, photos["frontal"], photos[view])
            listed += [(a, b, same, fold) for a, b in pairs]
            lengths[file] = len(pairs)
    shortest, most = min(lengths, key=lengths.__getitem__), max(lengths.values())
    if lengths[shortest] < max(most, 1):
        raise InputError(
            f"{shortest} is cut off: it has {lengths[shortest]:,} pairs, and the longest list has "
            f"{most:,}. {REMEDY}"
        )
    return from_list(folder, listed, lists)


def _photos(file: Path, view: str, folder: ImageFolder) -> Numbered:
    photos: Numbered = {}
    for row, words in read_words(file):
        match = re.fullmatch(
            rf"(\d+) \.\./Data/Images/(([^/]+)/{view}/.+)", " ".join(map(tidy, words))
        )
        if not match or match[1] in photos:
            raise InputError(
                f"{file}, row {row}: expected a new number and a path, as in "
                f"`1 ../Data/Images/001/{view}/01.jpg`, and found `{' '.join(words)}`. {REMEDY}"
            )
        number, path, identity = match.groups()
        photos[number] = Photo(path, identity, groups.UNKNOWN, folder.file(path), {"view": view})
    if not photos:
        raise InputError(f"{file} lists no photos. {REMEDY}")
    return photos


def _pairs(file: Path, first: Numbered, second: Numbered) -> list[tuple[Photo, Photo]]:
    pairs = []
    for row, words in read_words(file):
        a, _, b = "".join(words).partition(",")
        if a not in first or b not in second:
            raise InputError(
                f"{file}, row {row}: expected the numbers of two listed photos, as in `4,7`, and "
                f"found `{' '.join(words)}`. {REMEDY}"
            )
        pairs.append((first[a], second[b]))
    return pairs

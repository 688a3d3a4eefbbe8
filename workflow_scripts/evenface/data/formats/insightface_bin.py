"""The `insightface_bin` format: a pickle of encoded crops, two a pair, and the pairs' labels."""

from pathlib import Path

from evenface.data.formats.plain_pickle import Array, load_plain
from evenface.data.records import Dataset, Pair, Pairs, Photo
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.util import groups

FOLDS = 10


def read(settings: DatasetSettings) -> Dataset:
    """Read the pairs. The folds are ten runs in order, of which the first take any remainder."""
    images, labels = _unpack(settings.pairs_file)
    photos = {image: Photo(name, "", groups.UNKNOWN) for image, name in _names(images).items()}
    size, longer = divmod(len(labels), FOLDS)
    folds = [fold + 1 for fold in range(FOLDS) for _ in range(size + (fold < longer))]
    sides = [photos[image] for image in images]
    pairs = Pairs.of(map(Pair.of, sides[::2], sides[1::2], labels, folds))
    return Dataset(list(photos.values()), pairs)


def make_photos(settings: DatasetSettings, folder: Path) -> None:
    """Write each distinct image into `folder`, byte for byte, under the path that `read` gives."""
    images, _ = _unpack(settings.pairs_file)
    folder.mkdir(parents=True, exist_ok=True)
    for image, name in _names(images).items():
        (folder / name).write_bytes(image)


def _names(images: list[bytes]) -> dict[bytes, str]:
    """Name each distinct image by the first place that it has in the file."""
    names: dict[bytes, str] = {}
    for index, image in enumerate(images):
        names.setdefault(image, f"{index:05d}.{'png' if image[1:4] == b'PNG' else 'jpg'}")
    return names


def _unpack(file: Path) -> tuple[list[bytes], list[int]]:
    match load_plain(file):
        case [[*images], [*labels]]:
            pass
        case [[*images], Array() as array]:
            labels = array.numbers()
        case _:
            raise _not_a_bin(file, "it is not a list of images and a list of labels")
    if not labels or len(images) != 2 * len(labels):
        raise _not_a_bin(file, f"it has {len(images):,} images for {len(labels):,} pairs")
    if any(label not in (0, 1) for label in labels):
        raise _not_a_bin(file, "its labels are not all true or false")
    return [_encoded(file, image) for image in images], [int(label) for label in labels]


def _encoded(file: Path, image: object) -> bytes:
    match image:
        case bytes() | bytearray():
            return bytes(image)
        case Array(shape=[size] | [size, 1] | [1, size], content=content) if size == len(content):
            return content
    raise _not_a_bin(file, "its images are not the bytes of JPEG or PNG files")


def _not_a_bin(file: Path, cause: str) -> InputError:
    return InputError(
        f"{file} is not one of insightface's verification sets: {cause}. Set `pairs` to a file "
        "such as agedb_30.bin."
    )

"""The demo's portraits with facial hair painted on, so that their labels are known.

They make a training set in FH37K's layout, and a study of other people.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import evenface.faces.detectors.mtcnn  # noqa: F401 - so that a run imports torch ahead of the job
from evenface.data.folds import seed_for
from evenface.data.formats import demo_beards
from evenface.data.formats.demo import CAMERAS, portraits
from evenface.data.records import Photo
from evenface.data.settings import DatasetSettings
from evenface.faces.align import similarity, template_points
from evenface.faces.compute import in_batches
from evenface.faces.decode import decode
from evenface.faces.demo_photos import portrait, through_camera
from evenface.faces.detect import Face, load_finder
from evenface.faces.records import DETECTORS
from evenface.facial_hair import logic
from evenface.facial_hair.attributes import ATTRIBUTES, BEARD_AREAS, GROUPS, HEADERS
from evenface.facial_hair.framing import FRAMINGS
from evenface.facial_hair.labels import SPLITS
from evenface.facial_hair.settings import training_files

PAINTINGS = {"train": 18, "val": 12, "test": 12}
"""How often each portrait of a split is painted."""

JITTER = 1.0
"""A training crop's landmarks are this many pixels off, as a detector's would be."""


LENGTHS = {
    "five_o_clock_shadow": (0.55, 0),
    "short": (0.9, 0),
    "medium": (0.95, 5),
    "long": (0.95, 11),
}
"""The paint's opacity, and how far it reaches beyond the jaw, in the ArcFace template's pixels."""


def write_training_set(folder: Path, threads: int = 1) -> None:
    """Write the photos and the two label files that `training_files` names."""
    splits = {
        path: split
        for split, people in demo_beards.TRAINING.items()
        for person in people
        for path in portraits(person)
    }
    faces = _faces(list(splits), threads)
    rows = []
    for path, split in splits.items():
        (folder / split).mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(seed_for(0, "painting", path))
        for turn in range(PAINTINGS[split]):
            name = f"{path.removesuffix('.pgm').replace('/', '-')}-{turn}.jpg"
            style = random_style(rng)
            labels = {header: int(attribute in style) for attribute, header in HEADERS.items()}
            rows.append({"image_id": name, "partition": SPLITS.index(split), **labels})
            if path in faces:  # otherwise it is listed but absent, and counted as that
                image, landmarks = faces[path]
                shot = through_camera(
                    CAMERAS[turn % len(CAMERAS)], paint(image, landmarks, style, rng), rng
                )
                jittered = landmarks + rng.normal(0, JITTER, 2) + rng.normal(0, JITTER, (5, 2))
                FRAMINGS["arcface"].crop(shot, jittered).save(folder / split / name, quality=95)
    table, files = pd.DataFrame(rows), training_files(folder)
    table.drop(columns="partition").to_csv(files["annotations"], index=False)
    table[["image_id", "partition"]].to_csv(files["partition"], index=False)


def make_photos(settings: DatasetSettings, folder: Path) -> None:
    """Write the photos of the `demo_beards` format."""
    write_photos(demo_beards.read(settings).photos, folder)


def write_photos(photos: Iterable[Photo], folder: Path) -> pd.DataFrame:
    """Paint the studied photos under `folder`, and return each `path` and its true `beard_area`.

    A portrait that cannot be painted is copied as it is, and has no area.
    """
    cameras = {photo.path: photo.group for photo in photos}
    faces = _faces(list(cameras), threads=1)
    areas = dict.fromkeys(cameras, "")
    for path, camera in cameras.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if path not in faces:
            (folder / path).write_bytes(portrait(path))
            continue
        rng = np.random.default_rng(seed_for(0, "painting", path))
        style = random_style(rng)
        through_camera(camera, paint(*faces[path], style, rng), rng).save(folder / path, "PPM")
        [areas[path]] = [code for code, name in BEARD_AREAS.items() if name in style]
    return pd.DataFrame(areas.items(), columns=["path", "beard_area"])


def _faces(paths: Sequence[str], threads: int) -> dict[str, tuple[Image.Image, np.ndarray]]:
    """Return the grey image and the landmarks of each portrait that shows a face."""
    find = load_finder(DETECTORS["mtcnn"], None, "cpu")

    def work(batch: Sequence[str]) -> list[Face]:
        return find([partial(decode, portrait(path)) for path in batch])

    return {
        path: (decode(portrait(path)).convert("L"), face.landmarks)
        for batch, faces in in_batches(work, paths, 16, threads, "Painting")
        for path, face in zip(batch, faces, strict=True)
        if face.status == "ok"
    }


@cache
def _styles(area: str) -> list[frozenset[str]]:
    """Return the valid label sets with this area that show everything but the scalp."""
    sets = [frozenset(np.array(ATTRIBUTES)[row].tolist()) for row in logic.valid_sets()]
    hidden = {name for name in ATTRIBUTES if name.endswith("not_visible")} | set(GROUPS["bald"])
    return [style for style in sets if area in style and style & hidden == {"bald_not_visible"}]


def random_style(rng: np.random.Generator) -> frozenset[str]:
    """Return a valid set of attributes. The three beard areas are equally likely."""
    styles = _styles(str(rng.choice(list(BEARD_AREAS.values()))))
    return styles[rng.integers(len(styles))]


def paint(
    portrait: Image.Image, landmarks: np.ndarray, style: Collection[str], rng: np.random.Generator
) -> Image.Image:
    """Return a grey portrait with the facial hair that `style` names."""
    rows, columns = np.indices(portrait.size[::-1])
    matrix = similarity(landmarks, template_points("arcface", 112))
    x, y = np.tensordot(matrix, [columns, rows, np.ones_like(rows)], axes=1)
    side = abs(x - 56)

    def oval(centre: float, half_width: float, half_height: float) -> np.ndarray:
        return np.hypot(side / half_width, (y - centre) / half_height) < 1

    opacity, reach = next((LENGTHS[name] for name in LENGTHS if name in style), (0.9, 0))
    face = oval(66, 40 + reach / 2, 50 + reach)
    shapes = {
        "chin_area": face & (side < 19) & (y > 98),
        "side_to_side": face & (y > 98 - side**2 / 70),
        "mustache_isolated": oval(83, 15, 3.5),
        "mustache_connected": oval(94, 22, 15) & ~oval(94, 14, 7),
        "sideburns_present": face & (side > 31) & (y > 50) & (y < 68),
        "sideburns_connected": face & (side > 31) & (y > 50),
    }
    hair = np.zeros(rows.shape, bool)
    for name in shapes.keys() & style:
        hair |= shapes[name]
    cover = np.clip(opacity * hair * rng.normal(1, 0.15, hair.shape), 0, 1)
    shade = rng.uniform(10, 40) + rng.normal(0, 10, hair.shape)
    pixels = (1 - cover) * np.asarray(portrait) + cover * shade
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))

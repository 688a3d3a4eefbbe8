"""The demo's painted photos: a training set in FH37K's layout, and other people for the study."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from evenface.datasets.demo import CAMERAS
from evenface.datasets.records import Photo
from evenface.faces.compute import in_batches
from evenface.faces.decode import decode
from evenface.faces.demo_photos import _through, portrait
from evenface.faces.detect import Face, load_finder
from evenface.faces.records import DETECTORS
from evenface.facial_hair import demo
from evenface.facial_hair.attributes import BEARD_AREAS, HEADERS
from evenface.facial_hair.framing import FRAMINGS
from evenface.facial_hair.labels import SPLITS
from evenface.facial_hair.painting import paint, random_style
from evenface.protocol.folds import seed_for

PAINTINGS = {"train": 18, "val": 12, "test": 12}
"""How often each portrait of a split is painted."""

JITTER = 1.0
"""A training crop's landmarks are this many pixels off, as a detector's would be."""


def write_training_set(folder: Path, threads: int = 1) -> None:
    """Write the photos and the two label files that `demo.training_files` names."""
    splits = {
        path: split
        for split, people in demo.TRAINING.items()
        for person in people
        for path in demo.portraits(person)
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
                shot = _through(
                    CAMERAS[turn % len(CAMERAS)], paint(image, landmarks, style, rng), rng
                )
                found = landmarks + rng.normal(0, JITTER, 2) + rng.normal(0, JITTER, (5, 2))
                FRAMINGS["arcface"].crop(shot, found).save(folder / split / name, quality=95)
    table, files = pd.DataFrame(rows), demo.training_files(folder)
    table.drop(columns="partition").to_csv(files["annotations"], index=False)
    table[["image_id", "partition"]].to_csv(files["partition"], index=False)


def make_photos(settings: Mapping[str, Any], folder: Path) -> None:
    """Write the photos of the `demo_beards` format."""
    write_photos(demo.read(settings).photos, folder)


def write_photos(photos: Iterable[Photo], folder: Path, threads: int = 1) -> pd.DataFrame:
    """Paint the studied photos under `folder`, and return each `path` and its true `beard_area`.

    A portrait that cannot be painted is copied as it is, and has no area.
    """
    cameras = {photo.path: photo.group for photo in photos}
    faces = _faces(list(cameras), threads)
    areas = dict.fromkeys(cameras, "")
    for path, camera in cameras.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if path not in faces:
            (folder / path).write_bytes(portrait(path))
            continue
        rng = np.random.default_rng(seed_for(0, "painting", path))
        style = random_style(rng)
        _through(camera, paint(*faces[path], style, rng), rng).save(folder / path, "PPM")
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

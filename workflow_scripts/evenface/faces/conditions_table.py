"""The conditions for a table of landmarks, measuring only the faces not seen before."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from PIL import Image

from evenface.faces.columns import BOX, CONDITIONS, LANDMARKS
from evenface.faces.compute import in_batches
from evenface.faces.conditions import measure_conditions
from evenface.faces.decode import read_photo
from evenface.faces.detect import BATCH, Face
from evenface.faces.store import Rows, Store, face_keys

log = logging.getLogger(__name__)
KEYED_ON = [*LANDMARKS, *BOX]


class Measured(dict[str, dict[str, float]]):
    """Conditions by a photo's digest, taken while the detector had the photo decoded."""

    def add(self, digest: str, image: Image.Image, face: Face) -> None:
        """Measure one face. Pass this to `landmark_table`."""
        self[digest] = _measure(image, face)


def conditions_table(
    photos: pd.DataFrame,
    store: Store,
    threads: int,
    measured: Mapping[str, Mapping[str, float]] | None = None,
) -> pd.DataFrame:
    """Return `path` and `CONDITIONS` for each row of `landmark_table`. With no face they are NaN.

    A photo is decoded only if its face is neither in the store nor among those `measured`.
    """
    faces = photos[photos["status"] == "ok"]
    files, digests = faces["file"].tolist(), faces["sha256"].tolist()
    points = faces[KEYED_ON].to_numpy(float).reshape(-1, 7, 2)
    turns, keys = faces["turned_degrees"].tolist(), face_keys(faces, KEYED_ON)
    positions = {key: position for position, key in enumerate(keys)}
    held = store.keep_only(positions)
    new = [key for key in positions if key not in held]
    log.info("Measuring conditions of %d faces; %d are known already.", len(new), len(held))

    def of_face(row: int) -> Mapping[str, float]:
        if measured and digests[row] in measured:
            return measured[digests[row]]
        face = Face("ok", landmarks=points[row, :5], box=points[row, 5:], turned_degrees=turns[row])
        return _measure(read_photo(files[row], digests[row]), face)

    def work(batch: Sequence[str]) -> Rows:
        measurements = [of_face(positions[key]) for key in batch]
        return {name: np.array([face[name] for face in measurements]) for name in CONDITIONS}

    if new:
        store.add(in_batches(work, new, BATCH, threads, "Measuring"))
    chunks = [pd.DataFrame(rows, index=chunk_keys) for chunk_keys, rows in store.chunks()]
    known = pd.concat(chunks) if chunks else pd.DataFrame(columns=CONDITIONS, dtype=float)
    return photos[["path"]].join(known.loc[keys, list(CONDITIONS)].set_axis(faces.index))


def _measure(image: Image.Image, face: Face) -> dict[str, float]:
    ready_crop = bool(np.isnan(face.box).any())
    return measure_conditions(image, face.landmarks, face.turned_degrees, ready_crop)

"""The vectors for a table of landmarks, embedding only the faces not seen before."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evenface.errors import InputError
from evenface.faces.align import crop_for
from evenface.faces.columns import BOX, LANDMARKS
from evenface.faces.compute import in_batches
from evenface.faces.decode import read_photo
from evenface.faces.store import Rows, Store, face_keys

if TYPE_CHECKING:
    from evenface.faces.embed import Embedder

log = logging.getLogger(__name__)


def vectors_of(
    faces: pd.DataFrame, store: Store, load_embedder: Callable[[], "Embedder"], threads: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, a block at a time, positions in `faces` and the vectors that belong there."""
    files, digests = faces["file"].tolist(), faces["sha256"].tolist()
    points = faces[[*LANDMARKS, *BOX]].to_numpy(float).reshape(-1, 7, 2)
    turns = list(faces.get("turned_degrees", [0] * len(faces)))
    positions = defaultdict(list)
    for position, key in enumerate(face_keys(faces, [*LANDMARKS, *BOX])):
        positions[key].append(position)
    held = store.keep_only(positions)
    new = [key for key in positions if key not in held]
    log.info("Embedding %d faces; %d are known from earlier runs.", len(new), len(held))
    if new:
        embedder = load_embedder()
        model = embedder.model

        def crop(row: int) -> np.ndarray:
            photo = read_photo(files[row], digests[row])
            return crop_for(model, photo, points[row, :5], points[row, 5:], turns[row])

        def work(keys: Sequence[str]) -> Rows:
            batch = [positions[key][0] for key in keys]
            vectors = embedder([crop(row) for row in batch])
            valid = np.isfinite(vectors).all(axis=1) & vectors.any(axis=1)
            if not valid.all():
                raise InputError(
                    f"The model {model.name} gave a zero or non-finite vector for "
                    f"{files[batch[valid.argmin()]]}. Check its weights, `mean` and `std`."
                )
            return {"vector": vectors}

        store.add(in_batches(work, new, embedder.batch_size, threads, "Embedding"))
    for keys, rows in store.chunks():
        copies = [len(positions[key]) for key in keys]
        yield (
            np.array([position for key in keys for position in positions[key]]),
            rows["vector"].repeat(copies, axis=0),
        )

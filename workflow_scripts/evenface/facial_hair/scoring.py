"""The beard area of each face in a data set."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenface.faces.columns import LANDMARKS
from evenface.faces.compute import in_batches
from evenface.faces.decode import read_photo
from evenface.facial_hair.areas import MIN_CONFIDENCE, PROBABILITIES, at_confidence
from evenface.facial_hair.attributes import BEARD_AREAS
from evenface.facial_hair.confidence import area_probabilities
from evenface.facial_hair.network import Classifier
from evenface.facial_hair.photos import resized

log = logging.getLogger(__name__)


def score(
    classifier: Classifier,
    faces: pd.DataFrame,
    min_confidence: float = MIN_CONFIDENCE,
    threads: int = 1,
) -> pd.DataFrame:
    """Return `beard_areas.csv`, a row for each row of a table of landmarks.

    `faces` has `path`, `file`, `sha256`, `status` and the landmarks. `confidence` is the highest
    of the three areas' probabilities, and NaN for a photo with no face.
    """
    record = classifier.record
    usable = (faces["status"] == "ok").to_numpy()
    points = faces[LANDMARKS].to_numpy(float).reshape(-1, 5, 2)
    files, digests = faces["file"].tolist(), faces["sha256"].tolist()
    if ready := np.isnan(points[usable]).any(axis=(1, 2)).sum():
        log.warning(
            "%d ready crops have no landmarks, and are classified as they are. Unless they are "
            "framed like the training photos, set the data set's `crop_template` or `detector`.",
            ready,
        )

    def work(rows: Sequence[int]) -> np.ndarray:
        crops = (
            record.framing.crop(read_photo(files[row], digests[row]), points[row]) for row in rows
        )
        pixels = np.stack([resized(crop, record.size, record.crop) for crop in crops])
        return area_probabilities(classifier.logits(pixels), record.temperature)

    probabilities = np.full((len(faces), len(BEARD_AREAS)), np.nan)
    rows = np.flatnonzero(usable).tolist()
    for batch, batch_probabilities in in_batches(
        work, rows, classifier.batch_size, threads, "Beard areas"
    ):
        probabilities[batch] = batch_probabilities
    # Rounding comes before the cut, so that the file gives the same areas when it is cut again.
    probabilities = probabilities.round(6)
    table = pd.DataFrame(
        {
            "path": faces["path"].to_numpy(),
            "beard_area": "",
            "confidence": probabilities.max(axis=1),
            **dict(zip(PROBABILITIES, probabilities.T, strict=True)),
        }
    )
    return at_confidence(table, min_confidence)

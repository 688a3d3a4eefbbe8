"""From a data set to the vectors that a user's `embed` gives its photos."""

from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

import numpy as np

from evenface.callers.answers import PhotoFile, opened
from evenface.callers.calling import answers_to
from evenface.callers.settings import CalledModel, Caller
from evenface.data.doubts.vectors import check_repeats, check_values
from evenface.data.records import Dataset
from evenface.errors import InputError


class CalledVectors(NamedTuple):
    """Each photo's status, and a path and a float32 row for each whose status is `ok`."""

    statuses: list[str]
    paths: list[str]
    vectors: np.ndarray
    photos: list[PhotoFile]


def called_vectors(
    dataset: Dataset,
    confirm: Collection[str],
    model: CalledModel,
    caller: Caller,
) -> CalledVectors:
    """Ask for the vectors that the store lacks."""
    model.check_photo_count(len(dataset.photos))
    files = [photo.file for photo in dataset.photos]
    photos, answers = opened(model, files, caller.store, caller.keeps_unlisted)
    vectors = answers_to([(photo,) for photo in photos], model, answers, caller.function)
    has_face = [vector is not None for vector in vectors]
    if not any(has_face):
        raise InputError(
            f"The `embed` of the model '{model.name}' returned None for every photo. If that is a "
            "fault of the function, mend it and change `version`, or its answers are used again."
        )
    array = np.stack([*compress(vectors, has_face)])
    source, embedded = f"The answers of '{model.name}'", [*compress(dataset.photos, has_face)]
    check_values(source, array, confirm)
    check_repeats(source, array, embedded, bool(dataset.pairs), confirm)
    paths = [photo.path for photo in embedded]
    return CalledVectors(["ok" if face else "no_face" for face in has_face], paths, array, photos)

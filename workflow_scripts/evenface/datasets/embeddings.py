"""The `embeddings` format: a table of identity and group, and a vector for each of its rows."""

from collections.abc import Mapping
from typing import Any

from evenface.datasets.doubts import check_vectors
from evenface.datasets.paths import tidy
from evenface.datasets.records import Dataset
from evenface.datasets.table import distinct, paths_of, photos_of, read_table
from evenface.datasets.user_pairs import read_pairs
from evenface.datasets.vectors import SAVE, check_array, open_vectors

__all__ = ["SAVE", "check_array", "read"]


def read(settings: Mapping[str, Any]) -> Dataset:
    """Read the data set that `settings` describes. Photo i is row i of the array."""
    sheet = read_table(settings, needs_paths="pairs" in settings)
    count = len(sheet.numbers)
    if "path" in sheet.cells:
        paths = paths_of(sheet, tidy)
    else:
        paths = [f"row_{index}" for index in range(count)]
    rows = photos_of(sheet, settings, paths, [""] * count)
    dataset = distinct(sheet, rows)
    if len(dataset.photos) < count:
        again = next(i for i, photo in enumerate([*dataset.photos, None]) if photo is not rows[i])
        raise sheet.error(
            sheet.numbers[again],
            f"{paths[again]} is also in row {sheet.numbers[paths.index(paths[again])]}, and each "
            "row has its own vector. Give each row its own path, or remove the row and its vector.",
        )
    vectors = open_vectors(settings["embeddings"], paths)
    if "pairs" in settings:
        dataset.pairs = read_pairs(settings, dataset.photos, tidy)
    dataset.notes += check_vectors(dataset, vectors)
    return dataset

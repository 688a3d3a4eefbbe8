"""The `embeddings` format: a table of identity and group, and a vector for each of its rows."""

from evenface.data.doubts.labels import check_labels
from evenface.data.doubts.vectors import check_vectors
from evenface.data.formats.table import distinct, paths_of, photos_of, read_table
from evenface.data.paths import tidy
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.user_pairs import read_pairs
from evenface.data.vectors import open_vectors


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes."""
    sheet = read_table(settings, needs_paths=bool(settings.pairs))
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
    vectors = open_vectors(settings.embeddings, paths)
    if settings.pairs:
        dataset.pairs = read_pairs(settings, dataset.photos, tidy)
    check_labels(dataset, settings, grouped=True)  # first, since wrong labels make vectors look odd
    check_vectors(dataset, vectors, settings.confirm)
    dataset.notes += vectors.notes
    return dataset

"""A user's own embeddings, from a file or from memory, in the order of their table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evenface.data.stored_vectors import (
    IN_MEMORY,
    SAVE,
    StoredVectors,
    numbered_columns,
    vectors_in,
    vectors_in_columns,
)
from evenface.data.vector_files import read_vector_file
from evenface.data.vector_names import rows_by_name
from evenface.errors import InputError

Source = str | Path | np.ndarray | StoredVectors


@dataclass(frozen=True)
class TableVectors:
    """A vector for each row of a table, unconverted, and how they were found."""

    array: np.ndarray
    stored: StoredVectors
    by_name: bool
    notes: list[str]


def open_vectors(file: Source, paths: Sequence[str]) -> TableVectors:
    """Find a vector for each of `paths`. A .npy file is mapped, and not read.

    Where the file itself names those photos, that decides the order.
    """
    if isinstance(file, str | Path):
        file = read_vector_file(Path(file))
    stored = file if isinstance(file, StoredVectors) else StoredVectors(IN_MEMORY, file)
    array, notes = _matrix(stored), []
    if _counts_the_rows(array):
        array = array[:, 1:]
        notes.append("The vectors' first column numbers the rows. It is not taken as a dimension.")
    rows = rows_by_name(stored, paths)
    if rows is None:
        if len(array) != len(paths):
            transposed = len(paths) in (array.shape[1], _matrix(stored).shape[1])
            raise InputError(
                f"{stored.source} has {len(array):,} rows and its table has {len(paths):,}. "
                + ("Transpose the array." if transposed else "Give each row of the table a vector.")
            )
        return TableVectors(array, replace(stored, array=array), False, notes)
    if moved := sum(row != usual for row, usual in zip(rows, sorted(rows), strict=True)):
        notes.append(
            f"Vectors in another order than the table's rows: {moved:,}. They are joined by name."
        )
    if unused := len(array) - len(rows):
        notes.append(f"Vectors of photos that the table does not list: {unused:,}. None is used.")
    return TableVectors(array[rows], replace(stored, array=array), True, notes)


def _matrix(stored: StoredVectors) -> np.ndarray:
    array, name = stored.array, stored.source
    if array.ndim > 2 and array.shape[1:].count(1) == array.ndim - 2:  # as networks leave them
        array = array.reshape(len(array), math.prod(array.shape[1:]))
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} holds objects or text, not real numbers. {SAVE}")
    if array.ndim != 2 or array.shape[1] < 2 or not len(array):
        raise InputError(f"{name} has the shape {array.shape}, not (photos, dimensions). {SAVE}")
    return array


def _counts_the_rows(array: np.ndarray) -> bool:
    if min(array.shape) < 3 or array[0, 0] not in (0, 1):
        return False
    return np.array_equal(array[:, 0], np.arange(len(array)) + int(array[0, 0]))


def load_vectors(file: Source, paths: Sequence[str]) -> np.ndarray:
    """Return a float32 row for each of `paths`, at the length that it was saved with."""
    opened = open_vectors(file, paths)
    with np.errstate(over="ignore"):
        vectors = np.array(opened.array, dtype=np.float32, order="C")
        squares = np.einsum("ij,ij->i", vectors, vectors)
    faults = {"hold NaN or infinity": ~np.isfinite(squares), "are zero": squares == 0}
    for fault, affected in faults.items():
        if affected.any():
            row = int(affected.argmax())
            raise InputError(
                f"{opened.stored.source}: {affected.sum():,} of its rows {fault}. The first is row "
                f"{row}, counting from 0 ({paths[row]}). Remove those rows from the array and the "
                "table."
            )
    return vectors


def vectors_in_memory(embeddings: Any, table: Any) -> StoredVectors:
    """Take an array, a list, a mapping, or a data frame or series, whose index names its rows."""
    if not hasattr(embeddings, "iloc"):
        plain = isinstance(embeddings, list | dict)
        return vectors_in(embeddings if plain else np.asarray(embeddings), IN_MEMORY)
    source = "The data frame `embeddings`"
    embeddings = _in_the_order_of(table, embeddings, source)
    if embeddings.ndim == 1:
        stored = vectors_in(embeddings.to_numpy(), source)
    else:
        columns = {str(name): column.to_numpy() for name, column in embeddings.items()}
        if all(column.dtype.kind in "fiu" for column in columns.values()) and (
            len(numbered_columns([*columns])) <= len(columns) / 2
        ):
            stored = StoredVectors(source, embeddings.to_numpy())
        else:
            stored = vectors_in_columns(columns, source)
    if hasattr(table, "iloc") and embeddings.index.equals(table.index):
        return stored
    index = {
        str(name or f"level_{level}"): [*map(str, embeddings.index.get_level_values(level))]
        for level, name in enumerate(embeddings.index.names)
    }
    return replace(stored, labels=index | dict(stored.labels))


def _in_the_order_of(table: Any, embeddings: Any, source: str) -> Any:
    """Align two data frames that have the same index in different orders, as pandas would."""
    if not hasattr(table, "iloc") or table.index.equals(embeddings.index):
        return embeddings
    ours, theirs = embeddings.index, table.index
    if not (ours.is_unique and theirs.is_unique and set(ours) == set(theirs)):
        return embeddings
    if [*range(len(ours))] in (ours.tolist(), theirs.tolist()) and "path" not in embeddings:
        raise InputError(
            f"{source} has the table's index in another order, and one of the two only counts the "
            "rows. Give `embeddings.loc[table.index]` if the index says whose each vector is, or "
            "`embeddings.to_numpy()` if the rows are in the same order."
        )
    return embeddings.loc[theirs]

"""A user's own embeddings, from a file or from an array."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evenface.datasets.paths import tidy
from evenface.datasets.vector_files import SAVE, read_vector_file
from evenface.errors import InputError

Source = str | Path | np.ndarray


def open_vectors(file: Source, paths: Sequence[str]) -> np.ndarray:
    """Return a vector for each of `paths`, unconverted. A .npy file is mapped, and not read.

    Where the file itself lists those paths, they decide the order.
    """
    array, labels = (file, []) if isinstance(file, np.ndarray) else read_vector_file(Path(file))
    array, wanted = _checked(array, _name(file), len(paths)), set(paths)
    for column in labels:
        row = {tidy(label): index for index, label in enumerate(column)}
        if row.keys() == wanted:
            return array[[row[path] for path in paths]]
        if row.keys() & wanted and len(row) > len(paths) / 2:
            raise InputError(
                f"{file} names its photos, but not {min(wanted - row.keys())}. Give each row of "
                "the table one vector, under the same path."
            )
    return array


def check_array(file: Source, rows: int) -> None:
    """Check that a file holds `rows` vectors of real numbers."""
    open_vectors(file, [""] * rows)


def _checked(array: np.ndarray, name: str, rows: int) -> np.ndarray:
    if array.ndim > 2 and array.shape[1:].count(1) == array.ndim - 2:  # as networks leave them
        array = array.reshape(len(array), math.prod(array.shape[1:]))
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} holds objects or text, not real numbers. {SAVE}")
    if array.ndim != 2 or array.shape[1] < 2:
        raise InputError(f"{name} has the shape {array.shape}, not (photos, dimensions). {SAVE}")
    if len(array) != rows:
        transposed = array.shape[1] == rows
        raise InputError(
            f"{name} has {len(array):,} rows and its table has {rows:,}. "
            + ("Transpose the array." if transposed else "Give each row of the table a vector.")
        )
    return array


def load_vectors(file: Source, paths: Sequence[str]) -> np.ndarray:
    """Return a float32 row for each of `paths`, at the length that it was saved with."""
    with np.errstate(over="ignore"):
        vectors = np.array(open_vectors(file, paths), dtype=np.float32, order="C")
        squares = np.einsum("ij,ij->i", vectors, vectors)
    faults = {"hold NaN or infinity": ~np.isfinite(squares), "are zero": squares == 0}
    for fault, found in faults.items():
        if found.any():
            row = int(found.argmax())
            raise InputError(
                f"{_name(file)}: {found.sum():,} of its rows {fault}. The first is row {row}, "
                f"counting from 0 ({paths[row]}). Remove those rows from the array and the table."
            )
    return vectors


def _name(file: Source) -> str:
    return "The array of embeddings" if isinstance(file, np.ndarray) else str(file)

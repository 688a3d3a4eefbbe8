"""A user's own embeddings, from a file or from an array."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evenface.errors import InputError

Source = str | Path | np.ndarray
SAVE = "Save one array of numbers, a row a photo, with numpy.save(file, numpy.stack(vectors))."


def check_array(file: Source, rows: int) -> np.ndarray:
    """Return the array, if it holds `rows` vectors of real numbers. A file is mapped, not read."""
    array, name = file if isinstance(file, np.ndarray) else _mapped(Path(file)), _name(file)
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
        vectors = np.array(check_array(file, len(paths)), dtype=np.float32, order="C")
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


def _mapped(file: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(file, "r")
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check its path.") from error
    except ValueError as error:
        raise InputError(
            f"{file} is not a .npy file, is damaged or cut off, or holds objects or text "
            f"({error}). {SAVE}"
        ) from error


def _name(file: Source) -> str:
    return "The array of embeddings" if isinstance(file, np.ndarray) else str(file)

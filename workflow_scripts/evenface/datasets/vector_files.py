"""Files of embeddings: .npy, .npz, CSV and Parquet.

Each reader returns the vectors, and any columns of text beside them, which may name the photos.
"""

import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import numpy as np

from evenface.datasets.sheets import HEADER_WITHIN, Rows, is_comment, read_rows
from evenface.datasets.values import MINUS
from evenface.errors import InputError

SAVE = "Save one array of numbers, a row a photo, with numpy.save(file, numpy.stack(vectors))."
Found = tuple[np.ndarray, list[list[str]]]


def read_vector_file(file: Path) -> Found:
    """Read a file by its extension. Any that is not known is taken for numpy's."""
    readers = {".parquet": _parquet, ".pq": _parquet, ".csv": _text, ".tsv": _text, ".txt": _text}
    if not file.is_file():
        raise InputError(f"{file} cannot be read: there is no such file. Check its path.")
    return readers.get(file.suffix.lower(), _numpy)(file)


def _numpy(file: Path) -> Found:
    try:
        if not zipfile.is_zipfile(file):
            return np.lib.format.open_memmap(file, "r"), []
        arrays = {}
        with np.load(file, allow_pickle=False) as archive:
            for name in archive.files:
                with suppress(ValueError):  # objects would have to be unpickled
                    arrays[name] = np.asarray(archive[name])
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{file} is not a .npy, .npz, CSV or Parquet file, is damaged or cut off, or holds "
            f"objects or text ({error}). {SAVE}"
        ) from error
    numeric = {name: array for name, array in arrays.items() if array.dtype.kind in "fiu"}
    matrices = [name for name, array in numeric.items() if array.squeeze().ndim == 2]
    if len(matrices) != 1:
        raise InputError(
            f"{file} should hold one array of the shape (photos, dimensions), and has "
            f"{len(matrices)}{': ' * bool(matrices)}{', '.join(matrices[:6])}. {SAVE}"
        )
    vectors = numeric[matrices[0]]
    texts = (a for a in arrays.values() if a.dtype.kind in "US" and a.shape == vectors.shape[:1])
    return vectors, [[*map(os.fsdecode, array.tolist())] for array in texts]


def _parquet(file: Path) -> Found:
    """Read one column of lists, or else a column for each dimension."""
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError as error:
        raise InputError(
            f"Reading {file} needs pyarrow beside Snakemake. Install it, or save a .npy file."
        ) from error
    try:
        table = parquet.ParquetFile(file).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is not a whole Parquet file ({error}). Save it again.") from error
    columns = {name: table[name].to_numpy() for name in table.column_names}
    firsts: dict[str, Any] = {
        name: next((cell for cell in column if cell is not None), None)
        for name, column in columns.items()
    }
    texts = [[*map(str, columns[name])] for name in columns if isinstance(firsts[name], str)]
    lists = [name for name in columns if isinstance(firsts[name], np.ndarray)]
    if not lists:
        names = [name for name, column in columns.items() if column.dtype.kind in "fiu"]
        dimensions = _dimension_columns(file, names)
        return np.column_stack([columns[names[index]] for index in dimensions]), texts
    # Boxes and landmarks are lists too, and shorter ones.
    longest = max(firsts[name].size for name in lists)
    [name, *rivals] = [name for name in lists if 4 * firsts[name].size > longest]
    if rivals:
        raise InputError(f"{file} has vectors in both '{name}' and '{rivals[0]}'. Keep one column.")
    for row, vector in enumerate(columns[name]):
        if np.shape(vector) != firsts[name].shape:
            raise InputError(
                f"{file}: row {row}, counting from 0, has no vector of {longest} numbers. "
                "Remove that row from this file and from the table."
            )
    return np.array(columns[name].tolist()), texts


def _text(file: Path) -> Found:
    """Read a column for each dimension, or one of bracketed lists, below a header or not."""
    separator, numbered = read_rows(file)
    rows = _filled(file, numbered)
    top = [*islice(rows, HEADER_WITHIN)]
    if top and len(top[-1][1]) > 2:  # a title, above rows that are wider
        top = [*dropwhile(lambda row: len(row[1]) == 1 and not _is_number(row[1][0]), top)]
    if not top:
        raise InputError(f"{file} holds no rows. {SAVE}")
    header = top.pop(0)[1] if len(top) > 1 and _is_header(top[0][1]) else None
    first = top[0][1]
    listed = [index for index, cell in enumerate(first) if cell.startswith("[")]
    if header and len(header) != len(first):
        raise InputError(
            f"{file}, row {top[0][0]}: it has {len(first)} cells and the header has {len(header)}."
        )
    if listed:
        dimensions = [max(listed, key=lambda index: len(first[index]))]
    elif header:
        dimensions = _dimension_columns(file, header)
    else:
        # One bad cell must not turn a dimension into a label.
        numeric = Counter(i for _, cells in top for i, cell in enumerate(cells) if _is_number(cell))
        dimensions = [index for index in range(len(first)) if 2 * numeric[index] >= len(top)]
    labels: dict[int, list[str]] = {i: [] for i in range(len(first)) if i not in dimensions}
    vectors: list[np.ndarray] = []
    for number, cells in chain(top, rows):
        try:
            if len(cells) != len(first):
                raise ValueError(f"it has {len(cells)} cells, and the first has {len(first)}")
            words = [cells[index] for index in dimensions]
            if listed:
                words = re.findall(r"[^\[\],\s]+", words[0])
            elif separator != ",":
                words = [word.replace(",", ".") for word in words]
            vectors.append(np.array(words, dtype=np.float64))
            if len(words) != len(vectors[0]):
                raise ValueError(f"it has {len(words)} numbers, and the first {len(vectors[0])}")
        except ValueError as error:
            raise InputError(f"{file}, row {number}: {error}. Give each row a vector.") from error
        for index, column in labels.items():
            column.append(cells[index])
    if not dimensions:
        raise InputError(f"{file} holds no numbers. {SAVE}")
    array = np.stack(vectors)
    return array if header or listed else _without_row_numbers(file, array), [*labels.values()]


def _filled(file: Path, rows: Rows) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are neither empty nor comments, without separators at their end."""
    for number, cells in rows:
        if cells is None:
            raise InputError(f"{file}, row {number}: a quotation mark is out of place. Close it.")
        cells = [cell.strip().replace(MINUS, "-") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if not is_comment(cells):
            yield number, cells


def _is_number(text: str) -> bool:
    try:
        return "_" not in text and float(text.replace(",", ".")) is not None
    except ValueError:
        return False


def _is_header(first: list[str]) -> bool:
    """A header has no vector in it, or numbers its columns as pandas does."""
    numbers = [cell for cell in first if _is_number(cell)]
    counting = [[*map(str, range(start, start + len(numbers)))] for start in (0, 1)]
    return numbers in counting and not any(cell.startswith("[") for cell in first)


def _dimension_columns(file: Path, names: Sequence[str]) -> list[int]:
    """Return the columns that are numbered alike, such as e0, e1, ..., in that order."""
    patterns = [re.sub(r"\d+", "\0", name) for name in names]
    [(usual, count)] = Counter(p for p in patterns if "\0" in p).most_common(1) or [("", 0)]
    if count < 2:
        raise InputError(
            f"{file} has no numbered columns, such as e0, e1 and so on, and no column of lists. "
            f"Name the vectors' columns so. {SAVE}"
        )
    found = [index for index, pattern in enumerate(patterns) if pattern == usual]
    return sorted(found, key=lambda index: [*map(int, re.findall(r"\d+", names[index]))])


def _without_row_numbers(file: Path, array: np.ndarray) -> np.ndarray:
    """Drop a first column that counts the rows, and refuse another that may be a label."""
    if array.shape[1] < 3:
        return array
    if array[0, 0] in (0, 1) and len(array) > 2 and (np.diff(array[:, 0]) == 1).all():
        array = array[:, 1:]
    whole = (array == array.round()).all(axis=0)
    for place, name in ((0, "first"), (-1, "last")):
        if whole[place] and array[:, place].any() and whole.mean() < 0.5:
            raise InputError(
                f"The {name} numbers in the rows of {file} are all whole, unlike the others, so "
                "they may be labels. Remove that column, or add a header such as id,e0,e1,..."
            )
    return array

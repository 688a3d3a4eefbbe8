"""A user's vectors and the labels beside them, found in arrays, lists and mappings."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

import numpy as np

from evenface.errors import InputError

SAVE = "Save one array of numbers, a row a photo, with numpy.save(file, numpy.stack(vectors))."
SCORE_MATRIX = (
    "So it looks like a matrix of scores, and not like embeddings. For that, write "
    "`format: scores` and name it under `matrix`, beside `table`."
)
IN_MEMORY = "The array of embeddings"


@dataclass(frozen=True)
class StoredVectors:
    """Vectors in the order in which they were saved, which need not be the table's."""

    source: str
    """What messages call them."""
    array: np.ndarray
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The further columns, as text. One of them may name the photos."""


def vectors_in(content: Any, source: str) -> StoredVectors:
    """Find the vectors in an array, a list of vectors or of records, or a mapping.

    A mapping holds columns, or a vector under each photo's name.
    """
    if isinstance(content, Mapping) and len(content) > 2 and _are_records(content.values()):
        content = [{"name": name, **record} for name, record in content.items()]
    if isinstance(content, list | tuple) and content:
        content = _list_as_columns(content)
    if not isinstance(content, Mapping):
        return StoredVectors(source, _stacked(content, source))
    columns_by_name = dict(_leaves(content))
    depths = [_row_width(column) for column in columns_by_name.values()]
    if len(depths) > 2 and not any(depths) and all(map(_is_vector, columns_by_name.values())):
        vectors = _stacked([*columns_by_name.values()], source)
        return StoredVectors(source, vectors, {"name": [*columns_by_name]})
    return vectors_in_columns(columns_by_name, source)


def vectors_in_columns(columns: Mapping[str, Any], source: str) -> StoredVectors:
    """Find one column of vectors, or else a numbered column for each dimension."""
    widths = {name: _row_width(column) for name, column in columns.items()}
    names = [name for name, column in columns.items() if _is_vector(column)]
    chosen = [names[index] for index in numbered_columns(names)]
    widest = max(widths.values(), default=0)
    if len(chosen) > widest:
        array = _stacked([columns[name] for name in chosen], source).T
    else:
        # Boxes and landmarks are lists too, and shorter ones.
        chosen = [name for name, width in widths.items() if width and 4 * width > widest]
        if len(chosen) != 1:
            listing = f": {', '.join(chosen[:6])}" if chosen else ""
            raise InputError(
                f"{source} should hold one array of the shape (photos, dimensions), one column of "
                f"lists, or numbered columns such as e0 and e1. It has {len(chosen)}{listing}. "
                f"{SAVE}"
            )
        array = _stacked(columns[chosen[0]], source)
    labels = {
        name: [*map(_text, column)]
        for name, column in columns.items()
        if name not in chosen and not widths[name] and _length(column) == len(array)
    }
    return StoredVectors(source, array, labels)


def numbered_columns(names: Sequence[str]) -> list[int]:
    """Return the columns that are numbered alike, such as e0, e1, ..., in that order."""
    patterns = [re.sub(r"\d+", "\0", name) for name in names]
    [(usual, count)] = Counter(p for p in patterns if "\0" in p).most_common(1) or [("", 0)]
    numbered = [index for index, pattern in enumerate(patterns) if pattern == usual and count > 1]
    return sorted(numbered, key=lambda index: [*map(int, re.findall(r"\d+", names[index]))])


def _are_records(rows: Collection[Any]) -> bool:
    return all(isinstance(row, Mapping) for row in rows) and len({(*row,) for row in rows}) == 1


def _list_as_columns(rows: Sequence[Any]) -> Any:
    """Return a list of records, or of an array and its labels, by column, and any other as is."""
    if all(isinstance(row, Mapping) for row in rows):
        return {key: [row.get(key) for row in rows] for key in rows[0]}
    if all(isinstance(row, list | tuple) and _is_record(row) for row in rows):
        return {
            f"column {ascii_lowercase[at]}": cells
            for at, cells in enumerate(zip(*rows, strict=False))
        }
    if len(rows) < 10 and sum(_row_width(part) > 0 for part in rows) == 1:
        return {f"part {ascii_lowercase[at]}": part for at, part in enumerate(rows)}
    return rows


def _leaves(content: Mapping[Any, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{above}{_text(key)}/")
        else:
            yield above + _text(key), value


def _is_record(row: Sequence[Any]) -> bool:
    """Say whether a row is a name and a vector, in any order and with anything else."""
    return len(row) < 10 and any(isinstance(c, str) for c in row) and any(map(_is_vector, row))


def _length(value: Any) -> int:
    has_rows = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)
    return len(value) if has_rows else 0


def _is_vector(value: Any) -> bool:
    """Axes of length 1, as networks leave them, do not count."""
    if _length(value) == 1:
        return _is_vector(value[0])
    if _length(value) and _length(value[0]) == 1:
        return _is_vector([value[0][0]] * 2)
    return _length(value) > 1 and isinstance(value[0], int | float | np.integer | np.floating)


def _row_width(column: Any) -> int:
    """Return the length of the vectors in a column, or 0 if it holds something else."""
    first = next((row for row in column if row is not None), None) if _length(column) > 1 else None
    return np.size(np.array(first, dtype=object)) if _is_vector(first) else 0


def _stacked(rows: Any, source: str) -> np.ndarray:
    if not _length(rows) or (isinstance(rows, np.ndarray) and rows.dtype != object):
        return np.asarray(rows)
    width = _row_width(rows)
    for index, row in enumerate(rows if width else ()):
        if not _is_vector(row) or np.size(np.array(row, dtype=object)) != width:
            raise InputError(
                f"{source}: row {index}, counting from 0, has no vector of {width} numbers. "
                "Remove that row from the vectors and from the table."
            )
    try:
        return np.array([*rows])
    except ValueError as error:
        raise InputError(f"{source} holds arrays of different shapes. {SAVE}") from error


def _text(cell: Any) -> str:
    if _length(cell) == 1:
        return _text(cell[0])
    return os.fsdecode(cell) if isinstance(cell, bytes) else str(cell).strip()

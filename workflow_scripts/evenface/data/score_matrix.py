"""The key `matrix`: the scores of everyone against everyone, in the order of `table`."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from evenface.data.cells import numbers_in
from evenface.data.columns import Column
from evenface.data.paths import tidy
from evenface.data.sheets import Sheet, is_comment, read_rows, read_sheet, width_of
from evenface.data.size_limits import MOST_PAIRS
from evenface.data.table_files import HEADER_WITHIN, read_array
from evenface.data.values import MISSING, names, numbers
from evenface.errors import InputError

SQUARE = "A matrix has a row and a column of numbers for each row of the table."
ROUNDING = 1e-5
"""Of the scores' range. The two halves of a product in float32 differ by less."""


def pairs_of_matrix(
    source: str | Sheet | np.ndarray, table: Sheet, notes: list[str]
) -> tuple[Sheet, np.ndarray]:
    """Return a table of pairs, with each of `table`'s columns for both sides, and their scores."""
    count = len(table.numbers)
    if count * (count - 1) // 2 > MOST_PAIRS:
        raise InputError(
            f"The {count:,} rows of {table} give more than {MOST_PAIRS:,} pairs, which is the "
            "limit. Use a random sample of its identities, or give `embeddings`."
        )
    name = "`matrix`" if isinstance(source, np.ndarray) else str(source)
    if isinstance(source, str) and Path(source).suffix.lower() in (".npy", ".npz"):
        source = read_array(Path(source))
    matrix = source if isinstance(source, np.ndarray) else _read_text(source, table)
    if matrix.shape != (count, count) or matrix.dtype.kind not in "iuf":
        raise InputError(
            f"{name} holds {matrix.dtype} in the shape {matrix.shape}, and {table} has {count:,} "
            f"rows. {SQUARE}"
        )
    a, b = np.triu_indices(count, 1)
    upper, lower = matrix[a, b].astype(float), matrix[b, a].astype(float)
    if len(infinite := np.flatnonzero(np.isinf(upper) | np.isinf(lower))) and not (
        _is_unfilled(upper) or _is_unfilled(lower)
    ):
        raise InputError(
            f"{name} has an infinite score for rows {table.numbers[a[infinite[0]]]} and "
            f"{table.numbers[b[infinite[0]]]} of {table}. If the comparison failed, write NaN."
        )
    if _is_unfilled(lower) or _is_mirrored(upper, lower):
        scores, half = upper, "above"
    elif _is_unfilled(upper):
        a, b, scores, half = b, a, lower, "below"
    else:
        a, b, scores, half = np.r_[a, b], np.r_[b, a], np.r_[upper, lower], "on both sides of"
    notes.append(f"The pairs are the matrix's {len(scores):,} cells {half} its diagonal.")
    cells = {"path": Column.of(f"row_{row}" for row in range(count))}
    cells |= {column: names(table, column) for column in table.cells}
    sided = {f"{name}_a": column[a] for name, column in cells.items()}
    sided |= {f"{name}_b": column[b] for name, column in cells.items()}
    return Sheet(Path(name), "", table.numbers[a], sided), scores


def _is_unfilled(half: np.ndarray) -> bool:
    return len(half) > 1 and bool(np.isnan(half).all() or (half == half[0]).all())


def _is_mirrored(upper: np.ndarray, lower: np.ndarray) -> bool:
    scored = upper[np.isfinite(upper)]
    tolerance = ROUNDING * np.ptp(scored) if len(scored) else 0
    return np.allclose(upper, lower, rtol=0, atol=tolerance, equal_nan=True)


def _read_text(source: str | Sheet, table: Sheet) -> np.ndarray:
    """Read a matrix that is saved as a table. A header and a first column may name its photos."""
    count, file = len(table.numbers), source if isinstance(source, Sheet) else Path(source)
    rows = (
        row for row in islice(read_rows(file)[1], HEADER_WITHIN) if not is_comment(row[1] or [])
    )
    number, top = next(rows, (0, None))
    width = width_of(file)
    if not count - 1 <= width <= count + 1:  # the last column of a triangle may be empty
        raise InputError(
            f"{source} has {width:,} columns, and {table} has {count:,} rows. {SQUARE}"
        )
    places = [f"score in column {place}" for place in range(1, max(width, count) + 1)]
    sheet = read_sheet(source, places, header=places, header_key="matrix")
    keys = sheet.columns
    column_names: Sequence[str] = ()
    if any(top or ()) and (number != sheet.numbers[0] or len(sheet.numbers) == count + 1):
        column_names = top or ()
        sheet = sheet.only(sheet.numbers > number)
    if (
        len(keys) > count
        and np.isnan(numbers_in(last := sheet.cells[keys[-1]])).all()
        and all(last)
    ):
        # pandas puts a frame's index last in a Parquet file.
        keys, column_names = [keys[-1], *keys[:-1]], column_names[:-1]
    column_names = column_names[-count:]
    columns = [numbers(sheet, key, missing=MISSING) for key in keys[-count:]]
    matrix = np.column_stack(columns)
    if len(matrix) < count == len(keys):  # a row with no score at all was passed over
        empty = [row for row, cells in read_rows(file)[1] if cells and not any(cells)]
        matrix = np.insert(matrix, sheet.numbers.searchsorted(empty), np.nan, axis=0)
    if matrix.shape != (count, count):
        return matrix
    row_names = list(sheet.cells[keys[0]]) if len(keys) > count else column_names
    rows_in_order = _order(row_names, table, sheet)
    return matrix[np.ix_(rows_in_order, _order(column_names or row_names, table, sheet))]


def _order(named: Sequence[str], table: Sheet, matrix: Sheet) -> np.ndarray:
    """Return the place in the matrix of each row of the table."""
    count, named = len(table.numbers), [name.strip() for name in named]
    if "path" in table.cells:
        paths, theirs = [*map(tidy, table.cells["path"])], [*map(tidy, named)]
        if Counter(paths) == Counter(set(theirs)):
            place = {path: row for row, path in enumerate(theirs)}
            return np.array([place[path] for path in paths])
    numberings = (
        [f"{prefix}{start + row}" for row in range(count)]
        for prefix, start in (("", 0), ("", 1), ("V", 1))
    )
    if not named or named in numberings or table.cells.get("identity") == named:
        return np.arange(count)
    raise InputError(
        f"{matrix} names its rows or columns ('{named[0]}', ...), and those are neither the paths "
        f"of {table} nor its identities in their order. Name them by their paths, or put them in "
        "the table's order and remove the names."
    )

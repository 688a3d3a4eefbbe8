"""Embeddings as text: a column for each dimension, or each vector as a program printed it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path

import numpy as np

from evenface.data.cells import MINUS
from evenface.data.sheets import HEADER_WITHIN, Rows, is_comment, read_rows, read_text
from evenface.data.stored_vectors import SAVE, SCORE_MATRIX, StoredVectors, numbered_columns
from evenface.errors import InputError

WRAPPING = re.compile(r"\b\w+=(\([^)]*\)|[^,)]*)|[A-Za-z_][\w.]*\(|[][(){},;]")
"""What Python, numpy, torch, R and SQL print around numbers: `dtype=float32`, `tensor(`, `[`."""
NAME_AND_LIST = re.compile(r"^([^[\n]*?)[ \t,;:]*((?:(?<!\S)[\w.]+\()?\[[^]]*\].*)$", re.MULTILINE)


def read_text_vectors(file: Path) -> StoredVectors:
    """Read the vectors of a text file, below a header or not."""
    separator, numbered = read_rows(file)
    rows = _filled(file, numbered)
    top = [*islice(rows, HEADER_WITHIN)]
    if top and any(cell.count("[") != cell.count("]") for cell in top[-1][1] + top[0][1]):
        top, rows = _unquoted_lists(file), iter(())
    if top and len(top[-1][1]) > 2:  # a title, above rows that are wider
        top = [*dropwhile(lambda row: len(row[1]) == 1 and not _is_number(row[1][0]), top)]
    if not top:
        raise InputError(f"{file} holds no rows. {SAVE}")
    header = top.pop(0)[1] if len(top) > 1 and _is_header(top[0][1]) else []
    first = top[0][1]
    if header and len(header) == len(first) - 1 and len({len(cells) for _, cells in top}) == 1:
        header.insert(0, "")  # R leaves out the header of its row names
    if header and len(header) != len(first):
        raise InputError(
            f"{file}, row {top[0][0]}: it has {len(first)} cells and the header has {len(header)}."
        )
    if len(top) > 2 and not _is_number(first[0]) and {cells[0] for _, cells in top} <= {*header}:
        raise InputError(f"{file} has the same names for its rows and columns. {SCORE_MATRIX}")
    dimensions = numbered_columns(header) if header else _columns_of_numbers(top)
    widths = [_printed_width(cell) for cell in first]
    if printed := max(widths) > len(dimensions):  # boxes and landmarks are lists too
        dimensions = [widths.index(max(widths))]
    if not dimensions:
        lacks = "no numbered columns, such as e0, e1 and so on, and no column of lists"
        raise InputError(f"{file} holds {lacks if header else 'no numbers'}. {SAVE}")
    labels: dict[int, list[str]] = {i: [] for i in range(len(first)) if i not in dimensions}
    vectors: list[np.ndarray] = []
    for number, cells in chain(top, rows):
        try:
            if len(cells) != len(first):
                raise ValueError(f"it has {len(cells)} cells, and the first has {len(first)}")
            words = [cells[index] for index in dimensions]
            if printed:
                words = _unwrapped(words[0])
            elif separator != ",":
                words = [word.replace(",", ".") for word in words]
            if "..." in words:
                raise InputError(f"{file}, row {number}: printing cut the vector short. {SAVE}")
            vectors.append(np.array(words, dtype=np.float64))
            if len(words) != len(vectors[0]):
                raise ValueError(f"it has {len(words)} numbers, and the first {len(vectors[0])}")
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{file}, row {number}: {error}. Give each row a vector.") from error
        for index, column in labels.items():
            column.append(cells[index])
    named = {header[i] if header else f"column {i + 1}": column for i, column in labels.items()}
    return StoredVectors(str(file), np.stack(vectors), named)


def _unquoted_lists(file: Path) -> list[tuple[int, list[str]]]:
    """Return the rows of a file such as Kaldi's: `name  [ 0.1 0.2 ]`, on one line or several."""
    text, rows = read_text(file).replace(MINUS, "-"), []
    number, position = 1, 0
    for match in NAME_AND_LIST.finditer(text):
        number += text.count("\n", position, match.start())
        position = match.start()
        rows.append((number, [match[1].strip(), match[2]]))
    return rows


def _unwrapped(cell: str) -> list[str]:
    return WRAPPING.sub(" ", cell).split()


def _printed_width(cell: str) -> int:
    """Return how many numbers a cell lists. Two without brackets are one, with a decimal comma."""
    words = _unwrapped(cell)
    listing = len(words) > 2 or "[" in cell
    return len(words) if listing and all(_is_number(w) or w == "..." for w in words) else 0


def _columns_of_numbers(top: Sequence[tuple[int, list[str]]]) -> list[int]:
    """One bad cell must not turn a dimension into a label."""
    numeric = Counter(i for _, cells in top for i, cell in enumerate(cells) if _is_number(cell))
    return [index for index in range(len(top[0][1])) if 2 * numeric[index] >= len(top)]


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
    return numbers in counting and not any(map(_printed_width, first))

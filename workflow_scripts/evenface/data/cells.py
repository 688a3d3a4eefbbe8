"""A table's cells as text and as numbers, in bulk where the column lies in Arrow's memory.

pyarrow is imported only by those who have such a column: a saved calibrator is used without it.
"""

import json
import math
import unicodedata
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np

from evenface.data.columns import Column

MINUS = "\N{MINUS SIGN}"
MARKS = str.maketrans(f",\N{FULLWIDTH FULL STOP}{MINUS}\N{FULLWIDTH HYPHEN-MINUS}", "..--")
DECIMAL = r"^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"


def composed(text: str) -> str:
    """Return a text with each accent and its letter as one character."""
    return unicodedata.normalize("NFC", text)


def cell_text(value: object) -> str:
    """Return a value of a data frame, a workbook or a Parquet file as a CSV file would hold it."""
    if value is None:
        return ""
    if isinstance(value, float):
        # pandas turns a column of whole numbers into floats as soon as one of them is missing.
        return "" if math.isnan(value) else f"{value:.0f}" if value.is_integer() else str(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bytes):
        return composed(value.decode(errors="backslashreplace")).strip()
    return composed(str(value)).strip()


def as_number(text: str) -> float:
    """Return the number in a cell, with either decimal mark, or else NaN."""
    try:
        return math.nan if "_" in text else float(text.translate(MARKS))
    except ValueError:
        return math.nan


class ArrowColumn(Column[str]):
    """The text of an Arrow array. It is made when asked for, which for scores is seldom."""

    def __init__(self, array: Any) -> None:
        import pyarrow as pa

        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        self.arrow = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array

    @cached_property
    def _text(self) -> Column[str]:
        import pyarrow as pa

        try:
            encoded = self.arrow.dictionary_encode(null_encoding="encode")
        except pa.ArrowNotImplementedError:  # such as a list in each cell
            return Column.of(map(cell_text, self.arrow.to_pylist()))
        column = Column(encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.intp))
        if self.is_text and not self.arrow.null_count:
            import pyarrow.compute as pc

            if not _mask(pc.match_substring_regex(encoded.dictionary, "^ | $|[^ -~]")).any():
                return column
        return column.map(cell_text)

    @property
    def distinct(self) -> list[str]:  # type: ignore[override]
        return self._text.distinct

    @property
    def codes(self) -> np.ndarray:  # type: ignore[override]
        return self._text.codes

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers as such."""
        import pyarrow as pa

        return pa.types.is_floating(self.arrow.type) or pa.types.is_integer(self.arrow.type)

    @property
    def is_text(self) -> bool:
        """Whether it holds strings."""
        import pyarrow as pa

        return pa.types.is_string(self.arrow.type) or pa.types.is_large_string(self.arrow.type)

    def __len__(self) -> int:
        return len(self.arrow)

    def __getitem__(self, rows: Any) -> Any:
        if "_text" in vars(self):
            return self._text[rows]
        if isinstance(rows, slice | np.ndarray):
            return ArrowColumn(self.arrow.take(np.arange(len(self))[rows]))
        return cell_text(self.arrow[int(rows)].as_py())


def as_arrow(column: Column[str]) -> Any:
    """Return the cells as an Arrow array: in the type that they came in, or else as strings."""
    import pyarrow as pa

    if isinstance(column, ArrowColumn):
        return column.arrow
    return pa.array(column.distinct, pa.large_string()).take(column.codes)


def numbers_in(column: Column[str]) -> np.ndarray:
    """Return `as_number` of each cell, without any percent sign after it."""

    def number(text: str) -> float:
        return as_number(text.removesuffix("%"))

    if isinstance(column, ArrowColumn) and column.is_numeric:
        return column.arrow.to_numpy(zero_copy_only=False).astype(float)
    if not (isinstance(column, ArrowColumn) and column.is_text):
        return column.array(number, float)
    import pyarrow.compute as pc

    texts = pc.replace_substring(pc.utf8_trim_whitespace(column.arrow), ",", ".")
    if containing(column, "%").any():
        texts = pc.replace_substring_regex(texts, " *%$", "")
    plain = _mask(pc.match_substring_regex(texts, DECIMAL))
    values = np.empty(len(column))
    values[plain] = texts.filter(plain).cast("float64").to_numpy()
    values[~plain] = column[~plain].array(number, float)
    return values


def containing(column: Column[str], mark: str) -> np.ndarray:
    """Return a mask of the cells that were written with this mark."""
    if isinstance(column, ArrowColumn) and column.is_numeric:
        return np.zeros(len(column), bool)
    if isinstance(column, ArrowColumn) and column.is_text:
        import pyarrow.compute as pc

        return _mask(pc.match_substring(column.arrow, mark))
    return column.where(lambda text: mark in text)


def as_bytes(column: Column[str]) -> bytes:
    """Return what a checksum of the cells is taken of."""
    if isinstance(column, ArrowColumn) and column.is_numeric:
        return numbers_in(column).tobytes()
    if isinstance(column, ArrowColumn) and str(column.arrow.type).startswith("timestamp"):
        return column.arrow.to_numpy(zero_copy_only=False).tobytes()
    return json.dumps(column.distinct).encode() + column.codes.astype(np.int64).tobytes()


def _mask(flags: Any) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)

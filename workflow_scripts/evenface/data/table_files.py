"""The kinds of file that hold a table, each as rows and as columns. `sheets` finds the header."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from evenface.data.cells import ArrowColumn, cell_text, composed
from evenface.data.columns import Column
from evenface.data.size_limits import MOST_PAIRS
from evenface.errors import InputError

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}
HEADER_WITHIN = 50
"""The header is looked for in this many rows at the top."""
MOST_ROWS = MOST_PAIRS + HEADER_WITHIN
TOO_LONG = (
    f"has more than {MOST_PAIRS:,} rows, which is the limit. Use a random sample of its identities "
    "or impostor pairs."
)
COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORTH_ARROW = 500_000
"""Fewer characters than this are parsed in less time than it takes to import pyarrow."""
NAMES = -1
"""The number of the row that holds the columns' names, where these are no row of the file."""

Rows = Iterator[tuple[int, list[str] | None]]
"""Each row's number, and its cells unless its quotation marks make no sense."""
Body = tuple[np.ndarray, list[Column[str]]]
"""The rows' numbers, and the columns."""


class Reading(ABC):
    """One way to read a file: with one separator, or one of its worksheets."""

    separator: str = ""

    @abstractmethod
    def rows(self) -> Rows:
        """Yield the rows from the top."""

    def columns(self, start: int, width: int) -> Body | None:
        """Return the rows from the number `start` on at once, or None if that takes `rows`."""
        return None


@dataclass
class Text(Reading):
    """Text with a separator."""

    text: str
    separator: str

    def rows(self) -> Rows:
        lines: Iterator[str] = (line[0].lstrip(" ") for line in re.finditer(r".*\n|.+", self.text))
        if self.separator == " ":
            lines = (line.replace("\t", " ") for line in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        while True:
            start = reader.line_num + 1
            try:
                yield start, next(reader)
            except csv.Error:
                yield start, None
            except StopIteration:
                return

    def from_line(self, number: int) -> str:
        """Return the text from this line on."""
        return "".join(self.text.split("\n", number - 1)[number - 1 :])

    def columns(self, start: int, width: int) -> Body | None:
        """Arrow takes a long table in which each line is empty or a whole row."""
        if len(self.text) < WORTH_ARROW or not find_spec("pyarrow"):
            return None
        import pyarrow as pa
        import pyarrow.compute as pc
        import pyarrow.csv

        start = max(start, 1)
        text, mark = self.from_line(start), re.escape(self.separator)
        if self.separator == " ":
            text = text.replace("\t", " ")
            if any(run in f"\n{text}\n" for run in ("  ", " \n", "\n ")):
                if '"' in text:
                    return None
                text = re.sub(" +", " ", text).replace(" \n", "\n").replace("\n ", "\n").strip(" ")
        if '"' in text:  # Arrow would let a mark that is out of place swallow the rows below it
            cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{mark}]*)'
            whole = pa.scalar(text, pa.large_string())
            if not pc.match_substring_regex(whole, rf"^(?:{cell}[{mark}\n])*{cell}$").as_py():
                return None
        names = [*map(str, range(width))]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        return start + np.arange(len(table)), [*map(ArrowColumn, table.columns)]


@dataclass
class Worksheet(Reading):
    """One page of a workbook."""

    cells: list[list[str]]

    def rows(self) -> Rows:
        return enumerate(self.cells, start=1)


@dataclass
class Stored(Reading):
    """A table that is kept by column, as a data frame or a Parquet file is."""

    names: list[str]
    cells: Sequence[Column[str]]
    numbers: np.ndarray

    def rows(self) -> Rows:
        body = ([column[row] for column in self.cells] for row in count())
        numbered = zip(map(int, self.numbers), body, strict=False)
        return chain([(NAMES, self.names)] if self.names else [], numbered)

    def columns(self, start: int, width: int) -> Body | None:
        if width != len(self.cells):
            return None
        if not (above := int(np.count_nonzero(self.numbers < start))):
            return self.numbers, list(self.cells)
        return self.numbers[above:], [column[above:] for column in self.cells]


def readings(file: Path) -> Iterable[Reading]:
    """Return the ways to read a file. Its name says of which kind it is."""
    if not file.is_file():
        raise InputError(f"The table {file} does not exist. Correct its path in the config.")
    if (kind := kind_of(file)) in READERS:
        return READERS[kind](file)
    text = read_text(file).replace("\N{BYTE ORDER MARK}", "")  # joined files have one each
    return [Text(text, separator) for separator in SEPARATORS]


def unpacked(file: Path) -> Path:
    """Return a file's path without the ending of its compression."""
    return file.with_suffix("") if file.suffix.lower() in COMPRESSED else file


def kind_of(file: Path) -> str:
    """Return a file's suffix in lower case: for `a.CSV.gz`, `.csv`."""
    return unpacked(file).suffix.lower()


def read_text(file: Path) -> str:
    """Return the text of a UTF-8 file, which may be compressed."""
    try:
        return composed(io.TextIOWrapper(_content(file, MOST_ROWS), "utf-8-sig").read())
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file}, row {row}: the text's encoding is not UTF-8, or the file is binary. Save it "
            "as UTF-8 text (in Excel, 'CSV UTF-8' or .xlsx). A file of another kind needs its "
            "usual ending, such as .gz or .parquet."
        ) from error


def _content(file: Path, most_lines: float = float("inf")) -> io.BytesIO:
    content, feeds, returns = io.BytesIO(), 0, 0
    try:
        with COMPRESSED.get(file.suffix.lower(), open)(file, "rb") as stream:
            while block := stream.read(1 << 20):
                content.write(block)
                codes = np.frombuffer(block, np.uint8)
                feeds += int(np.count_nonzero(codes == ord("\n")))
                returns += int(np.count_nonzero(codes == ord("\r")))  # a lone one ends a row too
                if max(feeds, returns) > most_lines:
                    raise InputError(f"{file} {TOO_LONG}")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{file} cannot be read: {cause}. Check the file and its path.") from error
    content.seek(0)
    return content


def _needs(library: str, file: Path) -> None:
    if not find_spec(library):
        raise InputError(f"Reading {file} needs {library}. Install it, or save a CSV.")


def _workbook(file: Path) -> Iterator[Reading]:
    _needs("openpyxl", file)
    import openpyxl

    content = _content(file)
    try:
        for page in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
            page.reset_dimensions()  # some programs store a wrong size, which would cut rows off
            yield Worksheet([[*map(cell_text, row)] for row in page.iter_rows(values_only=True)])
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, ValueError, ParseError) as error:
        raise InputError(f"{file} is not an .xlsx workbook ({error}). Save it again.") from error


def _parquet(file: Path) -> list[Reading]:
    _needs("pyarrow", file)
    import pyarrow as pa
    import pyarrow.parquet

    content = _content(file)
    try:
        stored = pyarrow.parquet.ParquetFile(content)
        if stored.metadata.num_rows > MOST_PAIRS:
            raise InputError(f"{file} {TOO_LONG}")
        table = stored.read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is not a Parquet file ({error}). Save it again.") from error
    columns = [*map(ArrowColumn, table.columns)]
    return [Stored(table.column_names, columns, np.arange(1, len(table) + 1))]


def _json(file: Path) -> list[Reading]:
    """Read an object for each row: one a line, or all in one list. Numbers stay as typed."""
    text, numbers, records = read_text(file), [], []
    decoder = json.JSONDecoder(parse_float=str, parse_int=str)
    listed = text.lstrip().startswith("[")
    for number, part in enumerate([text] if listed else text.split("\n"), start=1):
        try:
            if listed:
                records = decoder.decode(part)
                numbers = [*range(1, len(records) + 1)]
            elif part.strip():
                records.append(decoder.decode(part))
                numbers.append(number)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{file}, row {number + error.lineno - 1}: {error.msg}. A table in JSON has an "
                "object for each row: one a line, or all in one list."
            ) from error
    flat = all(isinstance(record, dict) for record in records)
    if not flat or (len(records) == 1 and all(map(_is_nested, records[0].values()))):
        raise InputError(
            f"{file} is JSON, but has no object for each row. In pandas, save it with "
            "`to_json(orient='records')`."
        )
    names = [*dict.fromkeys(chain.from_iterable(records))]
    columns = [Column.of(cell_text(record.get(name)) for record in records) for name in names]
    return [Stored(names, columns, np.array(numbers, int))]


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def read_array(file: Path) -> np.ndarray:
    """Return the one array of a .npz file, or that of a .npy file, which stays on the disk."""
    try:
        if file.suffix.lower() == ".npz":
            with np.lib.npyio.NpzFile(_content(file), allow_pickle=False) as arrays:
                (array,) = arrays.values()
            return np.asarray(array)
        return np.lib.format.open_memmap(file, "r")
    except InputError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{file} does not hold one array of plain values ({error}). Check its path, or save it "
            "again with `numpy.save`."
        ) from error


def _npy(file: Path) -> list[Reading]:
    return [of_array(read_array(file), str(file), first=1)]


def of_array(array: np.ndarray, name: str, first: int) -> Stored:
    """Return a list of values, or of rows, as a table. Its rows are numbered from `first`."""
    import pyarrow as pa

    if array.dtype == object:  # such as the words of a pandas Series
        array = array.astype(str)
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufUSV":
        raise InputError(f"{name} is no table: it holds {array.dtype} in the shape {array.shape}.")
    if len(array) > MOST_PAIRS:
        raise InputError(f"{name} {TOO_LONG}")
    names = list(array.dtype.names or ())
    parts = [array[name] for name in names] or list(np.atleast_2d(array.T))
    native = (part.astype(part.dtype.newbyteorder("=")) for part in parts)
    columns = [ArrowColumn(pa.array(part)) for part in native]
    return Stored(names, columns, first + np.arange(len(array)))


READERS: dict[str, Callable[[Path], Iterable[Reading]]] = {
    ".xlsx": _workbook,
    ".parquet": _parquet,
    ".pq": _parquet,
    ".json": _json,
    ".jsonl": _json,
    ".ndjson": _json,
    ".npy": _npy,
}
TABLES = (".csv", ".tsv", ".txt", *READERS)
"""The kinds of file that are taken for tables by their names. Any other is read as text too."""

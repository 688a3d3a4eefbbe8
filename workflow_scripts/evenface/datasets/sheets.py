"""The one reader of users' tables: text separated by commas, semicolons, tabs or spaces; .xlsx."""

import csv
import io
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, TypeVar
from xml.etree.ElementTree import ParseError

from evenface.errors import InputError
from evenface.protocol.limits import MOST_PAIRS

SEPARATORS = ",;\t "
SEPARATED_BY = dict(zip(SEPARATORS, ("commas", "semicolons", "tabs", "spaces"), strict=True))
HEADER_WITHIN = 50
"""The header is looked for in this many rows at the top."""
MOST_ROWS = MOST_PAIRS + HEADER_WITHIN
TOO_LONG = (
    f"has more than {MOST_PAIRS:,} rows, which is the limit. Use a random sample of its identities "
    "or impostor pairs."
)
BLOCK = 10_000

Value = TypeVar("Value")
Rows = Iterator[tuple[int, list[str] | None]]
"""Each row's number, and its cells unless its quotation marks make no sense."""


class MissingColumn(InputError):
    """No row at the top of a table holds the columns that were asked for."""


@dataclass(frozen=True)
class Sheet:
    """A table of text, held by column. `numbers` are its rows' numbers as an editor shows them."""

    file: Path
    separator: str
    numbers: list[int]
    cells: dict[str, list[str]]
    others: list[tuple[str, list[str]]] = field(default_factory=list)
    """The header as typed, and the cells, of each further column, if they were asked for."""

    def __str__(self) -> str:
        return str(self.file)

    @property
    def columns(self) -> list[str]:
        """The names of the columns that were kept."""
        return list(self.cells)

    @cached_property
    def rows(self) -> list[tuple[int, dict[str, str]]]:
        """Each row's number and cells. On a long table, `cells` is much quicker."""
        return [
            (number, dict(zip(self.cells, row, strict=True)))
            for number, *row in zip(self.numbers, *self.cells.values(), strict=True)
        ]

    def error(self, row: int, problem: str) -> InputError:
        """Return an error that points at the row with this number."""
        return InputError(f"{self.file}, row {row}: {problem}")

    def row_of(self, column: str, value: str) -> int:
        """Return the number of the first row that has `value` in `column`."""
        return self.numbers[self.cells[column].index(value)]

    def filled(self, column: str) -> list[str]:
        """Return a column, in which no cell may be empty."""
        if "" in self.cells[column]:
            raise self.error(
                self.row_of(column, ""), f"the {column} is empty. Fill it in or remove the row."
            )
        return self.cells[column]

    def converted(self, column: str, convert: Callable[[str], Value]) -> list[Value]:
        """Convert each distinct cell of a column once. An `InputError` gets the cell's row."""
        known = {}
        for text in dict.fromkeys(self.cells[column]):
            try:
                known[text] = convert(text)
            except InputError as error:
                raise self.error(self.row_of(column, text), str(error)) from None
        return [*map(known.__getitem__, self.cells[column])]


def sheet_from_frame(frame: Any, name: str) -> Sheet:
    """Return a pandas data frame as a table that `read_sheet` takes in place of a file.

    Missing values become empty cells, and floats keep every digit. Messages call the table
    `name`, and count its rows from 0, as `iloc` does.
    """
    if len(frame) > MOST_PAIRS:
        raise InputError(f"{name} {TOO_LONG}")
    cells = {}
    for header, column in frame.items():
        if str(header) in cells:
            raise InputError(f"{name} has two columns named '{header}'. Rename or remove one.")
        values = zip(column.tolist(), column.isna().tolist(), strict=True)
        cells[str(header)] = ["" if missing else _cell(value) for value, missing in values]
    return Sheet(Path(name), "", list(range(len(frame))), cells)


def _cell(value: object) -> str:
    # pandas turns a column of whole numbers into floats as soon as one of them is missing.
    whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if whole else _composed(str(value))


def column_key(header: str) -> str:
    """Return the form in which headers are compared: `Path A` is `path_a`."""
    return re.sub(r"[\s_-]+", "_", _composed(header).strip().casefold())


def read_sheet(
    file: str | Path | Sheet,
    required: Sequence[str | tuple[str, ...]],
    headers: Mapping[str, str] | None = None,
    optional: Sequence[str] | None = None,
    *,
    header: Sequence[str] = (),
    header_key: str = "",
    keep_others: bool = False,
) -> Sheet:
    """Read a table whose header holds the `required` columns, or one name of each tuple.

    `headers` gives the user's header for a column, where it differs from our name. With
    `optional`, only those further columns are kept. `header` names the columns of a file that has
    no header, and `header_key` is the config's key for that. Every cell stays text, so `007` and
    `NA` are kept as typed.
    """
    name = Path(str(file))
    ours = {column_key(name): column_key(theirs) for name, theirs in (headers or {}).items()}
    needed = [[*map(column_key, [n] if isinstance(n, str) else n)] for n in (*required, *ours)]
    wanted = dict.fromkeys(tuple(ours.get(name, name) for name in names) for names in needed)
    kept = None if optional is None else set(optional).union(*needed)

    def absent(keys: list[str]) -> list[tuple[str, ...]]:
        return [names for names in wanted if set(names).isdisjoint(keys)]

    if header:
        separator, rows = _without_header(file, len(header), header_key)
        readings: Iterable[tuple[str, Rows]] = [(separator, chain([(0, list(header))], rows))]
    else:
        readings = _readings(file)
    nearest: list[str] = []
    for separator, rows in readings:
        for _, cells in islice(rows, 1 if header else HEADER_WITHIN):
            typed = _uncommented(cells or [], separator)
            keys = [*map(column_key, typed)]
            if not absent(keys):
                position = _positions(name, keys, ours, kept)
                sheet = Sheet(name, separator, [], {column: [] for column in position})
                columns = [(index, sheet.cells[column]) for column, index in position.items()]
                for index, title in enumerate(typed if keep_others else ()):
                    if title.strip() and index not in position.values():
                        sheet.others.append((title.strip(), []))
                        columns.append((index, sheet.others[-1][1]))
                return _body(sheet, keys, columns, rows)
            nearest = max(nearest, keys, key=lambda row: (-len(absent(row)), len(row)))
    missing = ", ".join(" or ".join(map(repr, names)) for names in absent(nearest))
    if header:
        raise MissingColumn(f"`{header_key}` names no column {missing} of {name}. Name it there.")
    if len(absent(nearest)) == len(wanted):
        separator, first = _layouts(file)[0]
        nearest = [*map(column_key, first)]
        example = ["..."] * (len(first) > len(wanted)) + [names[0] for names in wanted]
        if header_key and any(re.fullmatch(r"[-+.,\deE]*\d|.*\.\w+", cell) for cell in first):
            raise MissingColumn(
                f"{name} has no column {missing}, and seems to have no header: it starts with "
                f"{_described(separator, first)}. Name each column in the config, in their order, "
                f"as in `{header_key}: [{', '.join(example)}]`."
            )
    raise MissingColumn(
        f"{name} has no column {missing}. Its header has: "
        f"{', '.join(filter(None, nearest))}. Add the column, or name yours in the "
        "config, as in `columns: {identity: subject_id}` or `group_by: [race]`."
        + (f" If it has no header, name its columns under `{header_key}`." if header_key else "")
    )


def _uncommented(header: list[str], separator: str) -> list[str]:
    """Return a header without the `# ` that numpy.savetxt and other tools put before it."""
    if separator == " " and header[:1] == ["#"]:
        return header[1:]
    return [re.sub(r"^# *(?=\w)", "", cell) for cell in header[:1]] + header[1:]


def _layouts(table: str | Path | Sheet, least: int = 0) -> list[tuple[str, list[str]]]:
    """Return each separator, and its first row of the usual width. Those that split come first.

    Empty columns at the end are dropped, down to a width of `least`.
    """
    found = []
    for separator, rows in _readings(table):
        top = [cells for _, cells in islice(rows, HEADER_WITHIN) if cells and any(cells)]
        filled = max((at + 1 for cells in top for at, cell in enumerate(cells) if cell), default=0)
        top = [cells[: max(filled, least)] for cells in top]
        if top:
            widths = Counter(map(len, top))
            usual = max(widths, key=lambda width: (widths[width], width))
            found.append((separator, next(cells for cells in top if len(cells) == usual)))
    if not found:
        raise InputError(f"{table} is empty, or starts with a quotation mark that is never closed.")
    return sorted(found, key=lambda layout: len(layout[1]) == 1)


def _described(separator: str, cells: list[str]) -> str:
    if len(cells) == 1:
        return f"the one value {cells[0]!r}"
    how = f", separated by {SEPARATED_BY[separator]}" if separator else ""
    return f"{len(cells)} values{how} ({', '.join(map(repr, cells[:6]))})"


def _without_header(table: str | Path | Sheet, width: int, key: str) -> tuple[str, Rows]:
    """Return the separator that gives rows of this width, and the rows below any comments."""
    layouts = _layouts(table, width)
    fitting = [separator for separator, first in layouts if len(first) == width]
    if not fitting or (width == 1 and layouts[0][0] != "," and len(layouts[0][1]) > 1):
        raise InputError(
            f"`{key}` names {width} columns, but {table} starts with {_described(*layouts[0])}. "
            "Give a list with a name for each column; any name will do for one that is not used."
        )
    rows = next(rows for separator, rows in _readings(table) if separator == fitting[0])
    return fitting[0], dropwhile(lambda row: row[1] is not None and is_comment(row[1]), rows)


def is_comment(cells: list[str]) -> bool:
    """Say whether a row has no cells, starts with a `#` by itself, or is Excel's `sep=,`."""
    return not cells or cells[0] in ("#", "sep=") or cells[0].startswith("# ")


def read_rows(file: Path) -> tuple[str, Rows]:
    """Return the separator and the rows of a text file in which no column's name is known."""
    # Where commas split the rows too, they are decimal marks.
    splitting = [separator for separator, first in _layouts(file) if len(first) > 1] or [","]
    chosen = next((each for each in ";\t" if each in splitting), splitting[0])
    return next((each for each in _readings(file) if each[0] == chosen), (chosen, iter(())))


def _readings(table: str | Path | Sheet) -> Iterable[tuple[str, Rows]]:
    """Return the ways to read a table as rows: one for each separator, or each worksheet."""
    if isinstance(table, Sheet):
        rows = (
            (row[0], [*row[1:]]) for row in zip(table.numbers, *table.cells.values(), strict=True)
        )
        return [(table.separator, chain([(-1, table.columns)], rows))]
    if not (file := Path(table)).is_file():
        raise InputError(f"The table {file} does not exist. Correct its path in the config.")
    return _workbook(file) if file.suffix.lower() == ".xlsx" else _text(file)


def _positions(
    file: Path, header: list[str], ours: Mapping[str, str], kept: set[str] | None
) -> dict[str, int]:
    source = {key: key for key in header if key} | dict(ours)
    source = {name: key for name, key in source.items() if kept is None or name in kept}
    for key in source.values():
        if header.count(key) > 1:
            raise InputError(f"{file} has two columns named '{key}'. Rename or remove one.")
    return {name: header.index(key) for name, key in source.items()}


def _body(
    sheet: Sheet, header: list[str], columns: list[tuple[int, list[str]]], rows: Rows
) -> Sheet:
    """Fill each of `columns` with the cells at its position."""
    data = _data_rows(sheet, header, rows)
    while block := list(islice(data, BLOCK)):
        for index, column in columns:
            column += [cells[index].strip() for cells in block]
    if not sheet.numbers:
        raise InputError(f"{sheet.file} has a header and no rows.")
    return sheet


def _data_rows(sheet: Sheet, header: list[str], rows: Rows) -> Iterator[list[str]]:
    """Yield the rows at the header's width, but for empty ones and repeats of the header."""
    width = len(header)
    first = next(index for index, key in enumerate(header) if key)
    initial = header[first].partition("_")[0]  # a quick first look, before a whole row is compared
    for number, cells in rows:
        if cells is None:
            raise sheet.error(
                number,
                f"a quotation mark is out of place, or a value has over {csv.field_size_limit():,} "
                'characters. Close the mark, or write "" for one in a value.',
            )
        # The one cell of a row is quoted when it is empty, to tell it from an empty line.
        quoted = width == 1 and cells == [""] and sheet.separator
        if len(cells) != width:
            # Spaces do not show which cell is missing, so those after it would be misread.
            gap = sheet.separator == " " and any(cells) and any(header[len(cells) :])
            if gap or "".join(cells[width:]).strip():
                raise sheet.error(
                    number,
                    f"it has {len(cells)} cells and the header has {width}. "
                    "Put quotes around a value that holds the separator"
                    + (', and write "" for an empty one.' if gap else "."),
                )
            cells = (cells + [""] * width)[:width]
        lead = cells[first].strip().casefold()
        if not (lead or quoted or "".join(cells).strip()):
            continue
        if lead.startswith(initial) and [*map(column_key, cells)] == header:
            continue
        sheet.numbers.append(number)
        yield cells


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def read_text(file: Path) -> str:
    """Return the text of a UTF-8 file."""
    try:
        _check_length(file)
        return _composed(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file}, row {row}: the text's encoding is not UTF-8, or the file is compressed or "
            "binary. Save it as UTF-8 text (in Excel, 'CSV UTF-8' or .xlsx)."
        ) from error
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check its path.") from error


def _check_length(file: Path) -> None:
    lines = 0
    # Universal newlines, as in read_text: a lone carriage return ends a row too.
    with file.open(encoding="latin-1") as stream:
        while block := stream.read(1 << 20):
            if (lines := lines + block.count("\n")) > MOST_ROWS:
                raise InputError(f"{file} {TOO_LONG}")


def read_words(file: Path) -> list[tuple[int, list[str]]]:
    """Return the number and the words of each line of a plain list, but for empty lines."""
    lines = enumerate(read_text(file).split("\n"), start=1)
    return [(number, words) for number, line in lines if (words := line.split())]


def _text(file: Path) -> Iterator[tuple[str, Rows]]:
    text = read_text(file).replace("\N{BYTE ORDER MARK}", "")  # joined files have one each
    return ((separator, _split(text, separator)) for separator in SEPARATORS)


def _split(text: str, separator: str) -> Rows:
    lines: Iterator[str] = (line[0].lstrip(" ") for line in re.finditer(r".*\n|.+", text))
    if separator == " ":
        lines = (line.replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num + 1
        try:
            yield start, next(reader)
        except csv.Error:
            yield start, None
        except StopIteration:
            return


def _workbook(file: Path) -> Iterator[tuple[str, Rows]]:
    try:
        import openpyxl
    except ImportError as error:
        raise InputError(
            f"Reading {file} needs openpyxl beside Snakemake. Install it, or save a CSV."
        ) from error
    try:
        book = openpyxl.load_workbook(io.BytesIO(file.read_bytes()), read_only=True, data_only=True)
        for page in book.worksheets:
            page.reset_dimensions()  # some programs store a wrong size, which would cut rows off
            rows = [
                ["" if cell is None else _composed(str(cell)) for cell in cells]
                for cells in page.iter_rows(values_only=True)
            ]
            yield "", enumerate(rows, start=1)
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, ValueError, ParseError) as error:
        raise InputError(f"{file} is not an .xlsx workbook ({error}). Save it again.") from error

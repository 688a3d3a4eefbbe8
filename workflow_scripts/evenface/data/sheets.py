"""The one reader of users' tables. It finds the header, and gives the columns below it as text."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from evenface.data.cells import ArrowColumn, cell_text, composed, numbers_in
from evenface.data.columns import Column, Value
from evenface.data.size_limits import MOST_PAIRS
from evenface.data.table_files import (
    HEADER_WITHIN,
    NAMES,
    SEPARATORS,
    TOO_LONG,
    Body,
    Reading,
    Rows,
    Stored,
    Text,
    of_array,
    read_text,
    readings,
)
from evenface.errors import InputError

BLOCK = 10_000
PADDING = 4
"""So many empty lines above and below the rows of a text are taken to mean nothing."""


class MissingColumn(InputError):
    """No row at the top of a table holds the columns that were asked for."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table of text, held by column. `numbers` are its rows' numbers as an editor shows them."""

    file: Path
    separator: str
    numbers: np.ndarray
    cells: dict[str, Column[str]]
    others: list[tuple[str, Column[str]]] = field(default_factory=list)
    """The header as typed, and the cells, of each further column, if they were asked for."""
    header: Sequence[str] = ()
    """The user's name of every column, kept or not, as `column_key` gives it."""
    empty_rows: Sequence[int] = ()
    """The numbers of the empty rows that were passed over, but for `PADDING`."""

    def __str__(self) -> str:
        return str(self.file)

    @property
    def columns(self) -> list[str]:
        """The names of the columns that were kept."""
        return list(self.cells)

    def error(self, row: int, problem: str) -> InputError:
        """Return an error that points at the row with this number."""
        return InputError(f"{self.file}, row {row}: {problem}")

    def row_of(self, column: str, value: str) -> int:
        """Return the number of the first row that has `value` in `column`."""
        return int(self.numbers[self.cells[column].index(value)])

    def filled(self, column: str) -> Column[str]:
        """Return a column, in which no cell may be empty."""
        if "" in self.cells[column]:
            raise self.error(
                self.row_of(column, ""), f"the {column} is empty. Fill it in or remove the row."
            )
        return self.cells[column]

    def converted(self, column: str, convert: Callable[[str], Value]) -> Column[Value]:
        """Convert each distinct cell of a column once. An `InputError` gets the cell's row."""

        def located(text: str) -> Value:
            try:
                return convert(text)
            except InputError as error:
                raise self.error(self.row_of(column, text), str(error)) from None

        return self.cells[column].map(located)

    def only(self, rows: np.ndarray) -> "Sheet":
        """Return the rows of a mask, or of an array of places."""
        return replace(
            self,
            numbers=self.numbers[rows],
            cells={name: column[rows] for name, column in self.cells.items()},
            others=[(title, column[rows]) for title, column in self.others],
        )


def sheet_from_frame(frame: Any, name: str) -> Sheet:
    """Return a pandas data frame as a table that `read_sheet` takes in place of a file.

    Missing values become empty cells, and floats keep every digit. Messages call the table
    `name`, and count its rows from 0, as `iloc` does.
    """
    import pyarrow as pa

    if len(frame) > MOST_PAIRS:
        raise InputError(f"{name} {TOO_LONG}")
    cells: dict[str, Column[str]] = {}
    for header, column in frame.items():
        if str(header) in cells:
            raise InputError(f"{name} has two columns named '{header}'. Rename or remove one.")
        try:
            cells[str(header)] = ArrowColumn(pa.array(column.copy(), from_pandas=True))
        except (pa.ArrowException, OverflowError, UnicodeError):  # values of several types
            values = column.astype(object).where(column.notna(), None)
            cells[str(header)] = Column.of(map(cell_text, values))
    return Sheet(Path(name), "", np.arange(len(frame)), cells, header=list(cells))


def sheet_from_array(array: np.ndarray, name: str) -> Sheet:
    """Return an array as a table that `read_sheet` takes in place of a file with no header."""
    stored = of_array(array, name, first=0)
    names = stored.names or map(str, range(len(stored.cells)))
    cells = dict(zip(names, stored.cells, strict=True))
    return Sheet(Path(name), "", stored.numbers, cells, header=stored.names)


def column_key(header: str) -> str:
    """Return the form in which headers are compared: `Path A` is `path_a`."""
    return re.sub(r"[\s_-]+", "_", composed(header).strip().casefold())


def read_sheet(
    file: str | Path | Sheet,
    required: Sequence[str | tuple[str, ...]],
    headers: Mapping[str, str] | None = None,
    optional: Sequence[str] | None = None,
    *,
    header: Sequence[str] = (),
    header_key: str = "",
    keep_others: bool = False,
    one_of_several: bool = False,
) -> Sheet:
    """Read a table whose header holds the `required` columns, or one name of each tuple.

    `headers` gives the user's header for a column, where it differs from our name. The table must
    have them all, unless it is `one_of_several` that share them. With `optional`, only those
    further columns are kept. `header` names the columns of a file that has no header, and
    `header_key` is the config's key for that. Every cell stays text, so `007` and `NA` are kept
    as typed.
    """
    name = Path(str(file))
    ours = {column_key(name): column_key(theirs) for name, theirs in (headers or {}).items()}
    needed = [[*map(column_key, [n] if isinstance(n, str) else n)] for n in required]
    needed += [] if one_of_several else [[name] for name in ours]
    spellings = (
        [*map(ours.get, names, names), *(names if one_of_several else ())] for names in needed
    )
    wanted = dict.fromkeys(tuple(dict.fromkeys(names)) for names in spellings)
    kept = None if optional is None else set(optional).union(*needed)

    def absent(keys: list[str]) -> list[tuple[str, ...]]:
        return [names for names in wanted if set(names).isdisjoint(keys)]

    nearest: list[str] = []
    for reading, typed, below in _candidate_headers(file, header, header_key):
        keys = [*map(column_key, typed)]
        if absent(keys):
            nearest = max(nearest, keys, key=lambda row: (-len(absent(row)), len(row)))
            continue
        if not header and _has_row_names(reading, below, len(keys)):
            typed, keys = ["", *typed], ["", *keys]
        position = _positions(name, keys, ours, kept)
        numbers, columns = _body(name, reading, below, keys)
        others = [
            (title.strip(), columns[index])
            for index, title in enumerate(typed if keep_others else ())
            if title.strip() and index not in position.values()
        ]
        cells = {column: columns[index] for column, index in position.items()}
        sheet = Sheet(name, reading.separator, numbers, cells, others, keys)
        return _without_idle_rows(sheet, columns, reading)
    missing = ", ".join(" or ".join(map(repr, names)) for names in absent(nearest))
    if header:
        raise MissingColumn(f"`{header_key}` names no column {missing} of {name}. Name it there.")
    if len(absent(nearest)) == len(wanted):
        reading, first = _layouts(file)[0]
        nearest = [*map(column_key, first)]
        example = ["..."] * (len(first) > len(wanted)) + [names[0] for names in wanted]
        if header_key and any(re.fullmatch(r"[-+.,\deE]*\d|.*\.\w+", cell) for cell in first):
            raise MissingColumn(
                f"{name} has no column {missing}, and seems to have no header: it starts with "
                f"{_described(reading, first)}. Name each column in the config, in their order, "
                f"as in `{header_key}: [{', '.join(example)}]`."
            )
    raise MissingColumn(
        f"{name} has no column {missing}. Its header has: "
        f"{', '.join(filter(None, nearest))}. Add the column, or name yours in the "
        "config, as in `columns: {identity: subject_id}` or `group_by: [race]`."
        + (f" If it has no header, name its columns under `{header_key}`." if header_key else "")
    )


def _candidate_headers(
    table: str | Path | Sheet, header: Sequence[str], key: str
) -> Iterator[tuple[Reading, list[str], int]]:
    """Yield each row that may be the header, with the number of the row below it."""
    if header:
        reading = _of_width(table, len(header), key)
        above = takewhile(lambda row: row[1] is not None and is_comment(row[1]), reading.rows())
        yield reading, list(header), 1 + max((row for row, cells in above if cells), default=NAMES)
        return
    for reading in _readings(table):
        for number, cells in islice(reading.rows(), HEADER_WITHIN):
            lines = 1 + "".join(cells or ()).count("\n") if reading.separator else 1
            yield reading, _uncommented(cells or [], reading.separator), number + lines


def _uncommented(header: list[str], separator: str) -> list[str]:
    """Return a header without the `# ` that numpy.savetxt and other tools put before it.

    A space at its end names no column, and would hide that the rows have a cell too many.
    """
    while separator == " " and header[-1:] == [""]:
        header = header[:-1]
    if separator == " " and header[:1] == ["#"]:
        return header[1:]
    return [re.sub(r"^# *(?=\w)", "", cell) for cell in header[:1]] + header[1:]


def _has_row_names(reading: Reading, start: int, width: int) -> bool:
    """Say whether each row starts with a number that has no header, as R's `write.table` has it.

    A comma or a space within a value also gives a cell too many, so those need R's quotes.
    """
    top = [cells for _, cells in islice(_rows_from(reading, start), HEADER_WITHIN) if cells]
    return (
        isinstance(reading, Text)
        and all(len(cells) == width + 1 and cells[0].isdigit() for cells in top)
        and len({cells[0] for cells in top}) == len(top)
        and any(cells[-1].strip() for cells in top)
        and (reading.separator not in ", " or reading.from_line(start).startswith('"'))
    )


def _layouts(table: str | Path | Sheet, least: int = 0) -> list[tuple[Reading, list[str]]]:
    """Return each reading, and its first row of the usual width. Those that split come first.

    Empty columns at the end are dropped, down to a width of `least`.
    """
    layouts = []
    for reading in _readings(table):
        top = [cells for _, cells in islice(reading.rows(), HEADER_WITHIN) if cells and any(cells)]
        filled = max((at + 1 for cells in top for at, cell in enumerate(cells) if cell), default=0)
        top = [cells[: max(filled, least)] for cells in top]
        if top:
            widths = Counter(map(len, top))
            usual = max(widths, key=lambda width: (widths[width], width))
            layouts.append((reading, next(cells for cells in top if len(cells) == usual)))
    if not layouts:
        raise InputError(f"{table} is empty, or starts with a quotation mark that is never closed.")
    return sorted(layouts, key=lambda layout: len(layout[1]) == 1)


def _described(reading: Reading, cells: list[str]) -> str:
    if len(cells) == 1:
        return f"the one value {cells[0]!r}"
    how = f", separated by {SEPARATORS[reading.separator]}" if reading.separator else ""
    return f"{len(cells)} values{how} ({', '.join(map(repr, cells[:6]))})"


def _of_width(table: str | Path | Sheet, width: int, key: str) -> Reading:
    """Return the reading that gives rows of this width."""
    layouts = _layouts(table, width)
    fitting = [reading for reading, first in layouts if len(first) == width]
    likeliest, first = layouts[0]
    if not fitting or (width == 1 and likeliest.separator != "," and len(first) > 1):
        raise InputError(
            f"`{key}` names {width} columns, but {table} starts with {_described(*layouts[0])}. "
            "Give a list with a name for each column; any name will do for one that is not used."
        )
    return fitting[0]


def is_comment(cells: list[str]) -> bool:
    """Say whether a row has no cells, starts with a `#` by itself, or is Excel's `sep=,`."""
    return not cells or cells[0] in ("#", "sep=") or cells[0].startswith("# ")


def read_rows(table: str | Path | Sheet) -> tuple[str, Rows]:
    """Return the separator and the rows of a table in which no column's name is known."""
    layouts = _layouts(table)
    separator = _likeliest({reading.separator: len(first) for reading, first in layouts})
    return next((separator, each.rows()) for each, _ in layouts if each.separator == separator)


def has_column(table: str | Path | Sheet, names: Iterable[str]) -> bool:
    """Say whether a row at the top of a table holds one of these names."""
    keys = {*map(column_key, names)}
    rows = (typed for _, typed, _ in _candidate_headers(table, (), ""))
    return any(keys.intersection(map(column_key, typed)) for typed in rows)


def usual_header(table: str | Path | Sheet) -> list[str]:
    """Return the names in the first row that is as full as any, where no column's name is known."""
    rows = (cells or [] for _, cells in islice(read_rows(table)[1], HEADER_WITHIN))
    names = [[*filter(None, map(column_key, cells))] for cells in rows]
    most = max(map(len, names))
    return next(row for row in names if len(row) >= max(most - 1, min(most, 2)))


def width_of(table: str | Path | Sheet) -> int:
    """Return the number of cells that most rows at the top of a table have."""
    layouts = {reading.separator: len(first) for reading, first in _layouts(table)}
    return layouts[_likeliest(layouts)]


def _likeliest(widths: Mapping[str, int]) -> str:
    splitting = [separator for separator, width in widths.items() if width > 1] or [*widths]
    # Where commas split the rows too, they are decimal marks.
    return next((separator for separator in ";\t" if separator in splitting), splitting[0])


def check_spread_columns(
    tables: Sequence[Sheet], headers: Mapping[str, str], absent: Sequence[str]
) -> None:
    """Refuse a name under `columns` that none of several tables has, and the `absent` columns."""
    present = {key for table in tables for key in table.header}
    if lacking := [
        *(name for name in map(column_key, headers.values()) if name not in present),
        *absent,
    ]:
        has = (f"{table} has: {', '.join(filter(None, table.header))}." for table in tables)
        raise MissingColumn(
            f"No file of this data set has a column '{lacking[0]}'. {' '.join(has)} Add the "
            "column, or correct its name in the config."
        )


def read_words(file: Path) -> list[tuple[int, list[str]]]:
    """Return the number and the words of each line of a plain list, but for empty lines."""
    lines = enumerate(read_text(file).split("\n"), start=1)
    return [(number, words) for number, line in lines if (words := line.split())]


def _readings(table: str | Path | Sheet) -> Iterable[Reading]:
    if isinstance(table, Sheet):
        return [Stored(list(table.header), [*table.cells.values()], table.numbers)]
    return readings(Path(table))


def _rows_from(reading: Reading, start: int) -> Rows:
    return dropwhile(lambda row: row[0] < start, reading.rows())


def _positions(
    file: Path, header: list[str], ours: Mapping[str, str], kept: set[str] | None
) -> dict[str, int]:
    source = {key: key for key in header if key}
    source |= {name: key for name, key in ours.items() if key in header}
    source = {name: key for name, key in source.items() if kept is None or name in kept}
    for key in source.values():
        if header.count(key) > 1:
            raise InputError(f"{file} has two columns named '{key}'. Rename or remove one.")
    return {name: header.index(key) for name, key in source.items()}


def _body(file: Path, reading: Reading, start: int, header: list[str]) -> Body:
    """Return the rows from `start` on as columns. Odd rows are mended or refused one by one."""
    if body := reading.columns(start, len(header)):
        return body
    numbers: list[int] = []
    columns: list[list[str]] = [[] for _ in header]
    rows = _rows_from(reading, start)
    while block := list(islice(rows, BLOCK)):
        numbers += [number for number, _ in block]
        fitted = (_at_width(file, number, row, header, reading.separator) for number, row in block)
        for column, cells in zip(columns, zip(*fitted, strict=True), strict=True):
            column += map(str.strip, cells)
    return np.array(numbers, int), [*map(Column.of, columns)]


def _at_width(
    file: Path, number: int, cells: list[str] | None, header: list[str], separator: str
) -> list[str]:
    if cells is None:
        raise InputError(
            f"{file}, row {number}: a quotation mark is out of place, or a value has over "
            f'{csv.field_size_limit():,} characters. Close the mark, or write "" for one in a '
            "value."
        )
    if len(cells) == (width := len(header)):
        return cells
    # Spaces do not show which cell is missing, so those after it would be misread.
    gap = separator == " " and any(cells) and any(header[len(cells) :])
    if gap or "".join(cells[width:]).strip():
        raise InputError(
            f"{file}, row {number}: it has {len(cells)} cells and the header has {width}. "
            "Put quotes around a value that holds the separator"
            + (', and write "" for an empty one.' if gap else ".")
        )
    return (cells + [""] * width)[:width]


def _without_idle_rows(sheet: Sheet, columns: list[Column[str]], reading: Reading) -> Sheet:
    """Drop the empty rows, and the header where it comes again, as it does in joined files."""
    rows = np.arange(len(sheet.numbers))
    if len(columns) == 1:  # most likely of scores, whose text need not be made
        rows = rows[np.isnan(numbers_in(columns[0]))]
    empty = again = rows
    # The column with the fewest values rules out most rows, and at the least cost.
    named = zip(columns, sheet.header, strict=True)
    for column, key in sorted(named, key=lambda both: len(both[0][:HEADER_WITHIN].distinct)):
        empty, again = _spelling(column, empty, ""), _spelling(column, again, key)
    if len(columns) == 1 and len(empty):
        empty = empty[_are_empty_lines(reading, sheet.numbers[empty])]
    kept = np.ones(len(sheet.numbers), bool)
    kept[empty] = kept[again] = False
    if not kept.any():
        raise InputError(f"{sheet.file} has a header and no rows.")
    if kept.all():
        return sheet
    first, last = np.flatnonzero(kept)[[0, -1]]
    between = empty[(first < empty) & (empty < last)]
    is_padding = len(empty) - len(between) <= PADDING or not reading.separator
    empty_rows = sheet.numbers[between if is_padding else empty].tolist()
    return replace(sheet.only(kept), empty_rows=empty_rows)


def _spelling(column: Column[str], rows: np.ndarray, key: str) -> np.ndarray:
    """Return those of the rows whose cell has this `column_key`."""
    if not len(rows):
        return rows
    cells, initial = column if len(rows) == len(column) else column[rows], key[:1]
    return rows[
        cells.where(lambda text: text.casefold()[:1] == initial and column_key(text) == key)
    ]


def _are_empty_lines(reading: Reading, numbers: np.ndarray) -> np.ndarray:
    """Tell these from empty values, in a table of one column. In text, those are quoted."""
    if isinstance(reading, Text):
        lines = reading.text.split("\n")
        return np.array(['"' not in lines[number - 1] for number in numbers.tolist()])
    return np.full(len(numbers), not isinstance(reading, Stored))

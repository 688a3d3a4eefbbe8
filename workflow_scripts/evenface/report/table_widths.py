"""How much room a table needs. The page has no script, so its style sheet must be told.

Widths are in em, and are those of a wide typeface, so that a narrower one fits too.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from evenface.exhibits import Table
from evenface.util.wording import ONE_IN

PADDING, MARK, BOLD, SMALL = 0.8, 0.9, 1.12, 0.82
"""As in `report.css`: around a cell, for a tick, and the factors of bold and of small text."""
LONGEST_WORD = 10
"""A name or a heading is broken within a longer word. A number never is."""
LONG_TEXT, LONGEST_LINE = 8, 24
"""The least that a column of phrases gets, and the most that a stacked cell asks for."""
UNBROKEN = re.compile(rf"(?:{ONE_IN.pattern}|[^ ])+")
WIDTHS = dict.fromkeys(" .,:;'|ijl", 0.34) | dict.fromkeys("()[]-/frtI", 0.42)
WIDTHS |= dict.fromkeys("%@mwMW+<>=\N{MINUS SIGN}\N{PLUS-MINUS SIGN}", 0.98)


@dataclass(frozen=True)
class ColumnWidth:
    """`least` is with every line wrapped. `stacked` is for a cell that stands under its heading."""

    least: float
    stacked: float


def column_widths(table: Table | Mapping[str, Any]) -> list[ColumnWidth]:
    """Return the width of each column. The table may be as it was read from JSON."""
    fields = asdict(table) if isinstance(table, Table) else table
    return [
        _column(heading, [row[place] for row in fields["rows"]], place < fields["names"])
        for place, heading in enumerate(fields["columns"].values())
    ]


def _column(heading: str, cells: Sequence[Mapping[str, Any]], names: bool) -> ColumnWidth:
    word = line = 0.0
    for cell in cells:
        text = cell["text"] + ("†" if cell["unsupported"] else "")
        weight, mark = (
            BOLD if cell["best"] else 1,
            MARK if cell["change"] or cell.get("unsure") else 0,
        )
        word = max(word, weight * _widest_word(text) + mark, SMALL * _widest_word(cell["detail"]))
        line = max(line, weight * _width(text) + mark, SMALL * _width(cell["detail"]))
    if names:
        word = min(word, LONGEST_WORD)
    if line > LONGEST_LINE / 2:
        word = max(word, min(line, LONG_TEXT))
    least = max(word, min(BOLD * _widest_word(heading), LONGEST_WORD)) + PADDING
    stacked = min(max(line, min(SMALL * _width(heading), LONGEST_LINE / 2)), LONGEST_LINE)
    return ColumnWidth(round(least, 1), round(stacked, 1))


def _widest_word(text: str) -> float:
    return max(map(_width, UNBROKEN.findall(text)), default=0)


def _width(text: str) -> float:
    return sum(WIDTHS.get(character) or _width_by_kind(character) for character in text)


def _width_by_kind(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    return 0.76 if character.isupper() else 0.64

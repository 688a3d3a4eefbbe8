"""The parts of a report: cells, tables, figures, sections and chapters.

An exhibit is a table or a figure. This package also holds the types in which an analysis hands its
findings to the report, and the style that all figures share.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

INK, FAINT = "#1c2430", "#8a93a0"
# Okabe and Ito's palette for colour-blind readers, with a darker stand-in for its yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c7a1e")


@dataclass
class Cell:
    """One cell: `text` and `detail` are for readers, and `values` for the CSV file.

    The key "" of `values` goes under the column's own name, and any other is appended to it.
    """

    text: str
    values: dict[str, float | str]
    detail: str = ""
    best: bool = False
    change: Literal["", "better", "worse"] = ""
    unsupported: bool = False
    unsure: bool = False
    """Whether it is marked as high, though that could be chance."""

    @classmethod
    def name(cls, text: str, key: str | None = None) -> "Cell":
        """Return a cell of text. `key` stands for it in the CSV file."""
        return cls(text, {"": text if key is None else key})

    @classmethod
    def count(cls, number: float) -> "Cell":
        """Return a cell that holds a whole number, or is empty for NaN."""
        if math.isnan(number):
            return cls("\N{EN DASH}", {"": number})
        return cls(f"{int(number):,}", {"": int(number)})


@dataclass
class Table:
    """`columns` maps each name in the CSV file to its heading. The first `names` hold text."""

    name: str
    title: str
    caption: str
    columns: dict[str, str]
    rows: list[list[Cell]]
    names: int = 1
    folded: bool = False
    kind: str = "table"
    last: str | None = None
    """A key of cells' `values` whose columns go at the end of the CSV file."""


@dataclass
class Picture:
    """A figure that lies in `figures/<name>.png` and `.pdf`."""

    name: str
    title: str
    caption: str
    folded: bool = False
    kind: str = "picture"


@dataclass
class Section:
    """Exhibits that answer one question."""

    title: str
    exhibits: list[Table | Picture] = field(default_factory=list)
    introduction: str = ""


@dataclass
class Chapter:
    """A numbered part of the page. Its sections and sheets may be as they were read from JSON."""

    title: str
    sections: list[Any]
    figures: Path | None = None
    notes: list[str] = field(default_factory=list)
    sheets: list[tuple[Path, Any]] = field(default_factory=list)
    """Sheets of faces, each with the folder of its pictures."""
    listings: dict[str, str] = field(default_factory=dict)
    about: str = ""
    """A sentence from which a reader can tell whether to skip it."""

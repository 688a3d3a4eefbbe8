"""A table's schema: its file, its columns in order, what each holds, and which may name someone.

Tables are read back by their schemas, so that the identity `007` and the group `NA` stay text.
`report/pseudonyms.py` goes by them too, and withholds a column that its schema does not declare.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Literal

Kind = Literal["number", "whole", "text", "note", "person", "photo", "group", "value"]
NUMERIC: tuple[Kind, ...] = ("number", "whole")


@dataclass(frozen=True)
class Column:
    """One column. The functions below make one of each kind."""

    name: str
    holds: str
    kind: Kind = "number"
    of: str = ""
    """For a `value`: the column that says, row by row, which of the user's columns it is from."""
    unless: str = ""
    """For a `value`: a column that is filled in the rows where this one holds our own words."""
    optional: bool = False
    """Whether only some studies have it."""


number = partial(Column, kind="number")
"""Read as a float, which is NaN where the cell is empty."""
whole = partial(Column, kind="whole")
"""An integer that is never empty."""
text = partial(Column, kind="text")
"""Words of evenface's or names from the config, which never name a person."""
note = partial(Column, kind="note")
"""A sentence that may name a group, in single quotes."""
person = partial(Column, kind="person")
photo = partial(Column, kind="photo")
group = partial(Column, kind="group")
value = partial(Column, kind="value")
"""A value from one of the user's columns, which may be anything, such as an operator's name."""


def interval(of: str, prefix: str = "") -> tuple[Column, Column]:
    """Return the columns `<of>_low` and `<of>_high`, or those that start with another `prefix`."""
    return (
        number(f"{prefix or of}_low", f"The lower end of the 95% interval of `{of}`"),
        number(f"{prefix or of}_high", "Its upper end"),
    )


def estimate(name: str, holds: str) -> tuple[Column, Column, Column]:
    """Return a number's column, and the two of its interval."""
    return number(name, holds), *interval(name)


@dataclass(frozen=True)
class Ranking:
    """The order of a table that lists people or photos. Rows that tie are ordered by name."""

    by: str
    within: tuple[str, ...]
    """The columns that divide the table into lists."""
    longest: int | None = None
    """The number of rows at which a list is cut off, if it is."""


@dataclass(frozen=True)
class Schema:
    """One table."""

    file: str
    """Its path from the folder of its data set, its model or its classifier."""
    rows: str
    """What it has a row for."""
    columns: Sequence[Column]
    further_columns: bool = False
    """Whether the user's own columns follow these. They are text, and are never passed on."""
    ranking: Ranking | None = None
    ordered_sides: tuple[str, str | int] | None = None
    """A column and a value that mark the rows whose sides `_a` and `_b` differ in meaning. In
    other rows the sides are in the order of their names, which pseudonyms must not give away."""
    quotes_numbers_of: str = ""
    """The column that says which of the user's columns a row quotes, as a percentile does."""
    face_sheets: Mapping[str, str] = field(default_factory=dict)
    """For a list of pairs, the title of each `kind` of row, in a report that shows faces."""

    @property
    def name(self) -> str:
        """The stem of its file."""
        return PurePath(self.file).stem

    @property
    def names(self) -> list[str]:
        """The names of its columns."""
        return [column.name for column in self.columns]

    def names_of(self, *kinds: Kind) -> list[str]:
        """Return the names of the columns of these kinds."""
        return [column.name for column in self.columns if column.kind in kinds]

    def without(self, *names: str) -> list[str]:
        """Return the names of its other columns, for a table that gets these ones later."""
        return [name for name in self.names if name not in names]

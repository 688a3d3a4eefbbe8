"""A rate by category of pair and by group. A category is the values of a pair's two photos."""

from collections.abc import Mapping, Sequence

import pandas as pd

from evenface.core.results import Value
from evenface.groups import ALL
from evenface.report import cells
from evenface.report.exhibits import Cell
from evenface.report.study_tables import Body
from evenface.wording import group_label


def rate_in(row: pd.Series, columns: Sequence[str]) -> Value:
    """Return a row's rate. The first four `columns` name it, its limits and its support."""
    value, low, high, supported = (row[column] for column in columns[:4])
    return Value(value, ci_low=low, ci_high=high, supported=supported)


def category_table(
    categories: Sequence[str],
    rows: Mapping[str, Sequence[pd.Series]],
    name: str,
    columns: Sequence[str],
) -> Body:
    """Return the table of the `fmr` or the `fnmr`.

    Args:
        rows: each group's row for each category, and then for all its pairs.
        columns: those of `rate_in`, and then the names of a row's errors and of its pairs.
    """
    headings = {"category": "Category"}
    body = [[*map(Cell.name, categories), Cell.name("All", ALL)]]
    for group, own in rows.items():
        headings |= {
            f"{group} {name}": f"{group_label(group)}: {name.upper()} (%)",
            f"{group} errors": "Errors",
        }
        body.append([cells.measured(rate_in(row, columns), name) for row in own])
        body.append([_errors(*(int(row[column]) for column in columns[4:])) for row in own])
    return headings, cells.as_rows(body)


def _errors(errors: int, pairs: int) -> Cell:
    return Cell(f"{errors:,}", {"": errors, "of": pairs}, f"of {pairs:,}")

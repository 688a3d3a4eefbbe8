"""From measurements to the cells of a table."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from evenface.exhibits import Cell
from evenface.exhibits.display_names import calibrator_label, group_label
from evenface.study.results import Results, Value
from evenface.util import wording
from evenface.util.groups import ALL
from evenface.util.names import BASELINE, FOLD_MEAN, POOLED

INTERVALS = "Beneath each value is its 95% interval."
CLEAR_CHANGES = (
    f"{INTERVALS} A tick or cross marks an interval that excludes zero, with no allowance for "
    "their number."
)
PAPERS = "As in the papers, only the list in pairs.csv is counted"
SPREAD = f"{PAPERS}, each fold alone. These are the mean and standard deviation over folds."
KEY = {POOLED: f"{PAPERS}, with all folds pooled. {INTERVALS}", FOLD_MEAN: SPREAD}
Body = tuple[dict[str, str], list[list[Cell]]]
"""A table's columns and rows."""


def measured(estimate: Value, metric: str) -> Cell:
    """Return a value with its interval or its spread. A clear difference is marked as such."""
    cell = Cell(wording.number(estimate.value, metric), {"": estimate.value})
    if not math.isnan(estimate.sd):
        cell.detail = f"± {wording.number(estimate.sd, metric)}"
        cell.values["sd"] = estimate.sd
    if not math.isnan(estimate.ci_low):
        low, high = (wording.number(limit, metric) for limit in (estimate.ci_low, estimate.ci_high))
        low = "0" if 0 <= estimate.ci_low < estimate.value / 100 else low
        cell.detail = f"{low} to {high}"
        if estimate.value == estimate.ci_low == 0 and metric in ("fmr", "fnmr"):
            cell.text, cell.detail = "none seen", f"at most {high}"
        cell.values |= {"ci_low": estimate.ci_low, "ci_high": estimate.ci_high}
        if wording.is_difference(metric) and (estimate.ci_low > 0 or estimate.ci_high < 0):
            cell.change = (
                "better" if estimate.ci_low * wording.kind_of(metric).better > 0 else "worse"
            )
    if not math.isnan(estimate.supported):
        cell.unsupported = not estimate.supported and not math.isnan(estimate.value)
        cell.values["supported"] = int(estimate.supported)
    return cell


def column(
    results: Results,
    methods: Sequence[str],
    metric: str,
    group: str,
    scope: str,
    ranked: bool = False,
) -> list[Cell]:
    """Return a cell for each method. With `ranked`, mark the best, and each against beta.

    A value that too few pairs support gets neither mark, and no other is bold in its place.
    """
    estimates = [results.get(method, metric, group, scope) for method in methods]
    cells = [measured(value, metric) for value in estimates]
    if ranked:
        sign = wording.kind_of(metric).better
        best = max((sign * v.value for v in estimates if not math.isnan(v.value)), default=math.nan)
        baseline = results.get(BASELINE, metric, group, scope).value
        for cell, value in zip(cells, estimates, strict=True):
            if cell.unsupported:
                continue
            cell.best = cell.text == wording.number(sign * best, metric) != wording.EMPTY
            gain = sign * (value.value - baseline)
            if not math.isnan(gain) and cell.text != wording.number(baseline, metric):
                cell.change = "better" if gain > 0 else "worse"
    return cells


def method_names(methods: Sequence[str]) -> list[Cell]:
    """Return the column that names the methods."""
    return [Cell.name(calibrator_label(method), method) for method in methods]


def as_rows(columns: Sequence[Sequence[Cell]]) -> list[list[Cell]]:
    """Turn columns into rows."""
    return [list(row) for row in zip(*columns, strict=True)]


def rate_of(point: pd.Series, name: str) -> Value:
    """Return the `fmr` or the `fnmr` of a row of `operating_points.csv`."""
    supported = point[f"{name}_supported"]
    limits = {"ci_low": point[f"{name}_low"], "ci_high": point[f"{name}_high"]}
    return Value(point[name], supported=supported, **limits)


def group_headings(groups: Sequence[str], *taken: str) -> dict[str, str]:
    """Return a column for each group, under a name that none of the table's others has."""
    reserved = ("calibrator", "mean_auroc", "min_auroc", *taken)
    return {f"group {name}" if name in reserved else name: group_label(name) for name in groups}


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
    for group, group_rows in rows.items():
        headings |= {
            f"{group} {name}": f"{group_label(group)}: {name.upper()} (%)",
            f"{group} errors": "Errors",
        }
        body.append([measured(rate_in(row, columns), name) for row in group_rows])
        body.append([_errors(*(int(row[column]) for column in columns[4:])) for row in group_rows])
    return headings, as_rows(body)


def _errors(errors: int, pairs: int) -> Cell:
    return Cell(f"{errors:,}", {"": errors, "of": pairs}, f"of {pairs:,}")

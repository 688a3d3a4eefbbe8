"""From measurements to the cells of a table."""

import math
from collections.abc import Sequence

from evenface import wording
from evenface.core.names import BASELINE, FOLD_MEAN, POOLED
from evenface.core.results import Results, Value
from evenface.report.exhibits import Cell

INTERVALS = "Beneath each value is its 95% interval."
CLEAR_CHANGES = (
    f"{INTERVALS} A tick or cross marks an interval that excludes zero, with no allowance for "
    "their number."
)
PAPERS = "As in the papers, only the list in pairs.csv is counted"
SPREAD = f"{PAPERS}, each fold alone. These are the mean and standard deviation over folds."
KEY = {POOLED: f"{PAPERS}, with all folds pooled. {INTERVALS}", FOLD_MEAN: SPREAD}


def measured(found: Value, metric: str) -> Cell:
    """Return a value with its interval or its spread. A clear difference is marked as such."""
    cell = Cell(wording.number(found.value, metric), {"": found.value})
    if not math.isnan(found.sd):
        cell.detail = f"± {wording.number(found.sd, metric)}"
        cell.values["sd"] = found.sd
    if not math.isnan(found.ci_low):
        low, high = (wording.number(limit, metric) for limit in (found.ci_low, found.ci_high))
        low = "0" if 0 <= found.ci_low < found.value / 100 else low
        cell.detail = f"{low} to {high}"
        if found.value == found.ci_low == 0 and metric in ("fmr", "fnmr"):
            cell.text, cell.detail = "none seen", f"at most {high}"
        cell.values |= {"ci_low": found.ci_low, "ci_high": found.ci_high}
        if wording.is_difference(metric) and (found.ci_low > 0 or found.ci_high < 0):
            cell.change = "better" if found.ci_low * wording.kind_of(metric).better > 0 else "worse"
    if not math.isnan(found.supported):
        cell.unsupported = not found.supported and not math.isnan(found.value)
        cell.values["supported"] = int(found.supported)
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
    found = [results.get(method, metric, group, scope) for method in methods]
    cells = [measured(value, metric) for value in found]
    if ranked:
        sign = wording.kind_of(metric).better
        best = max((sign * v.value for v in found if not math.isnan(v.value)), default=math.nan)
        baseline = results.get(BASELINE, metric, group, scope).value
        for cell, value in zip(cells, found, strict=True):
            if cell.unsupported:
                continue
            cell.best = cell.text == wording.number(sign * best, metric) != wording.EMPTY
            gain = sign * (value.value - baseline)
            if not math.isnan(gain) and cell.text != wording.number(baseline, metric):
                cell.change = "better" if gain > 0 else "worse"
    return cells


def method_names(methods: Sequence[str]) -> list[Cell]:
    """Return the column that names the methods."""
    return [Cell.name(wording.calibrator_label(method), method) for method in methods]


def as_rows(columns: Sequence[Sequence[Cell]]) -> list[list[Cell]]:
    """Turn columns into rows."""
    return [list(row) for row in zip(*columns, strict=True)]

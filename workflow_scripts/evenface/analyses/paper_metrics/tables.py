"""The tables that compare the calibrators of one data set and model."""

from collections.abc import Sequence

import pandas as pd

from evenface.exhibits import Cell, cells
from evenface.exhibits.cells import Body, group_headings, rate_of
from evenface.stats.standing import compared
from evenface.study.results import OperatingPoint, Results, Value
from evenface.util import wording
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import DELTA, FOLD_MEAN, POOLED, RAW, at

PAPERS_SIGN = "pooled_minus_group"
FITS_KEY = (
    "Means over folds, of a fit on everyone (pooled) and of one on the group alone. Δ is pooled "
    "less group, so it is negative where the fit on everyone serves the group better."
)


def by_metric(
    results: Results, methods: Sequence[str], metrics: Sequence[str], scope: str = POOLED
) -> Body:
    """A row for each method and a column for each metric, for everyone."""
    columns = [cells.column(results, methods, metric, ALL, scope) for metric in metrics]
    headings = {"calibrator": "Calibrator"} | {name: wording.heading(name) for name in metrics}
    return headings, cells.as_rows([cells.method_names(methods), *columns])


def by_group(results: Results, methods: Sequence[str], metric: str) -> Body:
    """A row for each method and a column for each group."""
    groups = [ALL, *results.groups]
    columns = [cells.column(results, methods, metric, group, POOLED) for group in groups]
    headings = {"calibrator": "Calibrator"} | group_headings(groups)
    return headings, cells.as_rows([cells.method_names(methods), *columns])


def group_auroc(results: Results) -> Body:
    """Table 1 of the Adaptive Calibration paper."""
    methods = results.calibrators or [RAW]
    groups = [group for group in results.groups if group not in NOT_IN_GAPS]
    wanted = [*(("auroc", group) for group in groups), ("mean_auroc", ALL), ("min_auroc", ALL)]
    columns = [cells.column(results, methods, *key, FOLD_MEAN, ranked=True) for key in wanted]
    headings = {"calibrator": "Calibrator"} | group_headings(groups)
    headings |= {"mean_auroc": "Average", "min_auroc": "Lowest"}
    return headings, cells.as_rows([cells.method_names(methods), *columns])


def points_by_group(results: Results, name: str, operating_point: OperatingPoint) -> Body:
    """A row for each method, with each group's `fmr` or `fnmr` from the operating points."""
    rows = [
        [
            label,
            *(
                cells.measured(rate_of(point, name), name)
                for _, point in results.points(method, operating_point).iterrows()
            ),
        ]
        for method, label in zip(results.methods, cells.method_names(results.methods), strict=True)
    ]
    return {"calibrator": "Calibrator"} | group_headings([ALL, *results.groups]), rows


def overall(results: Results) -> Body:
    """A row for each method: everyone's FNMR and the highest group's FMR, and the list's scores."""
    headings, rows = by_metric(results, results.methods, ["auroc", "log_loss", "ece"])
    for target in results.targets:
        for name in ("fnmr", "worst_fmr")[: 1 + results.has_gaps]:
            headings[at(name, target)] = wording.heading(at(name, target))
            for row, method in zip(rows, results.methods, strict=True):
                points = results.points(method, OperatingPoint(target))
                fmrs = compared(points["fmr"]).fillna(-1)
                group, rate = (ALL, "fnmr") if name == "fnmr" else (fmrs.idxmax(), "fmr")
                row.append(cells.measured(rate_of(points.loc[group], rate), rate))
    return headings, rows


def changes_by_group(results: Results, methods: Sequence[str], target: float) -> Body:
    """Two rows for each calibrator, with the change from beta in each group's FMR and FNMR."""
    groups, rows = [ALL, *results.groups], []
    for label, method in zip(cells.method_names(methods), methods, strict=True):
        for name in ("fmr", "fnmr"):
            changes = (results.change(method, name, target, group) for group in groups)
            rows.append([label, Cell.name(name.upper(), name)])
            rows[-1] += [cells.measured(change, DELTA[name]) for change in changes]
    return {"calibrator": "Calibrator", "rate": "Rate"} | group_headings(groups, "rate"), rows


def group_fits(fits: pd.DataFrame) -> Body:
    """Table 3 of the Adaptive Calibration paper, from one calibrator's rows.

    A difference is shown with the paper's sign. Its own CSV column has the opposite one.
    """
    headings = {"group": "Group"}
    columns = [[Cell.name(group) for group in fits["group"]]]
    for metric in ("log_loss", "ece"):  # the paper prints both as fractions
        pooled, per_group = fits[f"{metric}_pooled"], fits[f"{metric}_group"]
        label = wording.kind_of(metric).label
        headings[f"{metric}_pooled"] = f"{label}, pooled"
        headings[f"{metric}_group"] = f"{label}, group"
        headings[f"{metric}_difference"] = "Δ"
        for values in (pooled, per_group):
            columns.append([cells.measured(Value(value), "log_loss") for value in values])
        columns.append(
            [
                Cell(wording.number(value, DELTA["log_loss"]), {"": -value, PAPERS_SIGN: value})
                for value in pooled - per_group
            ]
        )
    return headings, cells.as_rows(columns)

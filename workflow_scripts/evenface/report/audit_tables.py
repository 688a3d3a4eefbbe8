"""The tables of an audit: thresholds, suspects, and model against model."""

import math

import pandas as pd

from evenface import wording
from evenface.core.names import RAW, delta
from evenface.core.results import Results, Value
from evenface.groups import ALL
from evenface.report import cells
from evenface.report.exhibits import Cell, Table
from evenface.report.study_tables import Body, rate_of
from evenface.report.thresholds import shortened

KINDS = {
    "false_match": "False match",
    "false_non_match": "False non-match",
    "one_person_two_names": "One person, two names",
    "photo_of_someone_else": "A photo of someone else",
}


def _rounded(value: float, digits: int) -> Cell:
    return Cell(wording.EMPTY if math.isnan(value) else f"{value:.{digits}g}", {"": value})


def thresholds_for_targets(results: Results) -> Body:
    """The raw threshold for each target, under both tie rules."""
    rows, rule = [], ">"
    for where in (where for where in results.wheres if not where.in_use):
        point = results.points(RAW, where).loc[ALL]
        rule = point["match_rule"]
        rows.append(
            [
                Cell(wording.rate(where.target), {"": where.target}),
                *(
                    Cell(shortened(point, column), {"": point[column]})
                    for column in ("threshold", "lowest_match")
                ),
                *(cells.measured(rate_of(point, name), name) for name in ("fmr", "fnmr")),
            ]
        )
    headings = {"target_fmr": "Target FMR", "threshold": f"Match if {rule}"}
    return headings | {"inclusive": f"Match if {rule}=", "fmr": "FMR (%)", "fnmr": "FNMR (%)"}, rows


def label_errors(table: pd.DataFrame) -> Body:
    """Rows of `label_errors.csv`."""
    rows = []
    for row in table.itertuples():
        names = row.kind == "one_person_two_names"
        across = (
            ""
            if not names or math.isnan(row.across_folds)
            else ("no", "yes")[int(row.across_folds)]
        )
        texts = row.identity_a if names else row.path_a, row.identity_b, across
        rows.append(
            [
                Cell.name(KINDS[row.kind], row.kind),
                *map(Cell.name, texts),
                _rounded(row.evidence, 3),
                _rounded(row.score, 4),
            ]
        )
    headings = {"kind": "Suspicion", "first": "Name or photo", "identity": "Name"}
    return headings | {
        "across_folds": "Across folds",
        "evidence": "Evidence",
        "score": "Mean score",
    }, rows


def before_and_after(points: pd.DataFrame, cleaned: pd.DataFrame) -> Body:
    """Each group's rates with and without some pairs."""
    headings = {"group": "Group", "pairs_left_out": "Pairs left out"}
    for name in ("fmr", "fnmr"):
        headings |= {name: f"{name.upper()} (%)", f"{name}_without": "without them"}
    rows = []
    for group in points.index.intersection(cleaned.index, sort=False):
        both = points.loc[group], cleaned.loc[group]
        before, after = (row["impostors"] + row["genuine"] for row in both)
        rates = [
            cells.measured(rate_of(row, name), name) for name in ("fmr", "fnmr") for row in both
        ]
        rows.append(
            [Cell.name(wording.group_label(group), group), Cell.count(before - after), *rates]
        )
    return headings, rows


def worst_errors(table: pd.DataFrame) -> Body:
    """Rows of `worst_errors.csv`. A side goes by its path, or else by its identity."""
    rows = [
        [
            Cell.name(row.group),
            Cell.name(KINDS[row.kind], row.kind),
            Cell.name(row.path_a or row.identity_a),
            Cell.name(row.path_b or row.identity_b),
            _rounded(row.score, 5),
        ]
        for row in table.itertuples()
    ]
    return {"group": "Group", "kind": "Error", "a": "One", "b": "The other", "score": "Score"}, rows


def error_identities(table: pd.DataFrame) -> Body:
    """Rows of `error_identities.csv`."""
    rows = [
        [
            Cell.name(row.group),
            Cell.name(KINDS[row.kind], row.kind),
            Cell.name(row.identity),
            Cell(
                f"{row.errors:,.0f}",
                {"": row.errors, "share": row.share},
                f"{row.share:.0%} of the group's",
            ),
        ]
        for row in table.itertuples()
    ]
    return {"group": "Group", "kind": "Error", "identity": "Person", "errors": "Errors"}, rows


def model_comparison(dataset: str, comparison: pd.DataFrame) -> Table:
    """The paired differences of `comparison.csv`, with a row for each model and group."""
    metrics = list(comparison["metric"].unique())
    rows = []
    for (model, group), own in comparison.groupby(["model", "group"], sort=False):
        found = own.set_index("metric").reindex(metrics)
        differences = [
            cells.measured(
                Value(row.difference, math.nan, row.ci_low, row.ci_high, row.supported),
                delta(row.Index),
            )
            for row in found.itertuples()
        ]
        rows.append([Cell.name(model), Cell.name(wording.group_label(group), group), *differences])
    headings = {"model": "Model", "group": "Group"}
    headings |= {metric: wording.heading(delta(metric)) for metric in metrics}
    listed, counted = comparison["pairs"].iloc[[0, -1]]
    caption = (
        f"Each model less {comparison['baseline'].iloc[0]}, on the raw scores. AUROC is that of "
        f"the {listed:,.0f} listed pairs that all scored. Error rates count {counted:,.0f} pairs, "
        f"at equal overall FMR. {cells.CLEAR_CHANGES}"
    )
    return Table(f"models_{dataset}", "Model against model", caption, headings, rows, names=2)

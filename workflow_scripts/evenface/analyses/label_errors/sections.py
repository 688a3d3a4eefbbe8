"""The section on the people behind the errors, and on labels that are likely wrong."""

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenface.exhibits import Cell, Section, cells
from evenface.exhibits.builder import Builder
from evenface.exhibits.cells import Body, rate_of
from evenface.exhibits.display_names import group_label
from evenface.study.results import Results
from evenface.util import wording
from evenface.util.names import RAW

MOST_LABEL_ERRORS = 10
KINDS = {
    "false_match": "False match",
    "false_non_match": "False non-match",
    "one_person_two_names": "One person, two names",
    "photo_of_someone_else": "A photo of someone else",
}


@dataclass
class LabelErrorSections(Builder):
    """Builds the section from the tables of the same names."""

    worst_errors: pd.DataFrame
    error_identities: pd.DataFrame
    label_errors: pd.DataFrame
    without_label_errors: pd.DataFrame

    def people(self) -> Section:
        """Return the section on the worst errors and on labels that are likely wrong."""
        point, exhibits = self.results.reported_points[0], []
        if len(self.label_errors):
            caption = (
                f"{len(self.label_errors):,} in all, in label_errors.csv. Evidence is how many "
                "times closer two names are than their next neighbours, or how many times further "
                "a photo is from its name than from others. The model may confuse look-alikes: "
                "check the photos. Two names in different folds let a calibrator see a person "
                "whom it is then tested on."
            )
            body = _label_errors(self.label_errors.groupby("kind").head(MOST_LABEL_ERRORS))
            exhibits.append(
                self.table("label_errors", "Likely label errors", caption, body, names=4)
            )
            cleaned = point.of(self.without_label_errors).set_index("group")
            body = _before_and_after(self.results.points(RAW, point), cleaned)
            caption = (
                "The same threshold, without the pairs that those errors would make wrong. Every "
                "other figure keeps them. Removing what a model finds hard flatters it."
            )
            title = f"Rates without the likely label errors, at {point.title}"
            exhibits.append(self.table("without_label_errors", title, caption, body))
        for name, title, build in (
            ("worst_errors", "The worst errors of each group", _worst_errors),
            ("error_identities", "The people in most errors", _error_identities),
        ):
            if len(table := getattr(self, name)):
                body = build(table)
                exhibits.append(
                    self.table(name, title, f"At {point.title}.", body, True, len(body[0]) - 1)
                )
        introduction = "" if len(self.label_errors) else "No label was flagged as likely wrong."
        if self.results.nameless:
            introduction = "The pairs name no identities, so no label could be checked."
        return Section("The people behind the errors", list(exhibits), introduction)


def _rounded(value: float, digits: int) -> Cell:
    return Cell(wording.EMPTY if math.isnan(value) else f"{value:.{digits}g}", {"": value})


def _label_errors(table: pd.DataFrame) -> Body:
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


def _before_and_after(points: pd.DataFrame, cleaned: pd.DataFrame) -> Body:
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
        rows.append([Cell.name(group_label(group), group), Cell.count(before - after), *rates])
    return headings, rows


def _worst_errors(table: pd.DataFrame) -> Body:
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


def _error_identities(table: pd.DataFrame) -> Body:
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


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the tables of suspects and of the worst errors."""
    names = "worst_errors", "error_identities", "label_errors", "without_label_errors"
    tables = {name: results.tables[name] for name in names}
    return [LabelErrorSections(results, figures, **tables).people()]

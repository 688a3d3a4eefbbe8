"""The groups that fail to enrol or to be acquired most often, as findings and as a section."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evenface.exhibits import Cell, Section, Table, cells
from evenface.exhibits.disparities import (
    ANOTHER_WAY,
    Disparity,
    ErrorKind,
    FurtherError,
    rates_by_group,
)
from evenface.exhibits.display_names import group_label
from evenface.exhibits.findings import Finding
from evenface.stats.standing import is_compared
from evenface.study.results import Results, Value
from evenface.util import wording

NO_FACE = ErrorKind(
    name="no_face",
    title="No usable face",
    meaning="The photo gives nothing to compare",
    suffers="turned away because no face is found",
    happens="attempts give no usable face",
    safeguard=ANOTHER_WAY,
)


@dataclass(frozen=True, kw_only=True)
class FailureFinding(Finding):
    """The group that one kind of failure falls on most, and the `share` of its `unit` that fail."""

    kind: str
    unit: str
    group: str
    share: float


def findings(results: Results) -> Iterator[FailureFinding]:
    """Name the group that fails clearly more often than the others, in people if that shows."""
    for kind, table in results.tables["failures"].groupby("kind", sort=False):
        if (raised := table[table["raised"] == 1]).empty:
            continue
        unit = raised["unit"].iloc[0]
        groups = table[(table["unit"] == unit) & is_compared(table["group"])]
        worst = groups[groups["raised"] == 1].nlargest(1, "share").iloc[0]
        best = groups.nsmallest(1, "share").iloc[0]
        low, high = (wording.percent(worst[f"share_{end}"]) for end in ("low", "high"))
        yield FailureFinding(
            kind=worst["kind"],
            unit=unit,
            group=worst["group"],
            share=worst["share"],
            text=f"{_label(str(kind))} falls most on '{worst['group']}': {worst['failed']:,.0f} "
            f"of its {worst['total']:,.0f} {unit}, or {wording.percent(worst['share'])} ({low} to "
            f"{high}), against {best['failed']:,.0f} of {best['total']:,.0f} for "
            f"'{best['group']}'.",
        )


def further_errors(results: Results) -> list[FurtherError]:
    """Return, for the first screen, the first kind of failure and unit that names a group."""
    tables = results.tables["failures"].set_index("group").groupby(["kind", "unit"], sort=False)
    rows = max((rows for _, rows in tables), key=lambda rows: bool(rows["raised"].any()))
    disparity = Disparity.of(NO_FACE, rates_by_group(rows, "share"), rows["total"], rows["raised"])
    return [FurtherError(disparity=disparity, covers_unscored_pairs=True)]


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the table, if any photo failed or the study has roles."""
    table = results.tables["failures"]
    if not table["failed"].any() and table["kind"].nunique() == 1:
        return []
    names = list(table["group"].unique())
    headings = {"group": "Group"}
    columns = [[Cell.name(group_label(name), name) for name in names]]
    for (kind, unit), rows in table.groupby(["kind", "unit"], sort=False):
        headings[f"{kind}_{unit}"] = f"{_label(str(kind))}: {unit} (%)"
        columns.append([*map(_cell, rows.set_index("group").reindex(names).itertuples())])
    caption = (
        f"{results.subject} A photo fails if it is missing or unreadable, or if no face is found "
        "in it. A person fails to enrol if all of their enrolment photos do, and to be acquired if "
        f"all of their other photos do. FMR and FNMR leave these out. {cells.INTERVALS}"
    )
    title = "Photos and people that gave no face"
    return [
        Section("Failures", [Table("failures", title, caption, headings, cells.as_rows(columns))])
    ]


def _cell(row: Any) -> Cell:
    share = Value(row.share, np.nan, row.share_low, row.share_high, row.supported)
    cell = cells.measured(share, "fnmr")
    cell.text += f" ({row.failed:,.0f} of {row.total:,.0f})" if row.total > 0 else ""
    cell.values |= {"failed": row.failed, "total": row.total}
    return cell


def _label(kind: str) -> str:
    return kind.replace("_", " ").capitalize()

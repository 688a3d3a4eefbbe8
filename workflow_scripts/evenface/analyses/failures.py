"""Failure to enrol and failure to acquire, by group, in people and in photos.

A photo fails if it gives no face. A person fails if all their photos of that role do. Without
roles nothing is enrolled, and every photo is an attempt to acquire a face.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenface import wording
from evenface.analyses import Analysis
from evenface.core import intervals
from evenface.core.breakdowns import by_value
from evenface.core.people import People
from evenface.core.results import Results, Tables, Value
from evenface.core.sources import Block
from evenface.core.study import Study
from evenface.core.support import enough, expected_fnmr
from evenface.core.tally import Tally
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.protocol.roles import ENROLMENT, PROBE
from evenface.report import cells
from evenface.report.exhibits import Cell, Section, Table

ANALYSIS = Analysis(
    rule="failures", reads=("photos",), outputs=("failures.csv",), when="detector", order=12
)
KINDS = {ENROLMENT: "failure_to_enrol", PROBE: "failure_to_acquire"}
COLUMNS = [
    *("kind", "unit", "group", "total", "failed"),
    *("share", "share_low", "share_high", "supported", "raised"),
]


@dataclass
class Settings:
    """It needs no keys."""


def run(study: Study, settings: Settings) -> Tables:
    """Return a row for each kind of failure, unit and group."""
    photos = study.photos.assign(failed=study.photos["status"] != "ok")
    attempts = {}
    for role, own in photos.groupby("role") if "role" in photos else [(PROBE, photos)]:
        if role in KINDS:
            named = own[own["identity"] != ""].groupby(["identity", "group"], as_index=False)
            attempts[KINDS[role], "people"] = named["failed"].all()
            attempts[KINDS[role], "photos"] = own
    tables = [
        _shares(own, len(attempts)).assign(kind=kind, unit=unit)
        for (kind, unit), own in attempts.items()
        if len(own)
    ]
    return {"failures": pd.concat(tables, ignore_index=True)[COLUMNS]}


def _shares(attempts: pd.DataFrame, claims: int) -> pd.DataFrame:
    """One person's photos tend to fail together, so each is tallied as a pair of that person's."""
    by_group, rows = by_value(attempts["group"]), np.arange(len(attempts))
    failed = attempts["failed"].to_numpy(dtype=bool)
    tally = Tally(by_group, People(attempts["identity"]), 1)
    tally.add(Block(rows, rows, failed), [failed])
    names, (errors, total), share = np.array([ALL, *by_group.names]), tally.counts(0), tally.rate(0)
    # Without a failure, nothing shows that a person's photos would fail apart.
    share = replace(share, trials=share.people)
    low, high = intervals.reported_interval(share)
    supported = enough(share.value, total, tally.people(), expected_fnmr(share.value[0]))
    compared = ~np.isin(names, [ALL, *NOT_IN_GAPS]) & (total > 0)
    raised = np.zeros(len(names), dtype=int)
    if compared.sum() > 1:
        raised[compared] = intervals.above_another(share.at(compared), claims)
    found = {"group": names, "total": total, "failed": errors, "share": share.value}
    found |= {"share_low": low, "share_high": high, "supported": supported.astype(int)}
    return pd.DataFrame(found | {"raised": raised})[total > 0]


def findings(results: Results) -> Iterator[dict[str, Any]]:
    """Name the groups that fail clearly more often than another, in people if that shows."""
    for kind, table in results.tables["failures"].groupby("kind", sort=False):
        if (raised := table[table["raised"] == 1]).empty:
            continue
        unit = raised["unit"].iloc[0]
        own = table[(table["unit"] == unit) & ~table["group"].isin([ALL, *NOT_IN_GAPS])]
        worst = own[own["raised"] == 1].nlargest(1, "share").iloc[0]
        best = own.nsmallest(1, "share").iloc[0]
        low, high = (wording.percent(worst[f"share_{end}"]) for end in ("low", "high"))
        yield {
            **worst[["kind", "unit", "group", "share"]],
            "text": f"{_label(str(kind))} falls most on '{worst['group']}': {worst['failed']:,.0f} "
            f"of its {worst['total']:,.0f} {unit}, or {wording.percent(worst['share'])} ({low} to "
            f"{high}), against {best['failed']:,.0f} of {best['total']:,.0f} for "
            f"'{best['group']}'.",
        }


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the table, if any photo failed or the study has roles."""
    table = results.tables["failures"]
    if not table["failed"].any() and table["kind"].nunique() == 1:
        return []
    names = list(table["group"].unique())
    headings = {"group": "Group"}
    columns = [[Cell.name(wording.group_label(name), name) for name in names]]
    for (kind, unit), own in table.groupby(["kind", "unit"], sort=False):
        headings[f"{kind}_{unit}"] = f"{_label(str(kind))}: {unit} (%)"
        columns.append([*map(_cell, own.set_index("group").reindex(names).itertuples())])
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
    found = Value(row.share, np.nan, row.share_low, row.share_high, row.supported)
    cell = cells.measured(found, "fnmr")
    cell.text += f" ({row.failed:,.0f} of {row.total:,.0f})" if row.total > 0 else ""
    cell.values |= {"failed": row.failed, "total": row.total}
    return cell


def _label(kind: str) -> str:
    return kind.replace("_", " ").capitalize()

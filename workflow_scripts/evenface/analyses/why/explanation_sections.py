"""The section on what goes with a group's gap."""

from pathlib import Path

import pandas as pd

from evenface.analyses.why import causes
from evenface.analyses.why.figures import PARTS, parts_of_gap
from evenface.exhibits import Cell, Picture, Section, Table, cells, style
from evenface.exhibits.builder import Builder
from evenface.exhibits.cells import Body
from evenface.study.results import Results, Value
from evenface.util import wording
from evenface.util.groups import ALL


class ExplanationSections(Builder):
    """Builds the sections from `explanations.csv`."""

    def explanations(self) -> list[Section]:
        """Return a table for each gap, and a figure at the first threshold that names its group."""
        exhibits: list[Table | Picture] = []
        drawn = set()
        for point, rows in causes.split_gaps(self.results):
            rate, group, reference, gap = rows.loc[ALL, ["rate", "group", "reference", "gap"]]
            rows = rows.drop(ALL) if len(rows) == 2 else rows
            labels = ["All together" if name == ALL else name for name in rows.index]
            stem = f"why_{rate}_{point.stem}"
            title = f"The {rate.upper()} of '{group}' against '{reference}', at {point.title}"
            skin = f" {causes.SKIN_TONE}" if "brightness" in rows.index else ""
            if (rate, group) not in drawn:
                drawn.add((rate, group))
                style.find_fonts(labels)
                caption = f"The dashed line is the whole gap, and bars are 95% intervals.{skin}"
                exhibits.append(self.picture(stem, title, caption, parts_of_gap(rows, labels)))
            caption = (
                f"The gap is {wording.number(gap, rate)} points. {cells.INTERVALS} Left out are "
                f"the group's pairs that are not like enough pairs of both groups.{skin}"
            )
            body = _parts(rows, labels)
            exhibits.append(self.table(stem, f"{title}, as a table", caption, body, folded=True))
        introduction = (
            "Pairs are sorted by the conditions of their photos, and the two groups are compared "
            "among pairs that are alike. The conditions' parts overlap, so they do not add up. "
            f"{causes.ASSOCIATION} The gate always judges the whole gap."
        )
        return [Section("What goes with the gap", exhibits, introduction)] if exhibits else []


def with_interval(row: pd.Series, name: str) -> Cell:
    value = Value(row[name], ci_low=row[f"{name}_low"], ci_high=row[f"{name}_high"])
    return cells.measured(value, "fnmr" if name == "fnmr" else "fmr_gap")


def _parts(rows: pd.DataFrame, labels: list[str]) -> Body:
    headings = {"condition": "Condition", "accounted": "Goes with it (points)"}
    headings |= {"remainder": "Remains (points)", "left_out": "Left out (%)"}
    return headings, [
        [
            Cell.name(label, str(name)),
            *(with_interval(row, part) for part in PARTS),
            cells.measured(Value(row["left_out"]), "fmr_gap"),
        ]
        for label, (name, row) in zip(labels, rows.iterrows(), strict=True)
    ]


def sections(results: Results, figures: Path) -> list[Section]:
    """Return a figure and a table for each gap that was split."""
    return ExplanationSections(results, figures).explanations()

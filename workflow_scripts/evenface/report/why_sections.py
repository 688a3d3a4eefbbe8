"""Why a group fails, and what a retake would buy."""

import pandas as pd

from evenface import wording
from evenface.core.results import Value
from evenface.groups import ALL
from evenface.report import cells
from evenface.report.builder import Builder
from evenface.report.exhibits import Cell, Picture, Section, Table
from evenface.report.figures import style, why
from evenface.report.study_tables import Body
from evenface.verdict import causes, retakes

MOST_GROUPS = 7


class WhySections(Builder):
    """Builds the sections from `explanations.csv` and `discard.csv`."""

    def explanations(self) -> list[Section]:
        """Return a table for each gap, and a figure at the first threshold that names its group."""
        exhibits: list[Table | Picture] = []
        drawn = set()
        for where, rows in causes.split_gaps(self.results):
            rate, group, reference, gap = rows.loc[ALL, ["rate", "group", "reference", "gap"]]
            rows = rows.drop(ALL) if len(rows) == 2 else rows
            labels = ["All together" if name == ALL else name for name in rows.index]
            stem = f"why_{rate}_{where.stem}"
            title = f"The {rate.upper()} of '{group}' against '{reference}', at {where.title}"
            skin = f" {causes.SKIN_TONE}" * ("brightness" in rows.index)
            if (rate, group) not in drawn:
                drawn.add((rate, group))
                style.find_fonts(labels)
                caption = f"The dashed line is the whole gap, and bars are 95% intervals.{skin}"
                exhibits.append(self.picture(stem, title, caption, why.parts_of_gap(rows, labels)))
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

    def retakes(self) -> list[Section]:
        """Return the curves of every filter, and a table of one step of each."""
        table, where = self.results.tables["discard"], self.results.wheres[0]
        if not (steps := list(retakes.usual_steps(table))):
            return []
        table = table[table["share"] <= retakes.MOST_SHARE]
        excess = (table["discarded"] - table["share"]).groupby(table["group"], sort=False).max()
        most = excess.drop(ALL).nlargest(MOST_GROUPS).index
        groups = [*(name for name in excess.index if name in most), ALL]  # the groups' own colours
        style.find_fonts([*table["group"].unique(), *table["condition"], *table["discards"]])
        titles = {step.loc[ALL, "condition"]: _title(step.loc[ALL]) for step in steps}
        skin = f" {retakes.DARK_SKIN}" * ("brightness" in titles)
        caption = (
            "Each condition has two panels. The first gives the FNMR of the pairs that are left. "
            "In the second, a group far above everyone is the one that the filter turns away."
        )
        chosen = f" The {MOST_GROUPS} groups that lose most are shown." * (
            len(excess) > len(groups)
        )
        title = f"FNMR against the share of photos discarded, at {where.title}"
        figure = why.discard_curves(table, titles, groups)
        exhibits: list[Table | Picture] = [
            self.picture("discard", title, caption + chosen + skin, figure)
        ]
        caption = (
            f"With nothing discarded, FNMR is {wording.percent(table['fnmr'].iloc[0])}. "
            f"{cells.INTERVALS} A cross marks a group that loses at least {retakes.LOPSIDED} times "
            f"the share that everyone else does, beyond chance.{chosen}{skin}"
        )
        exhibits.append(
            self.table("discard", "Who would be turned away", caption, _steps(steps, groups))
        )
        introduction = (
            "A quality filter discards the worst photos and asks for them again. The threshold is "
            "kept as it is, and a retake is assumed to be like the photos that passed."
        )
        return [Section("What a retake would buy", exhibits, introduction)]


def _title(step: pd.Series) -> str:
    name = retakes.condition_name(step["condition"])
    return f"By {name}" if pd.isna(step["cutoff"]) else f"{step['discards'].title()} {name} first"


def _with_interval(row: pd.Series, name: str) -> Cell:
    found = Value(row[name], ci_low=row[f"{name}_low"], ci_high=row[f"{name}_high"])
    return cells.measured(found, "fnmr" if name == "fnmr" else "fmr_gap")


def _parts(rows: pd.DataFrame, labels: list[str]) -> Body:
    headings = {"condition": "Condition", "accounted": "Goes with it (points)"}
    headings |= {"remainder": "Remains (points)", "left_out": "Left out (%)"}
    return headings, [
        [
            Cell.name(label, str(name)),
            *(_with_interval(row, part) for part in why.PARTS),
            cells.measured(Value(row["left_out"]), "fmr_gap"),
        ]
        for label, (name, row) in zip(labels, rows.iterrows(), strict=True)
    ]


def _steps(steps: list[pd.DataFrame], groups: list[str]) -> Body:
    headings = {"filter": "Photos discarded", "fnmr": "FNMR (%)"}
    headings |= {f"{g} discarded": f"{wording.group_label(g)}: lost (%)" for g in groups}
    rows = []
    for step in steps:
        everyone, hit = step.loc[ALL], retakes.turned_away(step)
        lost = {group: _with_interval(step.loc[group], "discarded") for group in groups}
        lost[ALL] = cells.measured(Value(everyone["share"]), "fmr_gap")
        if hit and hit[0] in lost:
            lost[hit[0]].change = "worse"
        name = retakes.filter_name(step)
        if not pd.isna(cutoff := everyone["cutoff"]):
            end = "or less" if everyone["discards"] == "lowest" else "or more"
            name = f"{retakes.condition_name(everyone['condition'])} {cutoff:.4g} {end}"
        rows.append([Cell.name(name), _with_interval(everyone, "fnmr"), *lost.values()])
    return headings, rows

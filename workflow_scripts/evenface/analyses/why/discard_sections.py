"""The section on what a quality filter would buy, and whom it would turn away."""

from pathlib import Path

import pandas as pd

from evenface.analyses.why import discard_findings
from evenface.analyses.why.explanation_sections import with_interval
from evenface.analyses.why.figures import discard_curves
from evenface.exhibits import Cell, Picture, Section, Table, cells, style
from evenface.exhibits.builder import Builder
from evenface.exhibits.cells import Body
from evenface.exhibits.display_names import group_label
from evenface.exhibits.rate_figures import line_looks
from evenface.study.results import Results, Value
from evenface.util import wording
from evenface.util.groups import ALL

MOST_GROUPS = 7


class DiscardSections(Builder):
    """Builds the section from `discard.csv`."""

    def retakes(self) -> list[Section]:
        """Return the curves of every filter, and a table of one step of each."""
        table, point = self.results.tables["discard"], self.results.reported_points[0]
        if not (steps := list(discard_findings.usual_steps(table))):
            return []
        table = table[table["share"] <= discard_findings.MOST_SHARE]
        excess = (table["discarded"] - table["share"]).groupby(table["group"], sort=False).max()
        most = excess.drop(ALL).nlargest(MOST_GROUPS).index
        groups = [*(name for name in excess.index if name in most), ALL]
        style.find_fonts([*table["group"].unique(), *table["condition"], *table["discards"]])
        titles = {step.loc[ALL, "condition"]: _title(step.loc[ALL]) for step in steps}
        skin = f" {discard_findings.DARK_SKIN}" if "brightness" in titles else ""
        caption = (
            "Each condition has two panels. The first gives the FNMR of the pairs that are left. "
            "In the second, a group far above everyone is the one that the filter turns away."
        )
        crowded = len(excess) > len(groups)
        chosen = f" The {MOST_GROUPS} groups that lose most are shown." if crowded else ""
        title = f"FNMR against the share of photos discarded, at {point.title}"
        figure = discard_curves(table, titles, line_looks(self.results, groups))
        exhibits: list[Table | Picture] = [
            self.picture("discard", title, caption + chosen + skin, figure)
        ]
        caption = (
            f"With nothing discarded, FNMR is {wording.percent(table['fnmr'].iloc[0])}. "
            f"{cells.INTERVALS} A cross marks a group that loses at least "
            f"{discard_findings.LOPSIDED} times "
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
    name = discard_findings.condition_name(step["condition"])
    return f"By {name}" if pd.isna(step["cutoff"]) else f"{step['discards'].title()} {name} first"


def _steps(steps: list[pd.DataFrame], groups: list[str]) -> Body:
    headings = {"filter": "Photos discarded", "fnmr": "FNMR (%)"}
    headings |= {f"{g} discarded": f"{group_label(g)}: lost (%)" for g in groups}
    rows = []
    for step in steps:
        everyone, hit = step.loc[ALL], discard_findings.turned_away(step)
        lost = {group: with_interval(step.loc[group], "discarded") for group in groups}
        lost[ALL] = cells.measured(Value(everyone["share"]), "fmr_gap")
        if hit and hit[0] in lost:
            lost[hit[0]].change = "worse"
        name = discard_findings.filter_name(step)
        if not pd.isna(cutoff := everyone["cutoff"]):
            end = "or less" if everyone["discards"] == "lowest" else "or more"
            name = f"{discard_findings.condition_name(everyone['condition'])} {cutoff:.4g} {end}"
        rows.append([Cell.name(name), with_interval(everyone, "fnmr"), *lost.values()])
    return headings, rows


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the curves, and a table of one step of each."""
    return DiscardSections(results, figures).retakes()

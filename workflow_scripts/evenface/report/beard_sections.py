"""The exhibits of one beard study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from evenface import wording
from evenface.analyses.beards.categories import CATEGORIES
from evenface.core.results import Value
from evenface.groups import ALL
from evenface.report import cells
from evenface.report.category_table import category_table, rate_in
from evenface.report.exhibits import Cell, Picture, Section, Table
from evenface.report.figures import beards, rates, style

Exhibits = Iterator[Table | Picture]
RATE_COLUMNS = {
    "fmr": ("fmr", "ci_low", "ci_high", "supported", "false_matches", "pairs"),
    "fnmr": ("fnmr", "fnmr_low", "fnmr_high", "fnmr_supported", "false_non_matches", "genuine"),
}
COUNTS = {
    **{area: area for area in ("CS", "CA", "S2S")},
    "identities": "People kept",
    "low_confidence": "Too unsure",
    "no_beard_area": "No one area",
    "no_embedding": "Failed photos",
    "photos": "All photos",
}
RULES = {"single": "One threshold", "by_category": "One for each category"}


@dataclass
class BeardSections:
    """Builds the sections from the study's tables, writing each figure into `folder`."""

    name: str
    settings: Mapping[str, Any]
    subject: str
    folder: Path
    fmr: pd.DataFrame
    counts: pd.DataFrame
    histograms: pd.DataFrame
    thresholds: pd.DataFrame
    spread: pd.DataFrame

    def build(self) -> list[Section]:
        """Return the sections that the study can fill."""
        style.find_fonts(self.counts["group"])
        photos = "its photos with a sure beard area"
        if self.settings.get("threshold_from") == "all":
            photos = "all its photos, those with no sure beard area included"
        introduction = (
            "CS is clean shaven, CA a beard on the chin area, and S2S one from side to side. Every "
            f"pair within a group is counted, at one threshold ({self.fmr['threshold'].iloc[0]:.6g}"
            f"), which gives '{self.settings['reference_group']}' a false match rate of "
            f"{wording.rate(self.settings['fmr'])} over {photos}. "
        )
        if "beard_areas" in self.settings:
            introduction += "The beard areas came from a table."
        else:
            introduction += "The beard areas are model-labelled, and some will be wrong."
        sections = [Section("Errors by group and beard area", list(self._errors()), introduction)]
        if self.thresholds["fitted"].any():
            introduction = (
                "Thresholds were fitted on half of the reference group's people, and are tested on "
                "everyone else."
            )
            sections.append(
                Section("A threshold for each category", list(self._rules()), introduction)
            )
        return sections

    def table(self, stem: str, title: str, caption: str, *body: Any, **options: Any) -> Table:
        return Table(
            f"beard_{self.name}_{stem}", title, f"{self.subject} {caption}", *body, **options
        )

    def picture(self, stem: str, title: str, caption: str, figure: Figure) -> Picture:
        style.save(figure, self.folder, f"beard_{self.name}_{stem}")
        return Picture(f"beard_{self.name}_{stem}", title, f"{self.subject} {caption}")

    def _errors(self) -> Exhibits:
        groups = list(self.counts["group"])
        rows = self.fmr.set_index(["group", "category"])
        for name, stem in (("fmr", "table4"), ("fnmr", "fnmr")):
            own = {g: [rows.loc[g, category] for category in (*CATEGORIES, ALL)] for g in groups}
            values = {g: [rate_in(row, RATE_COLUMNS[name]) for row in own[g]] for g in groups}
            figure = beards.by_category(
                values, name, values[self.settings["reference_group"]][-1].value
            )
            title = f"{rates.NAMES[name]} by beard area"
            caption = f"The dashed line is the reference group's rate. {rates.KEY}"
            yield self.picture(name, title, caption, figure)
            caption = f"{cells.INTERVALS} A category without pairs is empty."
            caption += " Tables 4 and 9 of the facial-hair paper." * (name == "fmr")
            body = category_table(CATEGORIES, own, name, RATE_COLUMNS[name])
            yield self.table(stem, f"{title}, as a table", caption, *body, folded=name == "fnmr")
        caption = "Figures 3 to 6 of the facial-hair paper. The upright line is the threshold."
        caption += f" A curve takes {beards.FEWEST_PAIRS} pairs or more."
        if self.histograms["sampled"].any():
            caption += " Impostor curves of large groups come from a sample of their photos."
        figure = beards.distributions(self.histograms, groups, self.fmr["threshold"].iloc[0])
        yield self.picture("distributions", "Score distributions", caption, figure)
        counts = [
            [Cell.name(row["group"]), *(Cell.count(row[name]) for name in COUNTS)]
            for _, row in self.counts.iterrows()
        ]
        caption = (
            "Table 5 of the facial-hair paper. A photo is kept if exactly one area has a "
            f"confidence of {self.settings['min_confidence']:g} or more."
        )
        headings = {"group": "Group", **COUNTS}
        yield self.table("table5", "Photos by beard area", caption, headings, counts)

    def _rules(self) -> Exhibits:
        metrics = ("fmr_ratio", "fmr_gap", "fmr", "fnmr")
        headings = {"group": "Group", "rule": "Rule", "categories": "Categories compared"}
        headings |= {name: wording.heading(name) for name in metrics}
        rows = [
            [
                Cell.name(row["group"]),
                Cell.name(RULES[row["rule"]], row["rule"]),
                Cell.count(row["categories"]),
                *(
                    cells.measured(
                        Value(row[n], ci_low=row[f"{n}_low"], ci_high=row[f"{n}_high"]), n
                    )
                    for n in metrics
                ),
            ]
            for _, row in self.spread.iterrows()
        ]
        caption = f"The spread is over the categories that have enough pairs. {cells.INTERVALS}"
        yield self.table(
            "spread", "The spread of FMR, before and after", caption, headings, rows, names=2
        )
        headings = {"group": "Group", "rule": "Rule", "category": "Category"}
        headings |= {"threshold": "Threshold", "fmr": "FMR (%)", "fnmr": "FNMR (%)"}
        rows = [
            [
                Cell.name(row["group"]),
                Cell.name(RULES[row["rule"]], row["rule"]),
                Cell.name(row["category"]),
                Cell(wording.number(row["threshold"], "log_loss"), {"": row["threshold"]}),
                *(cells.measured(rate_in(row, own), name) for name, own in RATE_COLUMNS.items()),
            ]
            for _, row in self.thresholds.iterrows()
        ]
        title = "Each category, before and after"
        yield self.table("thresholds", title, cells.INTERVALS, headings, rows, names=3, folded=True)

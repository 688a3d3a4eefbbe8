"""The exhibits of one beard study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from evenface.analyses.beards import PRINTED_AREAS
from evenface.analyses.beards.categories import CATEGORIES
from evenface.analyses.beards.findings import uneven_loss
from evenface.analyses.beards.published import published_fmr
from evenface.exhibits import Cell, Chapter, Picture, Section, Table, cells, rate_figures, style
from evenface.exhibits.cells import category_table, rate_in
from evenface.exhibits.standalone import StandaloneResults
from evenface.study.results import Value
from evenface.util import wording
from evenface.util.groups import ALL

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
ABOUT = "Whether a beard, or the lack of one, changes how often people are confused."
FOCUSES = {
    "With a CS photo": ("CS-CS", "CA-CS", "CS-S2S"),
    "With a CA photo": ("CA-CA", "CA-CS", "CA-S2S"),
    "With an S2S photo": ("S2S-S2S", "CA-S2S", "CS-S2S"),
    "The same area": ("CA-CA", "CS-CS", "S2S-S2S"),
}
FEWEST_PAIRS = 20
"""The density of fewer is a spike, which would flatten the other curves."""


def chapter(results: StandaloneResults, figures: Path) -> Chapter:
    """Return a study's chapter, and write its figures into the folder."""
    name, tables, subject = results.name, results.tables, f"{results.model} on {results.dataset}"
    reference_group = results.shown_group(results.settings["reference_group"])
    settings = {**results.settings, "reference_group": reference_group}
    caption, rates = f"Model {subject}.", tables["beard_fmr"]
    parts = "counts", "confusion", "contrast", "histograms", "thresholds", "spread"
    further = (tables[part] for part in parts)
    sections = BeardSections(name, settings, caption, figures, rates, *further).build()
    sections += published_fmr(name, settings, rates, (results.data_format, results.model), caption)
    notes = [*uneven_loss(tables["counts"]), *tables["notes"]["note"]]
    return Chapter(f"Beard area ({name}): {subject}", sections, notes=notes, about=ABOUT)


@dataclass
class BeardSections:
    """Builds the sections from the study's tables, writing each figure into `folder`."""

    name: str
    settings: Mapping[str, Any]
    subject: str
    folder: Path
    fmr: pd.DataFrame
    counts: pd.DataFrame
    confusion: pd.DataFrame
    contrast: pd.DataFrame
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
        if self.settings.get("beard_areas"):
            introduction += "The beard areas came from a table."
        else:
            introduction += "The beard areas are model-labelled, and some will be wrong."
        sections = [Section("Errors by group and beard area", list(self._errors()), introduction)]
        sections.append(Section("Photos kept and left out", list(self._photos())))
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
            by_group = {
                g: [rows.loc[g, category] for category in (*CATEGORIES, ALL)] for g in groups
            }
            values = {g: [rate_in(row, RATE_COLUMNS[name]) for row in by_group[g]] for g in groups}
            figure = rate_figures.by_category(
                values, name, values[self.settings["reference_group"]][-1].value, CATEGORIES
            )
            title = f"{rate_figures.NAMES[name]} by beard area"
            caption = f"The dashed line is the reference group's rate. {rate_figures.KEY}"
            yield self.picture(name, title, caption, figure)
            caption = f"{cells.INTERVALS} A category without pairs is empty."
            if name == "fmr":
                caption += " Tables 4 and 9 of the facial-hair paper."
            body = category_table(CATEGORIES, by_group, name, RATE_COLUMNS[name])
            yield self.table(stem, f"{title}, as a table", caption, *body, folded=name == "fnmr")
        yield self._contrast()
        caption = "Figures 3 to 6 of the facial-hair paper. The upright line is the threshold."
        caption += f" A curve takes {FEWEST_PAIRS} pairs or more."
        if self.histograms["sampled"].any():
            caption += " Impostor curves of large groups come from a sample of their photos."
        figure = distributions(self.histograms, groups, self.fmr["threshold"].iloc[0])
        yield self.picture("distributions", "Score distributions", caption, figure)

    def _contrast(self) -> Table:
        rows = [
            [
                Cell.name(row["group"]),
                *(cells.measured(Value(row[name]), "fmr") for name in ("one_area", "two_areas")),
                _with_interval(row, "fmr_ratio", "fmr_ratio"),
            ]
            for _, row in self.contrast.iterrows()
        ]
        headings = {"group": "Group", "one_area": "FMR, one area (%)"}
        headings |= {"two_areas": "FMR, two areas (%)", "fmr_ratio": "Ratio"}
        caption = f"The facial-hair paper finds a ratio above 1. {cells.INTERVALS}"
        title = "Pairs with one beard area, against pairs with two"
        return self.table("contrast", title, caption, headings, rows)

    def _photos(self) -> Exhibits:
        counts = [
            [
                Cell.name(row["group"]),
                *(Cell.count(row[name]) for name in COUNTS),
                _with_interval(row, "left_out", "accuracy"),
            ]
            for _, row in self.counts.iterrows()
        ]
        caption = (
            "Table 5 of the facial-hair paper. A photo is kept if exactly one area has a "
            f"confidence of {self.settings['min_confidence']:g} or more."
        )
        headings = {"group": "Group", **COUNTS, "left_out": "Left out (%)"}
        yield self.table("table5", "Photos by beard area", caption, headings, counts)
        if len(self.confusion):
            yield self._confusion()

    def _confusion(self) -> Table:
        counted = {area: f"Kept as {area}" for area in PRINTED_AREAS} | {"not_kept": "Left out"}
        rows = [
            [
                *(Cell.name(row[name]) for name in ("group", "true_area")),
                *(Cell.count(row[name]) for name in counted),
                _with_interval(row, "right", "accuracy"),
            ]
            for _, row in self.confusion.iterrows()
        ]
        headings = {"group": "Group", "true_area": "True area", **counted}
        headings["right"] = "Right, of those kept (%)"
        caption = f"The photos that have a face, and a label in `true_areas`. {cells.INTERVALS}"
        return self.table(
            "confusion", "Beard areas against the true ones", caption, headings, rows, names=2
        )

    def _rules(self) -> Exhibits:
        metrics = ("fmr_ratio", "fmr_gap", "fmr", "fnmr")
        headings = {"group": "Group", "rule": "Rule", "categories": "Categories compared"}
        headings |= {name: wording.heading(name) for name in metrics}
        rows = [
            [
                Cell.name(row["group"]),
                Cell.name(RULES[row["rule"]], row["rule"]),
                Cell.count(row["categories"]),
                *(_with_interval(row, metric, metric) for metric in metrics),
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
                *(
                    cells.measured(rate_in(row, columns), name)
                    for name, columns in RATE_COLUMNS.items()
                ),
            ]
            for _, row in self.thresholds.iterrows()
        ]
        title = "Each category, before and after"
        yield self.table("thresholds", title, cells.INTERVALS, headings, rows, names=3, folded=True)


def _with_interval(row: pd.Series, column: str, metric: str) -> Cell:
    value = Value(row[column], ci_low=row[f"{column}_low"], ci_high=row[f"{column}_high"])
    return cells.measured(value, metric)


def distributions(histograms: pd.DataFrame, groups: Sequence[str], threshold: float) -> Figure:
    """Figures 3 to 6 of the facial-hair paper, with a row for each group."""
    figure, grid = style.panels(
        len(FOCUSES) * len(groups), 1.9, len(FOCUSES), sharex=True, sharey="row"
    )
    by_curve = histograms.groupby(["group", "category", "kind"])
    curves = {key: bins for key, bins in by_curve if bins["count"].sum() >= FEWEST_PAIRS}
    for row, group in enumerate(groups):
        for column, (title, categories) in enumerate(FOCUSES.items()):
            axes = grid[row * len(FOCUSES) + column]
            axes.axvline(threshold, color=style.INK, linewidth=0.8)
            axes.set(yticks=[], title="" if row else title)
            axes.set_ylabel("" if column else style.label(group, 18))
            for category in categories:
                look = style.series(CATEGORIES.index(category), marker="", linewidth=1.2)
                for kind in ("impostor", "genuine"):
                    if (bins := curves.get((group, category, kind))) is not None:
                        axes.plot(*_outline(bins), **look)
    figure.supxlabel("Cosine similarity: impostor pairs to the left, genuine pairs to the right")
    style.legend(figure, CATEGORIES, marker="")
    return figure


def _outline(bins: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return a density's points, merging bins until few pairs no longer make it jagged."""
    bins = bins.reset_index(drop=True)
    filled = bins.index[bins["count"] > 0]
    step = max(round((filled[-1] - filled[0] + 1) / (2 * bins["count"].sum() ** (1 / 3))), 1)
    merged = bins.groupby(bins.index // step).agg({"low": "min", "high": "max", "density": "mean"})
    near = merged["density"].rolling(3, center=True, min_periods=1).max() > 0
    return (merged["low"] + merged["high"]) / 2, merged["density"].where(near)

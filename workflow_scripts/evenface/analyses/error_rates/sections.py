"""Whom the raw scores fail: by group, and by every breakdown."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from evenface.analyses.error_rates import differential_sections
from evenface.analyses.error_rates.figures import by_group, heat_map, scores
from evenface.exhibits import Cell, Picture, Section, Table, cells, rate_figures, style
from evenface.exhibits.builder import Builder
from evenface.exhibits.cells import Body, rate_of
from evenface.exhibits.display_names import (
    BY_SKIN_TONE,
    attribute_label,
    group_label,
    is_by_brightness,
)
from evenface.exhibits.group_colours import colours_of
from evenface.exhibits.threshold_text import match_rule, shortened
from evenface.stats.sample_size import rounded_up
from evenface.study.results import Results, Value
from evenface.util import wording
from evenface.util.groups import ALL
from evenface.util.names import BOTH, RAW

Exhibits = Iterator[Table | Picture]
SIDES = {
    "probe": "the probe's {}",
    "enrolment": "the enrolment photo's {}",
    "highest": "the higher {} of its two photos",
    "lowest": "the lower {} of its two photos",
    "difference": "the difference in {} between its two photos",
    "mean": "the mean {} of its two photos",
}


class AuditSections(Builder):
    """Builds the sections on the raw score's errors."""

    def error_rates(self) -> list[Section]:
        """Return a section for the groups, and one for each `report_by` entry."""
        style.find_fonts(self.results.operating_points["group"].unique())
        introduction = (
            "A false match accepts two people as one, and a false non-match rejects one person as "
            "two. Everyone gets the same threshold on the uncalibrated score."
        )
        exhibits = [*self._rates("group", ""), *self._thresholds(), *self._scores()]
        exhibits += self._matrices()
        sections = [Section("Whom the model fails", exhibits, introduction)]
        for number, attribute in enumerate(self.results.attributes, 1):
            exhibits = list(self._rates(attribute, f"_by_{number}"))
            label = attribute_label(attribute, self.results.sides(attribute))
            sections.append(Section(f"Errors by {label}", exhibits, self._rule(attribute)))
        return sections

    def _rule(self, attribute: str) -> str:
        """Say which photo gives a pair its value."""
        sides = zip(attribute.split(", "), self.results.sides(attribute).split(", "), strict=False)
        taken = [SIDES[side].format(name) for name, side in sides if side in SIDES]
        rules = ["The same pairs and thresholds."]
        rules += [f"A pair takes {wording.listed(taken)}."] if taken else []
        if BOTH in self.results.sides(attribute):
            start = "Otherwise it" if taken else "A pair"
            rules.append(
                f"{start} counts under a value when both photos have it, and else as mixed."
            )
        if is_by_brightness(attribute):
            rules.append(BY_SKIN_TONE)
        return " ".join(rules)

    def _rates(self, attribute: str, ending: str) -> Exhibits:
        points = {w: self.results.points(RAW, w, attribute) for w in self.results.reported_points}
        colours = colours_of(self.results.all_values(attribute))
        figure = by_group({f"at {point.title}": rows for point, rows in points.items()}, colours)
        label = attribute_label(attribute, self.results.sides(attribute))
        caption = f"The dashed line is everyone's rate. {rate_figures.KEY}"
        yield self.picture(f"rates{ending}", f"Error rates by {label}", caption, figure)
        for point, rows in points.items():
            caption = f"A pair matches when its score is {match_rule(rows.loc[ALL])}."
            caption += f" {cells.INTERVALS}"
            if rows.eval("abs(fmr * impostors - false_matches) > 0.5").any():
                caption += " Pairs are weighted, so an FMR need not be the quotient of its counts."
            stem, body = (
                f"errors_{point.stem}{ending}",
                error_counts(rows, self.results.nameless),
            )
            yield self.table(stem, f"Errors at {point.title}", caption, body, folded=bool(ending))

    def _thresholds(self) -> Exhibits:
        caption = (
            "Both thresholds of a row decide these pairs alike. They come from the pairs that they "
            "are measured on: on new people, each misses its target about half the time. "
            "Long numbers are shortened without changing a decision, unless they say 'about'. "
            "operating_points.csv has every digit."
        )
        body = thresholds_for_targets(self.results)
        folded = not self.results.reported_points[0].in_use
        yield self.table(
            "thresholds", "The threshold that meets each target", caption, body, folded
        )

    def _scores(self) -> Exhibits:
        if "error_curves" in self.results.tables:
            caption = (
                "Each shape shows where a group's scores lie, and all have the same height. What "
                "lies on the wrong side of a threshold is an error. The shapes are smoothed and "
                "leave out one score in a thousand at each end, so rare errors do not show."
            )
            figure = scores(self.results)
            yield self.picture("score_distributions", "Scores by group", caption, figure)

    def _matrices(self) -> Exhibits:
        matrix = self.results.tables["fmr_matrix"]
        for point in self.results.reported_points:
            if len(rows := point.of(matrix[matrix["calibrator"] == RAW])):
                figure = heat_map(rows, list(dict.fromkeys(rows["group_a"])))
                caption = (
                    "The diagonal holds pairs within a group. A dagger marks too few pairs, and a "
                    "cell with no false match is white. If there is room, it gives the upper "
                    "limit of its 95% interval."
                )
                title = f"FMR for each two groups, at {point.title}"
                yield self.picture(f"fmr_matrix_{point.stem}", title, caption, figure)


def sections(results: Results, figures: Path) -> list[Section]:
    """Return whom the raw score fails, and what a calibrator would change about that today."""
    return [
        *AuditSections(results, figures).error_rates(),
        *differential_sections.summary_measures(results),
        *differential_sections.at_your_fmr(results),
    ]


def thresholds_for_targets(results: Results) -> Body:
    """The raw threshold for each target, under both tie rules."""
    rows, rule = [], ">"
    for operating_point in (
        operating_point for operating_point in results.reported_points if not operating_point.in_use
    ):
        point = results.points(RAW, operating_point).loc[ALL]
        rule = point["match_rule"]
        rows.append(
            [
                Cell(wording.rate(operating_point.target), {"": operating_point.target}),
                *(
                    Cell(shortened(point, column), {"": point[column]})
                    for column in ("threshold", "lowest_match")
                ),
                *(cells.measured(rate_of(point, name), name) for name in ("fmr", "fnmr")),
            ]
        )
    headings = {"target_fmr": "Target FMR", "threshold": f"Match if {rule}"}
    return headings | {"inclusive": f"Match if {rule}=", "fmr": "FMR (%)", "fnmr": "FNMR (%)"}, rows


def error_counts(points: pd.DataFrame, nameless: bool) -> Body:
    """Each group's errors at one threshold, from rows of `operating_points.csv` by group."""
    headings = {
        "group": "Group",
        "false_matches": "False matches",
        "impostors": "Impostor pairs",
        "fmr": "FMR (%)",
        "false_non_matches": "False non-matches",
        "genuine": "Genuine pairs",
        "fnmr": "FNMR (%)",
    }
    if (points["failed_share"] > 0).any():
        headings |= {"failed_share": "Failed (%)", "fnmr_with_failures": "FNMR with failures (%)"}
    needed = points["people_needed"].where(points["fmr_supported"] == 0).map(rounded_up)
    points = points.assign(people_needed=needed)
    if needed.notna().any():
        headings["people_needed"] = f"Too small: {'pairs' if nameless else 'people'} needed"
    rows = []
    for group, point in points.iterrows():
        row = [Cell.name(group_label(str(group), point["attribute"]), str(group))]
        for name in list(headings)[1:]:
            if name in ("fmr", "fnmr"):
                row.append(cells.measured(rate_of(point, name), name))
            elif "fail" in name:
                row.append(cells.measured(Value(point[name]), "fnmr"))
            else:
                row.append(Cell.count(point[name]))
        rows.append(row)
    return headings, rows

"""Whom the raw scores fail: by group and by every breakdown, and the people behind the errors."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import pandas as pd

from evenface import wording
from evenface.core.names import RAW
from evenface.core.results import Results
from evenface.groups import ALL
from evenface.report import audit_tables, cells, study_tables
from evenface.report.builder import Builder
from evenface.report.exhibits import Picture, Section, Table
from evenface.report.figures import distributions, matrix, rates, style
from evenface.report.thresholds import match_rule
from evenface.verdict.causes import BY_SKIN_TONE, is_by_brightness

Exhibits = Iterator[Table | Picture]
MOST_LABEL_ERRORS = 10
SIDES = {
    "probe": "the probe's {}",
    "enrolment": "the enrolment photo's {}",
    "highest": "the higher {} of its two photos",
    "lowest": "the lower {} of its two photos",
}


@dataclass
class AuditSections(Builder):
    """Builds the sections from the tables of the same names."""

    fmr_matrix: pd.DataFrame
    worst_errors: pd.DataFrame
    error_identities: pd.DataFrame
    label_errors: pd.DataFrame
    without_label_errors: pd.DataFrame

    @classmethod
    def of(cls, results: Results, folder: Path) -> Self:
        """Take the tables from the results."""
        return cls(results, folder, *(results.tables[one.name] for one in fields(cls)[2:]))

    def failures(self) -> list[Section]:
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
            sections.append(Section(f"Errors by {attribute}", exhibits, self._rule(attribute)))
        return sections

    def _rule(self, attribute: str) -> str:
        """Say which photo gives a pair its value."""
        everyone = self.results.points(RAW, self.results.wheres[0], attribute).loc[ALL]
        sides = zip(attribute.split(", "), everyone.get("sides", "both").split(", "), strict=False)
        taken = [SIDES[side].format(name) for name, side in sides if side in SIDES]
        rules = ["The same pairs and thresholds."]
        rules += [f"A pair takes {wording.listed(taken)}."] if taken else []
        if "both" in everyone.get("sides", "both"):
            start = "Otherwise it" if taken else "A pair"
            rules.append(
                f"{start} counts under a value when both photos have it, and else as mixed."
            )
        return " ".join([*rules, *[BY_SKIN_TONE] * is_by_brightness(attribute)])

    def _rates(self, attribute: str, ending: str) -> Exhibits:
        points = {w: self.results.points(RAW, w, attribute) for w in self.results.wheres}
        figure = rates.by_group({f"at {where.title}": rows for where, rows in points.items()})
        caption = f"The dashed line is everyone's rate. {rates.KEY}"
        yield self.picture(f"rates{ending}", f"Error rates by {attribute}", caption, figure)
        for where, rows in points.items():
            caption = f"A pair matches when its score is {match_rule(rows.loc[ALL])}."
            caption += f" {cells.INTERVALS}"
            if rows.eval("abs(fmr * impostors - false_matches) > 0.5").any():
                caption += " Pairs are weighted, so an FMR need not be the quotient of its counts."
            stem, body = (
                f"errors_{where.stem}{ending}",
                study_tables.error_counts(rows, self.results.nameless),
            )
            yield self.table(stem, f"Errors at {where.title}", caption, body, folded=bool(ending))

    def _thresholds(self) -> Exhibits:
        caption = (
            "Both thresholds of a row decide these pairs alike. They come from the pairs that they "
            "are measured on: on new people, each misses its target about half the time. "
            "Long numbers are shortened without changing a decision, unless they say 'about'. "
            "operating_points.csv has every digit."
        )
        body = audit_tables.thresholds_for_targets(self.results)
        folded = not self.results.wheres[0].in_use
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
            figure = distributions.scores(self.results)
            yield self.picture("score_distributions", "Scores by group", caption, figure)

    def _matrices(self) -> Exhibits:
        for where in self.results.wheres:
            if len(own := where.of(self.fmr_matrix[self.fmr_matrix["calibrator"] == RAW])):
                figure = matrix.heat_map(own, list(dict.fromkeys(own["group_a"])))
                caption = (
                    "The diagonal holds pairs within a group. A dagger marks too few pairs, and a "
                    "cell with no false match is white. If there is room, it gives the upper "
                    "limit of its 95% interval."
                )
                title = f"FMR for each two groups, at {where.title}"
                yield self.picture(f"fmr_matrix_{where.stem}", title, caption, figure)

    def people(self) -> Section:
        """Return the section on the worst errors and on labels that are likely wrong."""
        where, exhibits = self.results.wheres[0], []
        if len(self.label_errors):
            caption = (
                f"{len(self.label_errors):,} in all, in label_errors.csv. Evidence is how many "
                "times closer two names are than their next neighbours, or how many times further "
                "a photo is from its name than from others. The model may confuse look-alikes: "
                "check the photos. Two names in different folds let a calibrator see a person "
                "whom it is then tested on."
            )
            body = audit_tables.label_errors(
                self.label_errors.groupby("kind").head(MOST_LABEL_ERRORS)
            )
            exhibits.append(
                self.table("label_errors", "Likely label errors", caption, body, names=4)
            )
            cleaned = where.of(self.without_label_errors).set_index("group")
            body = audit_tables.before_and_after(self.results.points(RAW, where), cleaned)
            caption = (
                "The same threshold, without the pairs that those errors would make wrong. Every "
                "other figure keeps them. Removing what a model finds hard flatters it."
            )
            title = f"Rates without the likely label errors, at {where.title}"
            exhibits.append(self.table("without_label_errors", title, caption, body))
        for name, title, build in (
            ("worst_errors", "The worst errors of each group", audit_tables.worst_errors),
            ("error_identities", "The people in most errors", audit_tables.error_identities),
        ):
            if len(table := getattr(self, name)):
                body = build(table)
                exhibits.append(
                    self.table(name, title, f"At {where.title}.", body, True, len(body[0]) - 1)
                )
        introduction = "" if len(self.label_errors) else "No label was flagged as likely wrong."
        if self.results.nameless:
            introduction = "The pairs name no identities, so no label could be checked."
        return Section("The people behind the errors", list(exhibits), introduction)

"""The raw score's errors for each two values of an attribute, in each group.

`report_by` calls a pair of a dark and a bright photo `mixed`. Here it has a row of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.analyses import Analysis
from evenface.core import attributes, tables
from evenface.core.breakdowns import Breakdown, by_two_values, within
from evenface.core.direction import for_user
from evenface.core.names import RAW
from evenface.core.results import Results, Tables
from evenface.core.study import Study
from evenface.datasets.breakdowns import BOTH
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.report.exhibits import Picture, Section, Table
from evenface.verdict.causes import BY_SKIN_TONE, is_by_brightness

ANALYSIS = Analysis(
    rule="value_pairs",
    reads=("photos", "attributes"),
    outputs=("value_pairs.csv",),
    when="report_by",
    order=11,
)
MOST_VALUES, MOST_GROUPS = 6, 12
RATES = {
    "fmr": ("fmr", "fmr_low", "fmr_high", "fmr_supported", "false_matches", "impostors"),
    "fnmr": ("fnmr", "fnmr_low", "fnmr_high", "fnmr_supported", "false_non_matches", "genuine"),
}
COLUMNS = [
    *("attribute", "group", "value_a", "value_b", "ordered", "target_fmr", "threshold"),
    *RATES["fmr"],
    *RATES["fnmr"],
]


@dataclass
class Settings:
    """It needs no keys but those of the study's `counting` and `sorting`."""


def run(study: Study, settings: Settings) -> Tables:
    """Return the rates of each single column of `report_by` whose side is `both`."""
    groups = [name for name in study.by_group.names if name not in NOT_IN_GAPS]
    probes = study.probes if "role" in study.faces else None
    wanted: dict[str, Breakdown] = {}
    for name in study.attributes:
        if study.sorting.sides_of(name) == BOTH:
            values = attributes.labels(study.column(name), name, study.sorting)[study.rows]
            if 2 <= len((values := values.remove_unused_categories()).categories) <= MOST_VALUES:
                wanted[f"{ALL} {name}"] = pairs = by_two_values(values, probes)
                if 2 <= len(groups) <= MOST_GROUPS:
                    wanted[f"each {name}"] = within(study.by_group, groups, pairs)
    if not wanted:
        return {"value_pairs": pd.DataFrame(columns=COLUMNS)}
    counts, parts = study.counter(RAW).count(wanted), []
    for key in wanted:
        whose, name = key.split(" ", 1)
        rates = tables.operating_points(counts, key).query("group != @ALL")
        cells = [(ALL, *own) if whose == ALL else (own[0], *own[1]) for own in rates["group"]]
        rates[["group", "value_a", "value_b"]] = cells
        parts.append(rates.assign(attribute=name, ordered=int(probes is not None))[COLUMNS])
    return {"value_pairs": for_user(pd.concat(parts, ignore_index=True), study.higher_is_same)}


def findings(results: Results) -> list[dict[str, Any]]:
    """Warn of what a breakdown by brightness may show."""
    return [{"text": BY_SKIN_TONE}] * any(map(is_by_brightness, results.attributes))


def sections(results: Results, figures: Path) -> list[Section]:
    """Return a section for each attribute, at the first threshold."""
    table, found = results.wheres[0].of(results.tables["value_pairs"]), []
    for number, name in enumerate(results.attributes, 1):
        own = table[(table["attribute"] == name) & (table["impostors"] + table["genuine"] > 0)]
        if len(own):
            exhibits = list(_exhibits(results, table[table["attribute"] == name], number, figures))
            order = (
                "the enrolment photo's, then the probe's"
                if own["ordered"].any()
                else "in any order"
            )
            introduction = f"A category names the {name} of a pair's two photos: {order}."
            introduction += f" {BY_SKIN_TONE}" * is_by_brightness(name)
            found.append(Section(f"Errors by both photos' {name}", exhibits, introduction))
    return found


def _exhibits(
    results: Results, table: pd.DataFrame, number: int, figures: Path
) -> Iterator[Table | Picture]:
    from evenface.report import cells
    from evenface.report.category_table import category_table, rate_in
    from evenface.report.figures import beards, rates, style

    where, attribute = results.wheres[0], table["attribute"].iloc[0]
    style.find_fonts([*table["group"].unique(), *table["value_a"].unique()])
    pairs = table.assign(n=table["impostors"] + table["genuine"]).groupby(["value_a", "value_b"])
    table, totals = table[pairs["n"].transform("sum") > 0], results.points(RAW, where)
    everyone = table[table["group"] == ALL]
    categories = list(everyone["value_a"] + " / " + everyone["value_b"])
    rows = {
        str(group): [*(row for _, row in own.iterrows()), totals.loc[group]]
        for group, own in table.groupby("group", sort=False)
    }
    for name, columns in RATES.items():
        # Where a person's photos all share a value, these rates add nothing to the last section's.
        if not everyone.loc[everyone["value_a"] != everyone["value_b"], columns[-1]].any():
            continue
        stem = f"{name}_by_{number}_of_both"
        title = f"{rates.NAMES[name]} by both photos' {attribute}, at {where.title}"
        values = {group: [rate_in(row, columns) for row in own] for group, own in rows.items()}
        figure = beards.by_category(values, name, values[ALL][-1].value, categories)
        style.save(figure, figures, stem)
        caption = f"{results.subject} The dashed line is everyone's rate. {rates.KEY}"
        yield Picture(stem, title, caption)
        body = category_table(categories, rows, name, columns)
        caption = f"{results.subject} {cells.INTERVALS} A category without pairs is empty."
        yield Table(stem, f"{title}, as a table", caption, *body, folded=True)

"""The sections on errors by both photos' values of an attribute, and their one finding."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from evenface.analyses.error_rates.value_pairs import RATES
from evenface.exhibits import Picture, Section, Table
from evenface.exhibits.display_names import BY_SKIN_TONE, is_by_brightness
from evenface.exhibits.findings import Finding
from evenface.exhibits.group_colours import colours_of
from evenface.study.results import Results
from evenface.util.groups import ALL
from evenface.util.names import RAW


def findings(results: Results) -> list[Finding]:
    """Warn of what a breakdown by brightness may show."""
    return [Finding(text=BY_SKIN_TONE)] if any(map(is_by_brightness, results.attributes)) else []


def sections(results: Results, figures: Path) -> list[Section]:
    """Return a section for each attribute, at the first threshold."""
    table, built = results.reported_points[0].of(results.tables["value_pairs"]), []
    for number, name in enumerate(results.attributes, 1):
        occupied = table[(table["attribute"] == name) & (table["impostors"] + table["genuine"] > 0)]
        if len(occupied):
            exhibits = list(_exhibits(results, table[table["attribute"] == name], number, figures))
            order = (
                "the enrolment photo's, then the probe's"
                if occupied["ordered"].any()
                else "in any order"
            )
            introduction = f"A category names the {name} of a pair's two photos: {order}."
            if is_by_brightness(name):
                introduction += f" {BY_SKIN_TONE}"
            built.append(Section(f"Errors by both photos' {name}", exhibits, introduction))
    return built


def _exhibits(
    results: Results, table: pd.DataFrame, number: int, figures: Path
) -> Iterator[Table | Picture]:
    from evenface.exhibits import cells, rate_figures, style
    from evenface.exhibits.cells import category_table, rate_in

    point, attribute = results.reported_points[0], table["attribute"].iloc[0]
    style.find_fonts([*table["group"].unique(), *table["value_a"].unique()])
    pairs = table.assign(n=table["impostors"] + table["genuine"]).groupby(["value_a", "value_b"])
    table, totals = table[pairs["n"].transform("sum") > 0], results.points(RAW, point)
    everyone = table[table["group"] == ALL]
    categories = list(everyone["value_a"] + " / " + everyone["value_b"])
    rows = {
        str(group): [*(row for _, row in group_rows.iterrows()), totals.loc[group]]
        for group, group_rows in table.groupby("group", sort=False)
    }
    for name, columns in RATES.items():
        # Where a person's photos all share a value, these rates add nothing to the last section's.
        if not everyone.loc[everyone["value_a"] != everyone["value_b"], columns[-1]].any():
            continue
        stem = f"{name}_by_{number}_of_both"
        title = f"{rate_figures.NAMES[name]} by both photos' {attribute}, at {point.title}"
        values = {
            group: [rate_in(row, columns) for row in group_rows]
            for group, group_rows in rows.items()
        }
        colours = colours_of(results.all_values())
        figure = rate_figures.by_category(values, name, values[ALL][-1].value, categories, colours)
        style.save(figure, figures, stem)
        caption = f"{results.subject} The dashed line is everyone's rate. {rate_figures.KEY}"
        yield Picture(stem, title, caption)
        body = category_table(categories, rows, name, columns)
        caption = f"{results.subject} {cells.INTERVALS} A category without pairs is empty."
        yield Table(stem, f"{title}, as a table", caption, *body, folded=True)

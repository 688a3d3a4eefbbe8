"""The section on how the groups' photos differ."""

from pathlib import Path

from evenface.analyses.why import PERCENTILES, causes
from evenface.analyses.why.figures import conditions
from evenface.exhibits import Section, style
from evenface.exhibits.builder import Builder
from evenface.exhibits.group_colours import colours_of
from evenface.study.results import Results


def sections(results: Results, figures: Path) -> list[Section]:
    """Return a figure, if any condition is a number and there are groups to compare."""
    table = results.tables["conditions_by_group"]
    if table.empty or not results.has_gaps:
        return []
    style.find_fonts([*table["condition"], *table["group"]])
    colours = colours_of([*results.all_values(), *table["group"]])
    figure = conditions(table.melt(["condition", "group"], [*PERCENTILES]), colours)
    caption = (
        "A box holds the middle half of a group's photos, and its thick line is the median. The "
        "whiskers reach the 5th and the 95th percentile."
    )
    if "brightness" in {*table["condition"]}:
        caption += f" {causes.SKIN_TONE}"
    title = "The conditions of each group's photos"
    picture = Builder(results, figures).picture("conditions", title, caption, figure)
    return [Section("How the groups' photos differ", [picture])]

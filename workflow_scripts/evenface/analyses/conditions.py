"""How the conditions of the photos differ between groups."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenface.analyses import Analysis
from evenface.core.attributes import numbers
from evenface.core.results import Results, Tables
from evenface.core.study import Study
from evenface.datasets.sheets import column_key
from evenface.groups import ALL
from evenface.report.exhibits import Section
from evenface.verdict import causes

ANALYSIS = Analysis(
    rule="conditions_by_group",
    reads=("photos", "columns"),
    outputs=("conditions_by_group.csv",),
    when="explain_by",
    order=12,
)
PERCENTILES = {"p5": 0.05, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p95": 0.95}


@dataclass
class Settings:
    """The conditions. Those that are not numbers are passed over."""

    explain_by: list[str]


def run(study: Study, settings: Settings) -> Tables:
    """Return percentiles of each condition over everyone's photos, and over each group's."""
    paths, rows = study.faces["path"], []
    once = (~paths.duplicated() | (paths == "")).to_numpy()  # a photo may be in many listed pairs
    for name in dict.fromkeys(map(column_key, settings.explain_by)):
        if (values := numbers(study.column(name))) is not None:
            known = pd.Series(values[study.rows], study.faces["group"])[once].dropna()
            by_group = {ALL: known, **dict(list(known.groupby(level=0)))}
            rows += [
                (name, group, len(own), *own.quantile([*PERCENTILES.values()]))
                for group in (ALL, *study.by_group.names)
                if len(own := by_group.get(group, known[:0]))
            ]
    columns = ["condition", "group", "photos", *PERCENTILES]
    return {"conditions_by_group": pd.DataFrame(rows, columns=columns)}


def sections(results: Results, figures: Path) -> list[Section]:
    """Return a figure, if any condition is a number and there are groups to compare."""
    from evenface.report.builder import Builder
    from evenface.report.figures import distributions, style

    table = results.tables["conditions_by_group"]
    if table.empty or not results.has_gaps:
        return []
    style.find_fonts([*table["condition"], *table["group"]])
    figure = distributions.conditions(table.melt(["condition", "group"], [*PERCENTILES]))
    caption = (
        "A box holds the middle half of a group's photos, and its thick line is the median. The "
        "whiskers reach the 5th and the 95th percentile."
    )
    caption += f" {causes.SKIN_TONE}" * ("brightness" in {*table["condition"]})
    title = "The conditions of each group's photos"
    picture = Builder(results, figures).picture("conditions", title, caption, figure)
    return [Section("How the groups' photos differ", [picture])]

"""How the conditions of the photos differ between groups."""

import pandas as pd

from evenface.analyses.why import CONDITIONS_BY_GROUP, PERCENTILES, ConditionSettings
from evenface.data.sheets import column_key
from evenface.study.attributes import numbers
from evenface.study.results import Tables
from evenface.study.study import Study
from evenface.util.groups import ALL


def run(study: Study, settings: ConditionSettings) -> Tables:
    """Return percentiles of each condition over everyone's photos, and over each group's."""
    paths, rows = study.faces["path"], []
    once = (~paths.duplicated() | (paths == "")).to_numpy()  # a photo may be in many listed pairs
    for name in dict.fromkeys(map(column_key, settings.explain_by)):
        if (values := numbers(study.column(name))) is not None:
            known = pd.Series(values[study.rows], study.faces["group"])[once].dropna()
            by_group = {ALL: known, **dict(list(known.groupby(level=0)))}
            rows += [
                (name, group, len(of_group), *of_group.quantile([*PERCENTILES.values()]))
                for group in (ALL, *study.by_group.names)
                if len(of_group := by_group.get(group, known[:0]))
            ]
    return {"conditions_by_group": pd.DataFrame(rows, columns=CONDITIONS_BY_GROUP.names)}

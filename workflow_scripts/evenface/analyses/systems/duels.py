"""Each system against each other one, from `head_to_head.csv`, for the choice between them."""

from collections.abc import Iterator

import pandas as pd

from evenface.analyses.systems.changes import OF_IMPOSTORS, WITH_FAILURES
from evenface.exhibits.display_names import value_label
from evenface.exhibits.findings import Duel
from evenface.study.allowances import TOLERATED
from evenface.util.groups import ALL


def duels(head_to_head: pd.DataFrame, attribute_changes: pd.DataFrame) -> Iterator[Duel]:
    """Yield both ways round every two systems, at each target and at their own thresholds.

    The values of `report_by` are compared only between the first system and each other one.
    """
    changes, values = head_to_head, attribute_changes[attribute_changes["group"] != ALL]
    if len(values):
        labels = list(map(value_label, values["attribute"], values["group"], values["sides"]))
        changes = pd.concat([changes, values.assign(group=labels)])
    both_ways = pd.concat([changes, _reversed(changes)], ignore_index=True)
    keys = ["model", "baseline", "target_fmr"]
    for _, rows in both_ways.groupby(keys, sort=False, dropna=False):
        # Whoever fails on the hard pairs rejects few of the rest, and that is no gain.
        rejects = WITH_FAILURES if (rows["rate"] == WITH_FAILURES).any() else "fnmr"
        rows = rows[rows["rate"].isin([*OF_IMPOSTORS, rejects])]
        overall = rows[(rows["group"] == ALL) & (rows["rate"] == rejects)].iloc[0]
        # At an equal overall FMR, one group's must rise where another's falls.
        levelled = (rows["rate"] == "fmr") & (rows["value"] <= TOLERATED * rows["target_fmr"])
        worse = rows[(rows["change"] == "worse") & ~levelled].sort_values("group")
        of_impostors = worse["rate"].isin(OF_IMPOSTORS)
        yield Duel(
            model=overall["model"],
            rival=overall["baseline"],
            target_fmr=overall["target_fmr"],
            comparable=bool(overall["comparable"]),
            rejects_fewer=bool(overall["comparable"] and overall["ci_high"] < 0),
            worse={
                "fmr": tuple(worse.loc[of_impostors, "group"].unique()),
                "fnmr": tuple(worse.loc[~of_impostors, "group"].unique()),
            },
        )


def _reversed(changes: pd.DataFrame) -> pd.DataFrame:
    """Turn round the columns that `duels` reads."""
    return changes.assign(
        model=changes["baseline"],
        baseline=changes["model"],
        value=changes["baseline_value"],
        ci_high=-changes["ci_low"],
        change=changes["change"].map({"better": "worse", "worse": "better"}),
    )

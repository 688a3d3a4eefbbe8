"""Two systems' scores on one simulated list, and their changes counted with pandas alone."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

from evenface.analyses.systems import ComparisonSettings, comparison
from evenface.config.load import check_config
from evenface.data.sheets import sheet_from_frame
from evenface.data.systems import read_systems
from evenface.exhibits.findings import GateSettings
from evenface.report.summary import summarise
from evenface.report.summary_file import as_json
from evenface.study import pair_list
from evenface.study.study import Study

QUICK = {"calibrators": [], "target_fmr": [0.05], "resamples": 100, "folds": 2}


def two_lists(seed=0, size=1600, lift=0.0):
    """Return two lists of similarities. In the second, `lift` raises the impostors of group b."""
    rng, row = np.random.default_rng(seed), np.arange(size)
    table = pd.DataFrame({"path_a": [f"a/{i}.jpg" for i in row], "same": row % 2})
    table = table.assign(path_b=[f"b/{i}.jpg" for i in row], group=rng.choice(["a", "b"], size))
    hard = rng.normal(size=size)
    old, new = (3 * table["same"] + 0.9 * hard + 0.4 * rng.normal(size=size) for _ in range(2))
    new += lift * table.eval("group == 'b' and same == 0")
    return table.assign(score=old), table.assign(score=new)


def compare(*tables, thresholds=(1.5,), targets=(0.05,), v2=None, **keys):
    """Compare v1, v2 and so on under the gate, without the time that each one's audit takes."""
    tables = {f"v{number}": table for number, table in enumerate(tables, 1)}
    keys |= {"format": "scores", "pairs": "x", "folds": 2, "thresholds": thresholds}
    keys["systems"] = dict.fromkeys(tables) | {"v2": v2}
    config = check_config({"target_fmr": targets, "datasets": {"d": keys}})
    settings = {
        name: replace(config.datasets["d"].under(name), pairs=sheet_from_frame(table, name))
        for name, table in tables.items()
    }
    read, studies = read_systems(settings, 0), {}
    for name, own in settings.items():
        listed = pd.DataFrame(read[name].pairs).astype({"score": float})
        pairs, accounts, _ = pair_list.given(listed, pd.DataFrame())
        scored = pair_list.scored(pairs, None, own.higher_is_same)
        studies[name] = Study(
            scored, counting=config.counting("d", name), accounts=accounts, all_listed=pairs
        )
    found = comparison.run(
        studies, ComparisonSettings(list(targets), 100, 0, config.analysis_keys("d")["systems"])
    )
    summary = as_json(summarise([], GateSettings(limits={"no_group_worse": True}), {"d": found}))
    return SimpleNamespace(**found, summary=summary, notes=read["v2"].notes, studies=studies)


def counted(group, old_wrong, new_wrong):
    """Return the columns of `changes.csv` that follow from each pair's two errors."""
    both = pd.DataFrame({"baseline_value": old_wrong, "value": new_wrong})
    both = both.assign(newly_wrong=new_wrong & ~old_wrong, newly_right=old_wrong & ~new_wrong)
    table = both.assign(pairs=1).groupby(np.asarray(group, str)).sum()
    table.loc["all"] = table.sum()
    for rate in "baseline_value", "value":
        table[rate] /= table["pairs"]
    return table.assign(difference=table["value"] - table["baseline_value"])


def rows_of(changes, rate, target=None):
    at = changes["target_fmr"].isna() if target is None else changes["target_fmr"] == target
    return changes[at & (changes["rate"] == rate)].set_index("group")


def check(changes, rate, target, expected):
    rows = rows_of(changes, rate, target)
    assert sorted(rows.index) == sorted(expected.index)
    np.testing.assert_allclose(rows.loc[expected.index, list(expected)], expected, atol=1e-12)

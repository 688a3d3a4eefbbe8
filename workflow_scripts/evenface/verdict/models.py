"""Which of a data set's models to use, allowing for how many were compared."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from evenface.core.names import at, parts
from evenface.core.results import Value
from evenface.groups import ALL
from evenface.verdict.allowances import TOLERATED, widened
from evenface.wording import listed, percent, rate


def choose_model(
    dataset: str, comparison: pd.DataFrame, targets: Sequence[float]
) -> dict[str, Any]:
    """Return the model that clearly rejects fewest genuine pairs, or else the first."""
    overall = comparison[comparison["group"] == ALL]
    steady = set(overall.loc[overall["supported"] == 1, "metric"])
    target = next((t for t in targets if at("fnmr", t) in steady), targets[-1])
    rows = overall[overall["metric"] == at("fnmr", target)].set_index("model")
    baseline = rows["baseline"].iloc[0]
    changes = {
        model: widened(Value(row["difference"], math.nan, row["ci_low"], row["ci_high"]), len(rows))
        for model, row in rows.iterrows()
    }
    better = [model for model, change in changes.items() if change.ci_high < 0]
    if not better:
        text = f"On {dataset}, no model is clearly better than {baseline}."
        return {"dataset": dataset, "recommended": baseline, "harms": [], "text": text}
    chosen = min(better, key=lambda model: changes[model].value)
    own, row = comparison[comparison["model"] == chosen], rows.loc[chosen]
    kinds, aimed_at = zip(*map(parts, own["metric"]), strict=True)
    own = own.assign(kind=kinds, aimed_at=pd.Series(aimed_at, own.index, float))
    worse = own[(own["ci_high"] < 0).where(own["kind"] == "auroc", own["ci_low"] > 0)]
    levelled = (worse["kind"] == "fmr") & (worse["value"] <= TOLERATED * worse["aimed_at"])
    worse = worse[(worse["supported"] != 0) & ~levelled]
    harms = [
        "the worst group's FMR" if kind == "worst_fmr" else f"the {kind.upper()} of '{group}'"
        for group, kind in zip(worse["group"], worse["kind"], strict=True)
    ]
    text = (
        f"On {dataset}, use the model {chosen}. At an overall FMR of {rate(target)}, it rejects "
        f"{percent(row['value'])} of genuine pairs, where {baseline} rejects "
        f"{percent(row['baseline_value'])}. "
    )
    text += (
        f"It is clearly worse in {listed(list(dict.fromkeys(harms)))}."
        if harms
        else "No group is shown to be worse off."
    )
    harmed = worse[["group", "metric", "baseline_value", "value"]].to_dict("records")
    return {"dataset": dataset, "recommended": chosen, "harms": harmed, "text": text}

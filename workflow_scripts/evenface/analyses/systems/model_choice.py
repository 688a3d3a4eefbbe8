"""Which of a data set's models to use, allowing for how many were compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from evenface.exhibits.findings import Harm, ModelChoice
from evenface.study.allowances import TOLERATED, bonferroni_interval
from evenface.study.results import Value
from evenface.util.groups import ALL
from evenface.util.names import at, parts
from evenface.util.wording import listed, percent, rate


@dataclass(frozen=True, kw_only=True)
class ModelHarm(Harm):
    """One of a group's measures, under the first model and under the one that is chosen."""

    metric: str
    baseline_value: float
    value: float


def choose_model(dataset: str, comparison: pd.DataFrame, targets: Sequence[float]) -> ModelChoice:
    """Return the model that clearly rejects fewest genuine pairs, or else the first."""
    overall = comparison[comparison["group"] == ALL]
    steady = set(overall.loc[overall["supported"] == 1, "metric"])
    target = next((t for t in targets if at("fnmr", t) in steady), targets[-1])
    rows = overall[overall["metric"] == at("fnmr", target)].set_index("model")
    baseline = rows["baseline"].iloc[0]
    changes = {
        model: bonferroni_interval(
            Value(row["difference"], math.nan, row["ci_low"], row["ci_high"]), len(rows)
        )
        for model, row in rows.iterrows()
    }
    better = [model for model, change in changes.items() if change.ci_high < 0]
    if not better:
        text = (
            f"On {dataset}, no model rejects clearly fewer than {baseline}, once their number is "
            "allowed for."
        )
        return ModelChoice(dataset=dataset, recommended=baseline, text=text)
    chosen = min(better, key=lambda model: changes[model].value)
    measures, row = comparison[comparison["model"] == chosen], rows.loc[chosen]
    kinds, aimed_at = zip(*map(parts, measures["metric"]), strict=True)
    measures = measures.assign(kind=kinds, aimed_at=pd.Series(aimed_at, measures.index, float))
    worse = measures[
        (measures["ci_high"] < 0).where(measures["kind"] == "auroc", measures["ci_low"] > 0)
    ]
    levelled = (worse["kind"] == "fmr") & (worse["value"] <= TOLERATED * worse["aimed_at"])
    worse = worse[(worse["supported"] != 0) & ~levelled]
    harms = [
        "the worst group's FMR" if kind == "worst_fmr" else f"the {kind.upper()} of '{group}'"
        for group, kind in zip(worse["group"], worse["kind"], strict=True)
    ]
    text = (
        f"On {dataset}, {chosen} rejects clearly fewer than {baseline}. At an overall FMR of "
        f"{rate(target)}, it rejects "
        f"{percent(row['value'])} of genuine pairs, where {baseline} rejects "
        f"{percent(row['baseline_value'])}. "
    )
    text += (
        f"It is clearly worse in {listed(list(dict.fromkeys(harms)))}."
        if harms
        else f"No group is shown to be worse off than with {baseline}."
    )
    harmed = tuple(
        ModelHarm(
            group=harm.group,
            metric=harm.metric,
            baseline_value=harm.baseline_value,
            value=harm.value,
        )
        for harm in worse.itertuples()
    )
    return ModelChoice(dataset=dataset, recommended=chosen, harms=harmed, text=text)

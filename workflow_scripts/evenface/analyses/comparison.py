"""Each model against the first, on the pairs that all of them scored."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from evenface.core.names import POOLED
from evenface.evaluation.study import evaluate

COLUMNS = [
    *("model", "baseline", "group", "metric", "value", "baseline_value"),
    *("difference", "ci_low", "ci_high", "supported", "pairs"),
]
COMPARED = ("auroc", "tpr", "fmr", "worst_fmr")


def compare_models(
    scored: Mapping[str, pd.DataFrame], targets: Sequence[float], resamples: int, seed: int
) -> pd.DataFrame:
    """Return paired differences in AUROC, FNMR, FMR and the worst group's FMR, of the raw scores.

    Each table is as `evaluate` takes it, with a column `pair` that names the pair.
    """
    shared = reduce(np.intersect1d, (table["pair"] for table in scored.values()))
    tables = [table.set_index("pair").loc[shared] for table in scored.values()]
    shape = tables[0]["fold"].max(), len(shared)
    scores = {str(at): np.broadcast_to(table["score"], shape) for at, table in enumerate(tables)}
    metrics = evaluate(
        tables[0].reset_index(), scores, targets, resamples=resamples, seed=seed, baseline="0"
    ).metrics
    found = metrics[metrics["scope"] == POOLED].set_index(["calibrator", "group", "metric"])
    value_of = found["value"].to_dict()
    baseline, rows = next(iter(scored)), []
    for at, model in list(enumerate(scored))[1:]:
        for (group, delta), row in found.xs(str(at)).iterrows():
            metric = delta.removeprefix("delta_")
            if metric == delta or metric.partition("@")[0] not in COMPARED:
                continue
            change = row["value"], row["ci_low"], row["ci_high"]
            if metric.startswith("tpr"):
                metric, change = metric.replace("tpr", "fnmr"), (-change[0], -change[2], -change[1])
            values = (value_of[name, group, metric] for name in (str(at), "0"))
            rows.append(
                (model, baseline, group, metric, *values, *change, row["supported"], len(shared))
            )
    return pd.DataFrame(rows, columns=COLUMNS)

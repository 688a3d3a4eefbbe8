"""A calibrator fitted on everyone, against the same one fitted on each group alone."""

import numpy as np
import pandas as pd
from scipy.special import expit

from evenface.core.calibration_error import ece, log_loss

MEASURES = ["log_loss_pooled", "log_loss_group", "ece_pooled", "ece_group"]
COLUMNS = ["group", "folds", *MEASURES]


def compare_fits(pairs: pd.DataFrame, pooled: np.ndarray, own: np.ndarray) -> pd.DataFrame:
    """Return each group's log loss and ECE under both fits, as means over the same folds.

    `pooled` and `own` hold each pair's held-out logit. `own` is NaN where a group had no fit.
    """
    same, measured = pairs["same"].to_numpy(), []
    for (group, _), rows in pairs.groupby(["group", "fold"]).indices.items():
        if not np.isnan(own[rows]).any():
            losses = [log_loss(logits[rows], same[rows]) for logits in (pooled, own)]
            errors = [ece(expit(logits[rows]), same[rows]) for logits in (pooled, own)]
            measured.append((group, 1, *losses, *errors))
    by_group = pd.DataFrame(measured, columns=COLUMNS).groupby("group", as_index=False)
    return by_group.agg({"folds": "sum", **dict.fromkeys(MEASURES, "mean")})

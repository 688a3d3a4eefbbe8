"""Fit one calibrator on each group alone, without one fold."""

import numpy as np
import pandas as pd

from evenface.calibrators.contract import MIN_PAIRS_OF_A_CLASS, has_both_classes
from evenface.groups import NOT_IN_GAPS
from evenface.steps.fitting import as_pairs, unfitted, write_logits
from evenface.workflow.jobs.calibration import FitByGroup


def run(job: FitByGroup) -> None:
    """Write the logits of the fold's pairs, and NaN for others and for groups too small to fit."""
    table = pd.read_parquet(job.scores)
    pairs = as_pairs(table, job)
    same, held_out = table["same"].to_numpy(), table["fold"].to_numpy() == job.fold
    found = np.full(len(table), np.nan)
    for group, rows in table.groupby("group").indices.items():
        fit_on, test_on = rows[~held_out[rows]], rows[held_out[rows]]
        if group not in NOT_IN_GAPS and has_both_classes(same[fit_on], MIN_PAIRS_OF_A_CLASS):
            fitted = unfitted(job).fit(pairs.subset(fit_on), same[fit_on])
            found[test_on] = fitted.logits(pairs.subset(test_on))
    write_logits(found, job.logits)

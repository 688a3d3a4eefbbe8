"""Fit one calibrator without one fold."""

import pandas as pd

from evenface.calibrators.storage import save
from evenface.errors import InputError
from evenface.steps.fitting import as_pairs, unfitted, write_logits
from evenface.workflow.jobs.calibration import Calibrate


def run(job: Calibrate) -> None:
    """Save the fit, and its logits for all pairs: thresholds are chosen on the other folds'."""
    table = pd.read_parquet(job.scores)
    pairs = as_pairs(table, job)
    others = table["fold"].to_numpy() != job.fold
    try:
        fitted = unfitted(job).fit(pairs.subset(others), table["same"].to_numpy()[others])
    except InputError as error:
        raise InputError(f"Without fold {job.fold}: {error}") from error
    save(fitted, job.calibrator)
    write_logits(fitted.logits(pairs), job.logits)

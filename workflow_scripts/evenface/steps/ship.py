"""Fit one calibrator on all folds, and save it for production."""

import numpy as np
import pandas as pd

from evenface.calibrators.shipping import ship
from evenface.faces.embeddings_file import read_model
from evenface.steps.fitting import as_pairs, unfitted
from evenface.workflow.jobs.calibration import Ship
from evenface.workflow.plan import EXTERNAL


def run(job: Ship) -> None:
    """Save it with its model's record, and thresholds that the folds' logits vouch for."""
    table = pd.read_parquet(job.scores)
    ship(
        unfitted(job),
        as_pairs(table, job),
        table["same"].to_numpy(),
        table["fold"].to_numpy(),
        np.stack([np.load(file) for file in job.logits]),
        job.calibrator,
        model=(read_model(job.embeddings) if job.embeddings else {"name": EXTERNAL})
        | job.alignment,
        target_fmr=job.target_fmr,
        confidence=job.threshold_confidence,
        higher_is_same=job.higher_is_same,
        failed_scores=job.failed_scores,
    )

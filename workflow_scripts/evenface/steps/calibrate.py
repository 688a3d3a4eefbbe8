"""Fit one calibrator without one fold: on everyone, or on each group alone."""

from functools import partial

import numpy as np
import pandas as pd

from evenface.calibrators.storage import save
from evenface.core.cross_fitting import as_pairs, fit_without, logits_by_group, unfitted
from evenface.faces.embeddings_file import read_embeddings
from evenface.files import replacing
from evenface.steps.tables import read_conditions
from evenface.workflow.jobs.calibration import FitFold


def run(job: FitFold) -> None:
    """Write a logit for every pair, since thresholds are chosen on those of the other folds."""
    listed = pd.read_parquet(job.scores)
    embeddings = read_embeddings(job.embeddings) if job.embeddings else None
    conditions = read_conditions(job.conditions) if job.conditions else None
    pairs = as_pairs(listed, embeddings, job.cosine, job.roles, conditions)
    fresh = partial(unfitted, job.name, job.settings, job.seed, job.device, job.target_fmr)
    if job.calibrator:
        save(fitted := fit_without(job.fold, fresh(), pairs, listed), job.calibrator)
        logits = fitted.logits(pairs)
    else:
        logits = logits_by_group(job.fold, fresh, pairs, listed)
    with replacing(job.logits) as scratch, scratch.open("wb") as stream:
        np.save(stream, logits)

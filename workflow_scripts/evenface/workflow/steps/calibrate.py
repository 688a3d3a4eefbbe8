"""Fit one calibrator without one fold: on everyone, or on each group alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evenface.calibrators.storage import save
from evenface.faces.embeddings_file import read_embeddings
from evenface.pipeline.fitting import Fit
from evenface.util.files import replacing
from evenface.workflow.steps.tables import read_conditions, read_parquet


@dataclass(kw_only=True)
class FitFold(Fit):
    """Without a `calibrator` to save, each group is fitted alone."""

    scores: Path
    embeddings: Path | None
    conditions: Path | None
    calibrator: Path | None = None
    logits: Path
    fold: int


def run(job: FitFold) -> None:
    """Write the pairs' logits, and the fit if it is on everyone."""
    listed = read_parquet(job.scores)
    embeddings = read_embeddings(job.embeddings) if job.embeddings else None
    conditions = read_conditions(job.conditions) if job.conditions else None
    pairs = job.pairs(listed, embeddings, conditions)
    if job.calibrator:
        fitted, logits = job.without(job.fold, pairs, listed)
        save(fitted, job.calibrator)
    else:
        logits = job.by_group(job.fold, pairs, listed)
    with replacing(job.logits) as scratch, scratch.open("wb") as stream:
        np.save(stream, logits)

"""What the steps that fit a calibrator share."""

from pathlib import Path

import numpy as np
import pandas as pd

from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.faces.embeddings_file import read_embeddings
from evenface.files import replacing
from evenface.workflow.jobs.calibration import Fit


def as_pairs(table: pd.DataFrame, job: Fit) -> Pairs:
    """Return scored pairs as calibrators take them."""
    labels = ["group_a", "group_b"]
    if (table[["identity_a", "identity_b"]] != "").all(axis=None):
        labels += ["identity_a", "identity_b"]
    columns = {}
    for label in labels:  # the pairs of one person or group share one string
        codes, names = table[label].factorize()
        columns[label] = names.to_numpy(dtype=object)[codes]
    if job.embeddings is not None:
        file = read_embeddings(job.embeddings)
        columns |= {"embeddings": file.vectors, "norms": file.norms}
        columns |= {side: table[side].to_numpy() for side in "ab"}
    return Pairs(table["score"].to_numpy(), job.cosine, **columns)


def unfitted(job: Fit) -> Calibrator:
    """Return a fresh calibrator, on its device."""
    device = job.device
    if device != "cpu":
        from evenface.faces.compute import choose_device

        device = choose_device(device)
    return create(job.name, job.settings, job.seed, device)


def write_logits(logits: np.ndarray, file: Path) -> None:
    """Write a logit for each scored pair."""
    with replacing(file) as scratch, scratch.open("wb") as stream:
        np.save(stream, logits)

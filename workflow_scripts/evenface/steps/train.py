"""Train one variant of the facial-hair classifier, or take over the user's weights."""

import shutil
from pathlib import Path

import pandas as pd

from evenface.faces.compute import choose_device
from evenface.facial_hair import metrics
from evenface.facial_hair.labels import read_labels
from evenface.facial_hair.training import train
from evenface.facial_hair.weights_file import load_classifier
from evenface.files import replacing
from evenface.steps import tables
from evenface.workflow.jobs.facial_hair import Train


def run(job: Train) -> None:
    """Write the weights, a row for each epoch, and what became of the training photos."""
    variant = job.variant
    if "weights" in variant:
        load_classifier(Path(variant["weights"]), "cpu")
        with replacing(job.weights) as scratch:
            shutil.copyfile(variant["weights"], scratch)
        epochs, photos = pd.DataFrame(columns=["epoch"]), metrics.tidy([])
    else:
        epochs, photos = train(
            variant,
            read_labels(variant),
            job.weights,
            job.checkpoints,
            weights_dir=Path(job.weights_dir),
            device=choose_device(job.device),
            threads=job.threads,
            seed=job.seed,
        )
    tables.write(epochs, job.history)
    tables.write(photos, job.counts)

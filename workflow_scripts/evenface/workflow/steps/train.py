"""Train one variant of the facial-hair classifier, or take over the user's weights."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.faces.compute import choose_device
from evenface.facial_hair import metrics
from evenface.facial_hair.settings import Variant
from evenface.facial_hair.training import train
from evenface.facial_hair.weights_file import load_classifier
from evenface.util.files import replacing
from evenface.workflow.earlier_training import restore_finished
from evenface.workflow.split_digests import planned_labels
from evenface.workflow.steps import tables


@dataclass(kw_only=True)
class Train:
    """The inputs, outputs and params of its rule."""

    weights: Path
    history: Path
    counts: Path
    checkpoints: Path
    variant: dict[str, Any]
    device: str
    seed: int
    weights_dir: str
    first_weights: str
    digests: dict[str, str]
    threads: int = 1


def run(job: Train) -> None:
    """Write the weights, a row for each epoch, and what became of the training photos."""
    variant = Variant(**job.variant)
    if restore_finished(job.checkpoints, job.variant, job.seed, job.first_weights, job.digests):
        return
    if variant.weights:
        load_classifier(Path(variant.weights), "cpu")
        with replacing(job.weights) as scratch:
            shutil.copyfile(variant.weights, scratch)
        epochs, photos = pd.DataFrame(columns=["epoch"]), metrics.tidy([])
    else:
        epochs, photos = train(
            variant,
            planned_labels(variant, job.digests),
            job.weights,
            job.checkpoints,
            weights_dir=Path(job.weights_dir),
            device=choose_device(job.device),
            threads=job.threads,
            seed=job.seed,
        )
    tables.write(epochs, job.history)
    tables.write(photos, job.counts)

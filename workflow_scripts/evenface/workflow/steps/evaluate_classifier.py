"""Measure one variant of the facial-hair classifier."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.faces.compute import choose_device
from evenface.facial_hair.evaluation import evaluate
from evenface.facial_hair.labels import unlabelled_photos
from evenface.facial_hair.settings import Variant
from evenface.facial_hair.weights_file import load_classifier
from evenface.workflow.split_digests import planned_labels
from evenface.workflow.steps import tables


@dataclass(kw_only=True)
class EvaluateClassifier:
    """The inputs, outputs and params of its rule."""

    weights: Path
    counts: Path
    metrics: Path
    variant: dict[str, Any]
    device: str
    digests: dict[str, str]
    threads: int = 1


def run(job: EvaluateClassifier) -> None:
    """Write the variant's `metrics.csv`."""
    variant = Variant(**job.variant)
    folder = variant.consistency_images
    classifier = load_classifier(job.weights, choose_device(job.device))
    unlabelled = unlabelled_photos(folder) if folder else []
    measured = evaluate(classifier, planned_labels(variant, job.digests), unlabelled, job.threads)
    tables.write(pd.concat([tables.read_csv(job.counts, ["value"]), measured]), job.metrics)

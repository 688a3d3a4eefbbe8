"""Measure one variant of the facial-hair classifier."""

import pandas as pd

from evenface.faces.compute import choose_device
from evenface.facial_hair.evaluation import evaluate
from evenface.facial_hair.labels import read_labels, unlabelled_photos
from evenface.facial_hair.weights_file import load_classifier
from evenface.steps import tables
from evenface.workflow.jobs.facial_hair import EvaluateClassifier


def run(job: EvaluateClassifier) -> None:
    """Write the variant's `metrics.csv`."""
    variant = job.variant
    folder = variant.get("consistency_images")
    classifier = load_classifier(job.weights, choose_device(job.device))
    unlabelled = unlabelled_photos(folder) if folder else []
    measured = evaluate(classifier, read_labels(variant), unlabelled, job.threads)
    tables.write(pd.concat([tables.read_csv(job.counts, ["value"]), measured]), job.metrics)

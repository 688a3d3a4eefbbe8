"""A classifier and two baselines on the test split, and its consistency on unlabelled photos."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evenface.errors import InputError
from evenface.faces.compute import in_batches
from evenface.facial_hair import logic, metrics
from evenface.facial_hair.confidence import area_probabilities
from evenface.facial_hair.labels import BEARDLESS, SPLITS, Labelled, annotated, present
from evenface.facial_hair.network import Classifier
from evenface.facial_hair.photos import read_batch


def evaluate(
    classifier: Classifier,
    photos: Sequence[Labelled],
    unlabelled: Sequence[str] = (),
    threads: int = 1,
) -> pd.DataFrame:
    """Return the paper's Tables 2, 3, 6 and 8 as one table with `metrics.COLUMNS`."""
    listed = {split: [photo for photo in photos if photo.split == split] for split in SPLITS}
    parts = {"all": annotated(photos), **listed}
    rows = [row for part in parts.items() for row in metrics.label_rows(*part)]
    test = present(photos, "test")
    logits, readable = _logits(classifier, [photo.file for photo in test], threads)
    truth = metrics.label_matrix(test)[readable]
    rows += metrics.photo_rows("test", len(listed["test"]), readable)
    training = metrics.label_matrix(present(photos, "train") or listed["train"])
    for source, predicted in [*_decoded(classifier, logits), *_baselines(training, len(truth))]:
        metric_rows = [
            *metrics.accuracy_rows(predicted, truth),
            *metrics.consistency_rows(predicted),
        ]
        rows += [row | source | {"split": "test"} for row in metric_rows]
    rows += _area_rows(classifier, "test", logits, truth)
    if beardless := present(photos, split := BEARDLESS["test"]):
        logits, readable = _logits(classifier, [photo.file for photo in beardless], threads)
        rows += metrics.photo_rows(split, len(beardless), readable)
        rows += _area_rows(classifier, split, logits, metrics.label_matrix(beardless)[readable])
    if unlabelled:
        logits, readable = _logits(classifier, unlabelled, threads)
        rows += metrics.photo_rows("unlabelled", len(unlabelled), readable)
        for source, predicted in _decoded(classifier, logits):
            metric_rows = list(metrics.consistency_rows(predicted))
            rows += [row | source | {"split": "unlabelled"} for row in metric_rows]
    return metrics.tidy(rows)


def _area_rows(
    classifier: Classifier, split: str, logits: np.ndarray, truth: np.ndarray
) -> list[metrics.Row]:
    probabilities = area_probabilities(logits, classifier.record.temperature)
    return [row | {"split": split} for row in metrics.area_rows(probabilities, truth)]


def _logits(
    classifier: Classifier, files: Sequence[str], threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the logits of the readable photos, and which those are."""

    def work(batch: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        pixels, readable = read_batch(batch, classifier.record.size, classifier.record.crop)
        return classifier.logits(pixels), readable

    batches = in_batches(work, files, classifier.batch_size, threads, "Classifying")
    logits, readable = map(np.concatenate, zip(*(result for _, result in batches), strict=True))
    if not readable.any():
        raise InputError(
            f"None of {len(files):,} photos can be read, such as {files[0]}. "
            "Unpack or download them again."
        )
    return logits, readable


def _decoded(
    classifier: Classifier, logits: np.ndarray
) -> Iterator[tuple[metrics.Row, np.ndarray]]:
    for decoding in logic.DECODINGS:
        predicted = logic.decode(logits, decoding, classifier.record.logit_threshold)
        yield {"predictor": "classifier", "decoding": decoding}, predicted


def _baselines(training: np.ndarray, count: int) -> Iterator[tuple[metrics.Row, np.ndarray]]:
    """Yield predictions that ignore the photo.

    Each attribute's majority need not make a valid set, so it gets the same decodings as the
    classifier. Its exact decoding is the valid set that is most accurate on the training split.
    """
    zeros = np.zeros((count, training.shape[1]), bool)
    yield {"predictor": "all_zeros", "decoding": "none"}, zeros
    if len(training):
        margins = training.mean(axis=0, keepdims=True) - 0.5
        for decoding in logic.DECODINGS:
            predicted = logic.decode(margins, decoding, 0).repeat(count, axis=0)
            yield {"predictor": "majority", "decoding": decoding}, predicted

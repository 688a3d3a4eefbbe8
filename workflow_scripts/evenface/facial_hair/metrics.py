"""The paper's measures of predicted label sets, as rows of one tidy table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenface.facial_hair import logic
from evenface.facial_hair.areas import MIN_CONFIDENCE
from evenface.facial_hair.attributes import ATTRIBUTES, BEARD_AREAS
from evenface.facial_hair.confidence import true_outcomes
from evenface.facial_hair.labels import Labelled
from evenface.stats.rates import share

COLUMNS = ["table", "split", "predictor", "decoding", "attribute", "metric", "value"]
Row = dict[str, Any]


def tidy(rows: Iterable[Row]) -> pd.DataFrame:
    """Return rows as a table. Text that does not apply is empty, and `attribute` is `all`."""
    blank = {"predictor": "", "decoding": "", "attribute": "all"}
    return pd.DataFrame([blank | row for row in rows], columns=COLUMNS).astype({"value": float})


def accuracies(predicted: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """Return each attribute's accuracies. One over no photos is NaN.

    In the `consistent_` ones, a failed prediction is wrong on all attributes.
    """
    right = predicted == truth
    scored = {"": right, "consistent_": right & ~logic.failed(predicted)[:, None]}
    among = {"": np.ones_like(truth), "negative_": ~truth, "positive_": truth}
    with np.errstate(invalid="ignore"):
        return {
            f"{rule}{side}accuracy": (hits & photos).sum(axis=0) / photos.sum(axis=0)
            for rule, hits in scored.items()
            for side, photos in among.items()
        }


def accuracy_rows(predicted: np.ndarray, truth: np.ndarray) -> Iterator[Row]:
    """Yield the paper's Table 2, a mean over the attributes where defined, and its Table 8."""
    for metric, values in accuracies(predicted, truth).items():
        yield {"table": "accuracy", "metric": metric, "value": pd.Series(values).mean()}
        for name, value in zip(ATTRIBUTES, values, strict=True):
            yield {"table": "attributes", "attribute": name, "metric": metric, "value": value}


def consistency_rows(predicted: np.ndarray) -> Iterator[Row]:
    """Yield the paper's Table 3."""
    incomplete, impossible = logic.check(predicted)
    for metric, value in {
        "predictions": len(predicted),
        "incomplete": incomplete.sum(),
        "impossible": impossible.sum(),
        "failed_share": (incomplete | impossible).mean(),
    }.items():
        yield {"table": "consistency", "metric": metric, "value": value}


def area_rows(probabilities: np.ndarray, truth: np.ndarray) -> Iterator[Row]:
    """Yield what a study would keep at the default confidence, of all photos and of each area.

    Where the confidence means what it says, `mean_confidence` is near `likeliest_right`, and
    `kept_confidence` near `kept_right`.
    """
    outcomes, confidence = true_outcomes(truth), probabilities.max(axis=1)
    right = probabilities.argmax(axis=1) == outcomes
    kept = (probabilities >= MIN_CONFIDENCE).sum(axis=1) == 1
    parts = {"all": np.ones(len(truth), bool)}
    parts |= {name: outcomes == place for place, name in enumerate(BEARD_AREAS.values())}
    for name, photos in parts.items():
        for metric, value in {
            "photos": photos.sum(),
            "likeliest_right": share(right[photos].sum(), photos.sum()),
            "mean_confidence": share(confidence[photos].sum(), photos.sum()),
            "kept_share": share(kept[photos].sum(), photos.sum()),
            "kept_right": share(right[photos & kept].sum(), kept[photos].sum()),
            "kept_confidence": share(confidence[photos & kept].sum(), kept[photos].sum()),
        }.items():
            yield {"table": "areas", "attribute": name, "metric": metric, "value": float(value)}


def photo_rows(split: str, listed: int, readable: np.ndarray) -> Iterator[Row]:
    """Yield what became of a split's photos, given which of those present are readable."""
    for metric, value in {
        "listed": listed,
        "absent": listed - len(readable),
        "unreadable": (~readable).sum(),
        "used": readable.sum(),
    }.items():
        yield {"table": "photos", "split": split, "metric": metric, "value": value}


def label_matrix(photos: Sequence[Labelled]) -> np.ndarray:
    """Return the photos' labels, a row each."""
    return np.array([photo.labels for photo in photos], bool).reshape(-1, len(ATTRIBUTES))


def label_rows(split: str, photos: Sequence[Labelled]) -> Iterator[Row]:
    """Yield the paper's Table 6 for listed photos, and how many of their labels fail the check."""
    labels = label_matrix(photos)
    where = {"table": "labels", "split": split}
    yield where | {"metric": "rows", "value": len(labels)}
    yield where | {"metric": "failed", "value": logic.failed(labels).sum()}
    for name, count in zip(ATTRIBUTES, labels.sum(axis=0), strict=True):
        yield where | {"attribute": name, "metric": "positives", "value": count}

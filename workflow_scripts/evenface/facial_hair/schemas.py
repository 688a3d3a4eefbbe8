"""The schemas of a classifier's tables, and of the beard areas that it or the user gives."""

from evenface.facial_hair.attributes import BEARD_AREAS
from evenface.util.schema import Column, Schema, number, photo, text

AREAS = Schema(
    "beard_areas.csv",
    "each photo, as the data set's first beard study has it",
    [
        photo("path", "The photo"),
        text("beard_area", "`CS`, `CA` or `S2S`. Empty if it is not sure enough"),
        number("confidence", "The probability of the likeliest area"),
        *(
            number(f"probability_{area}", f"A classifier's probability of {area}", optional=True)
            for area in BEARD_AREAS
        ),
    ],
)
CLASSIFIER_METRICS = Schema(
    "metrics.csv",
    "each measurement of a classifier, or of a baseline",
    [
        text("table", "The kind of measurement, such as `accuracy` or `consistency`"),
        text("split", "The photos that it was made on"),
        text("predictor", "`classifier`, or a baseline that ignores the photo"),
        text("decoding", "How logits became a set of labels"),
        text("attribute", "One of the attributes, or `all`"),
        text("metric", "Its name"),
        number("value", "Its value"),
    ],
)


def _validation(suffix: str, how: str) -> list[Column]:
    holds = {
        "val_accuracy": "The accuracy on the validation photos",
        "val_consistent_accuracy": "The same, with a failed prediction wrong on all attributes",
        "val_failed_share": "The share of predictions that are incomplete or impossible",
    }
    return [number(name + suffix, words + how, optional=True) for name, words in holds.items()]


HISTORY = Schema(
    "history.csv",
    "each epoch of training. For weights of your own, it has only its first column",
    [
        number("epoch", "The epoch, from 1"),
        number("train_loss", "The mean training loss", optional=True),
        number("train_lcp_term", "Its term for logical consistency", optional=True),
        number("val_bce", "The cross-entropy on the validation photos", optional=True),
        *_validation("", ""),
        *_validation("_compensated", ", after label compensation"),
        number("chosen", "1 for the epoch whose weights are kept", optional=True),
    ],
)

"""The `demo_beards` format: some of the demo's portraits, with beards that a job paints."""

from collections.abc import Mapping
from typing import Any

from evenface.datasets.demo import PEOPLE, dealt_to_cameras
from evenface.datasets.records import Dataset

UNSHAVEN = (7, 11, 14, 16, 17, 25, 26, 28, 37)
"""Left out: they have facial hair of their own (model-labelled), which would belie the labels."""

TRAINING = {"train": (1, 4, 9, 13, 22, 34, 38), "val": (20,), "test": (5, 31)}
STUDIED = tuple(
    person
    for person in range(1, PEOPLE + 1)
    if not any(person in people for people in (UNSHAVEN, *TRAINING.values()))
)


def read(settings: Mapping[str, Any]) -> Dataset:
    """List the portraits of the people who are not kept for training the classifier."""
    return dealt_to_cameras(STUDIED)

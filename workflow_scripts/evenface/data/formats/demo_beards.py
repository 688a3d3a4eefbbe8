"""The `demo_beards` format: some of the demo's portraits, with beards that a job paints."""

from evenface.data.formats.demo import PEOPLE, dealt_to_cameras
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings

UNSHAVEN = (7, 11, 14, 16, 17, 25, 26, 28, 37)
"""Left out: they have facial hair of their own (model-labelled), which would belie the labels."""

TRAINING = {"train": (1, 4, 9, 13, 22, 34, 38), "val": (20,), "test": (5, 31)}
STUDIED = tuple(
    person
    for person in range(1, PEOPLE + 1)
    if not any(person in people for people in (UNSHAVEN, *TRAINING.values()))
)


def read(settings: DatasetSettings) -> Dataset:
    """List the portraits of the people who are not kept for training the classifier."""
    return dealt_to_cameras(STUDIED)

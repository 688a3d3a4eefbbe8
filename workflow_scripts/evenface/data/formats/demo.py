"""The `demo` format: the AT&T portraits, in cohorts that get different simulated cameras.

The portraits carry no demographic labels and none is invented. A job makes the files.
"""

from collections.abc import Iterable
from itertools import cycle

from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings

PEOPLE = 40
PHOTOS_EACH = 10
STUDIO, DISTANT, DIM = CAMERAS = ("Studio camera", "Distant camera", "Dim camera")


def read(settings: DatasetSettings) -> Dataset:
    """List everyone's portraits."""
    return dealt_to_cameras(range(1, PEOPLE + 1))


def portraits(person: int) -> list[str]:
    """Return the paths of a person's portraits."""
    return [f"s{person}/{shot}.pgm" for shot in range(1, PHOTOS_EACH + 1)]


def dealt_to_cameras(people: Iterable[int]) -> Dataset:
    """List these people's portraits, dealing the people out to the cameras in turn."""
    turns = zip(people, cycle(CAMERAS))
    return Dataset([Photo(path, f"s{n}", camera) for n, camera in turns for path in portraits(n)])

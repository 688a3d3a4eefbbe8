"""What every reader gives: photos and, where the data set brings its own, pairs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from evenface.protocol.roles import NEITHER, PROBE, Counts

NO_FOLD = 0
"""The fold that a reader gives to the pairs of a list without folds. `read_dataset` splits it."""


class Photo(NamedTuple):
    """One image. `path` names it in every output, and `file` is where it lies."""

    path: str
    identity: str
    group: str
    file: str = ""
    columns: Mapping[str, str] = {}


class Pair(NamedTuple):
    """One comparison from an official or a user's list. What is not known is empty."""

    path_a: str
    path_b: str
    identity_a: str
    identity_b: str
    group_a: str
    group_b: str
    same: int
    fold: int
    score: float | None = None

    @classmethod
    def of(cls, a: Photo, b: Photo, same: int, fold: int) -> "Pair":
        """Return the pair of two photos."""
        return cls(a.path, b.path, a.identity, b.identity, a.group, b.group, same, fold)

    def contradicts_itself(self) -> bool:
        """Return whether `same` goes against the identities, where both are known."""
        a, b = self.identity_a, self.identity_b
        return (a == b) != self.same and a != "" and b != ""


@dataclass
class Dataset:
    """A data set as read. With `pairs` of None, folds and pairs are generated.

    `notes` are sentences for the terminal and the report, on whatever a reader left out or doubts.
    A table of scores has no photos: the columns that the config names are in `pair_columns`, as
    `<name>_a` and `<name>_b`, with a value for each pair.
    """

    photos: list[Photo]
    pairs: list[Pair] | None = None
    notes: list[str] = field(default_factory=list)
    pair_columns: dict[str, list[str]] = field(default_factory=dict)
    roles: list[str] | None = None
    """The role of each photo, if the config has `roles`."""

    def labels(self) -> dict[str, list[str]]:
        """Return the columns `path`, `identity` and `group` of the photos, and `role` if any."""
        names = "path", "identity", "group"
        columns = {name: [getattr(photo, name) for photo in self.photos] for name in names}
        return columns if self.roles is None else columns | {"role": self.roles}

    def counts(self) -> tuple[Counts, Counts | None]:
        """Count each person's photos that can enter a pair and, with roles, their probes."""
        labels = [(photo.identity, photo.group) for photo in self.photos]
        if self.roles is None:
            return Counter(labels), None
        both = list(zip(labels, self.roles, strict=True))
        return (
            Counter(label for label, role in both if role != NEITHER),
            Counter(label for label, role in both if role == PROBE),
        )

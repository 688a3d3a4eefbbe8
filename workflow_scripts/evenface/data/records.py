"""What every reader gives: photos, the pairs that a data set brings, or the attempts of a log."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np

from evenface.data.columns import Column
from evenface.data.roles import NEITHER, PROBE, Counts
from evenface.util import groups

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


@dataclass(frozen=True, eq=False)
class Pairs(Sequence[Pair]):
    """A list of pairs, held by column. Work on the columns: a list may have millions of rows.

    A number gives one `Pair`. A slice, a mask or an array of rows gives another list, and
    `dataclasses.replace` one with other columns.
    """

    path_a: Column[str]
    path_b: Column[str]
    identity_a: Column[str]
    identity_b: Column[str]
    group_a: Column[str]
    group_b: Column[str]
    same: np.ndarray
    """Booleans."""
    fold: np.ndarray
    score: np.ndarray
    """NaN where the comparison failed, and throughout a list of photos."""
    row: np.ndarray
    """For messages: the pair's row in the user's file, or else its place in the list, from 1."""

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> "Pairs":
        """Return the list of these pairs."""
        columns = [*zip(*pairs, strict=True)] or [()] * len(Pair._fields)
        return cls.of_columns(dict(zip(Pair._fields, columns, strict=True)))

    @classmethod
    def of_columns(cls, columns: Any) -> "Pairs":
        """Return the list whose columns a mapping or a data frame holds by their names."""
        return cls(
            **{name: Column.of(np.asarray(columns[name], object)) for name in LABELS},
            same=np.array(columns["same"], bool),
            fold=np.array(columns["fold"], int),
            score=np.array(columns["score"], float),
            row=np.arange(1, len(columns["same"]) + 1),
        )

    @cached_property
    def paths(self) -> Column[str]:
        """All first sides, then all second ones. `codes.reshape(2, -1)` numbers both alike."""
        return self.path_a + self.path_b

    @cached_property
    def identities(self) -> Column[str]:
        """All first sides, then all second ones."""
        return self.identity_a + self.identity_b

    @cached_property
    def groups(self) -> Column[str]:
        """All first sides, then all second ones."""
        return self.group_a + self.group_b

    @cached_property
    def group(self) -> Column[str]:
        """The group that each pair counts under."""
        return Column.zipped(self.group_a, self.group_b).map(lambda both: groups.of_pair(*both))

    @property
    def scored(self) -> np.ndarray:
        """A mask of the pairs that have a score."""
        return ~np.isnan(self.score)

    def labels(self, among: np.ndarray | None = None) -> Counter[tuple[str, str]]:
        """Count the sides that have each (identity, group), in all pairs or those of a mask."""
        return (self._labels if among is None else self._labels[np.tile(among, 2)]).counts()

    @cached_property
    def _labels(self) -> Column[tuple[str, str]]:
        return Column.zipped(self.identities, self.groups)

    def contradictions(self) -> np.ndarray:
        """Return the rows whose `same` goes against the identities, where both are known."""
        a, b = self.identities.codes.reshape(2, -1)
        unnamed = self.identity_a.holds("") | self.identity_b.holds("")
        return np.flatnonzero(((a == b) != self.same) & ~unnamed)

    def in_folds(self, fold: np.ndarray) -> "Pairs":
        """Return the list with other folds. What was derived from its labels is kept."""
        pairs = copy(self)
        vars(pairs)["fold"] = fold
        return pairs

    def turned(self, mask: np.ndarray) -> "Pairs":
        """Return the list with the two sides of some pairs exchanged."""
        columns: dict[str, Any] = {}
        for a, b in zip(LABELS[::2], LABELS[1::2], strict=True):
            columns[a], columns[b] = exchanged(getattr(self, a), getattr(self, b), mask)
        return replace(self, **columns)

    def __len__(self) -> int:
        return len(self.same)

    def __iter__(self) -> Iterator[Pair]:
        return map(Pair._make, self.tuples())

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        """Return the rows with the fields of `Pair`, as a CSV writer takes them."""
        scores = np.where(self.scored, self.score.astype(object), np.array(None))
        numbers = self.same.astype(int).tolist(), self.fold.tolist(), scores.tolist()
        return zip(*(getattr(self, name) for name in LABELS), *numbers, strict=True)

    @overload
    def __getitem__(self, rows: int) -> Pair: ...
    @overload
    def __getitem__(self, rows: slice | np.ndarray) -> "Pairs": ...
    def __getitem__(self, rows: int | slice | np.ndarray) -> "Pair | Pairs":
        if not isinstance(rows, slice | np.ndarray):
            score = None if np.isnan(self.score[rows]) else float(self.score[rows])
            labels = (getattr(self, name)[rows] for name in LABELS)
            return Pair._make((*labels, int(self.same[rows]), int(self.fold[rows]), score))
        rows = np.arange(len(self))[rows]  # a mask is read once, and not for each column
        return Pairs(*(getattr(self, column.name)[rows] for column in fields(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


LABELS = Pair._fields[:6]
"""The columns of text, each first side before its second."""


def exchanged(a: Column[str], b: Column[str], mask: np.ndarray) -> tuple[Column[str], Column[str]]:
    """Return two sides' columns with their values exchanged in some rows."""
    both, rows = a + b, np.arange(len(a))
    return both[rows + len(a) * mask], both[rows + len(a) * ~mask]


@dataclass(eq=False, kw_only=True)
class Attempts:
    """The tries that a deployed system has logged, held by column."""

    identity: Column[str]
    group: Column[str]
    columns: dict[str, Column[str]]
    """Those that the config names."""
    time: np.ndarray
    """Microseconds since 1970."""
    day: np.ndarray
    """As `datetime64[D]`, in the calendar that the periods follow."""
    transaction: np.ndarray
    """A number that the retries of one user share. Other users may have it too."""
    accepted: np.ndarray
    attack: np.ndarray
    row: np.ndarray
    """For messages: the row in the user's file."""

    def __len__(self) -> int:
        return len(self.row)

    def only(self, rows: np.ndarray) -> "Attempts":
        """Return the attempts of a mask, or of an array of rows."""
        arrays = (part.name for part in fields(self) if part.name != "columns")
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Attempts(columns=columns, **{name: getattr(self, name)[rows] for name in arrays})

    @cached_property
    def by_transaction(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows, one transaction after another, and the place among them where each starts.

        Of two tries at one time the rejected one comes first, since nobody retries a success.
        """
        span = int(np.ptp(self.transaction)) + 1
        key = (2 * self.identity.codes + self.attack) * span + self.transaction
        order = np.lexsort((2 * self.time + self.accepted, key))
        return order, np.flatnonzero(np.r_[True, np.diff(key[order]) != 0])


@dataclass
class Dataset:
    """A data set as read. With `pairs` of None, folds and pairs are generated.

    `notes` are sentences for the terminal and the report, on whatever a reader left out or doubts.
    A table of scores has no photos: the columns that the config names are in `pair_columns`, as
    `<name>_a` and `<name>_b`, with a value for each pair.
    """

    photos: list[Photo]
    pairs: Pairs | None = None
    notes: list[str] = field(default_factory=list)
    pair_columns: dict[str, Column[str]] = field(default_factory=dict)
    roles: list[str] | None = None
    """The role of each photo, if the config has `roles`."""
    attempts: Attempts | None = None
    """A log has these, and neither photos nor pairs."""

    def keep_pairs(self, rows: np.ndarray) -> None:
        """Keep the pairs of a mask, or of an array of rows, with their further columns."""
        assert self.pairs is not None
        self.pairs = self.pairs[rows]
        self.pair_columns = {name: column[rows] for name, column in self.pair_columns.items()}

    def people(self) -> Counter[tuple[str, str]]:
        """Count the photos of each (identity, group) or else its pairs' sides or its attempts."""
        if self.attempts:
            return Column.zipped(self.attempts.identity, self.attempts.group).counts()
        if self.pairs and not self.photos:
            return self.pairs.labels()
        return Counter((photo.identity, photo.group) for photo in self.photos)

    def labels(self) -> dict[str, list[str]]:
        """Return the columns `path`, `identity` and `group` of the photos, and `role` if any.

        A log has a row for each user, with no path.
        """
        if self.attempts:
            identities, of_users = map(list, zip(*self.people(), strict=True))
            return {"path": [""] * len(identities), "identity": identities, "group": of_users}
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

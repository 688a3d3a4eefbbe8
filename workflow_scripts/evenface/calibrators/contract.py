"""The interface of every calibrator: `Calibrator`, and the `Pairs` that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from evenface.calibrators.entry import Entry
from evenface.errors import InputError

Arrays = dict[str, np.ndarray]
Notes = dict[str, int | float]

HOLDS_FACES = "holds_faces"
"""The key of the note that marks a fit as biometric data: one of its arrays is the embedding of a
face, or a mean over fewer than ten people."""
MIN_PAIRS_OF_A_CLASS = 2
COSINE_ROUNDING = 1e-3
_LENGTH_ROUNDING = 1e-2
_PER_PAIR = ("scores", "a", "b", "group_a", "group_b", "identity_a", "identity_b", "weights")


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of faces, without their labels."""

    scores: np.ndarray
    """float64 (n,). Higher means the same person."""
    cosine: bool = True
    """False for a vendor's scores, which may be on any scale."""
    embeddings: np.ndarray | None = None
    """Unit float32 (m, d): the whole data set, of which only rows `a` and `b` may be read."""
    norms: np.ndarray | None = None
    """(m,): each embedding's length before it was normalised."""
    a: np.ndarray | None = None
    b: np.ndarray | None = None
    group_a: np.ndarray | None = None
    group_b: np.ndarray | None = None
    identity_a: np.ndarray | None = None
    identity_b: np.ndarray | None = None
    roles: bool = False
    """Whether every `a` is an enrolment photo and every `b` a probe."""
    conditions: Mapping[str, np.ndarray] | None = None
    """Each photo condition, such as `yaw`, with a value for each embedding. NaN is unknown."""
    weights: np.ndarray | None = None
    """How much each pair counts in a fit, from 1 up. Only a matcher's sample has them, so only the
    methods that need no embeddings read them."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "scores", np.asarray(self.scores, dtype=np.float64))
        for name, column in self._columns().items():
            is_text = name.startswith(("group", "identity")) and not hasattr(column, "dtype")
            column = np.asarray(column, dtype=object if is_text else None)
            object.__setattr__(self, name, column)
            if np.shape(column) != (self.scores.size,):
                raise InputError(
                    f"'{name}' has the shape {np.shape(column)}. "
                    f"Give one value for each of the {self.scores.size} pairs."
                )

    def __len__(self) -> int:
        return len(self.scores)

    def subset(self, which: np.ndarray | slice) -> "Pairs":
        """Return the pairs that a mask, indices or a slice select. The embeddings are shared."""
        return replace(self, **{name: column[which] for name, column in self._columns().items()})

    def weights_of(self, which: np.ndarray) -> np.ndarray | None:
        """Return the weights of the pairs that a mask or indices select, if there are any."""
        return None if self.weights is None else self.weights[which]

    def blocks(self, size: int) -> Iterator["Pairs"]:
        """Yield the pairs in order, `size` at a time."""
        for start in range(0, len(self), size):
            yield self.subset(slice(start, start + size))

    def faces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return `embeddings`, `a` and `b`, which the caller knows to be there."""
        assert self.embeddings is not None
        assert self.a is not None
        assert self.b is not None
        return self.embeddings, self.a, self.b

    def rows(self) -> np.ndarray:
        """Return the distinct rows of `embeddings` that the pairs name, in order."""
        embeddings, a, b = self.faces()
        named = np.zeros(len(embeddings), dtype=bool)
        named[a] = named[b] = True
        return np.flatnonzero(named)

    def groups(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `group_a` and `group_b` as text. The caller knows them to be there."""
        assert self.group_a is not None
        assert self.group_b is not None
        return as_text(self.group_a), as_text(self.group_b)

    def identities(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `identity_a` and `identity_b`, which the caller knows to be there."""
        assert self.identity_a is not None
        assert self.identity_b is not None
        return self.identity_a, self.identity_b

    def _columns(self) -> dict[str, Any]:
        return {name: column for name in _PER_PAIR if (column := getattr(self, name)) is not None}


class Calibrator(ABC):
    """A map from pairs to the probability of a match, built as `FairCal(clusters=20, seed=1)`.

    A method declares its `entry`, and implements `_fit`, which returns named arrays, and
    `_logits`, which reads those arrays and nothing else that was learnt. Only `_fit` may import
    more than numpy. `device` is where the methods that need torch are fitted.
    """

    name = ""
    """The name in messages, configs and saved files. It is the class's, unless one is declared."""
    entry = Entry("")
    block_size: ClassVar[int] = 1 << 18
    """Pairs that `_logits` sees at once. A method that holds a vector for each pair lowers it."""
    target_fmr: Sequence[float] = (0.01, 0.001)
    """For a method whose entry `reads_targets`. A study sets it to its own before the fit."""
    has_centres: ClassVar[bool] = False
    """Whether it keeps faces, or means or sums of them, so that its fit depends on `pooled`."""
    pooled = False
    """Set before a fit that is to be saved for production. Each centre is then a mean over at least
    ten people, so that the file holds nobody's face. See `methods/pooling.py`."""
    unsaved: ClassVar[tuple[str, ...]] = ()
    """Arrays that serve only to leave a pair's own people out. No file gets them."""

    def __init_subclass__(cls) -> None:
        # An inherited name would let a subclass be saved, and loaded again as its parent.
        cls.name = vars(cls).get("name", cls.__name__)
        cls.entry = replace(cls.entry, module=cls.__module__.rpartition(".")[2])

    def __init__(
        self,
        name: str | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        device: str = "cpu",
        **chosen: Any,
    ) -> None:
        self.name = name or self.name
        given = chosen | dict(settings or {})
        # A class without an entry of its own takes any `settings`.
        declared = type(self).entry.label or type(self).entry.settings
        self.settings = given | self.entry.complete(self.name, given if declared else chosen)
        self.seed = seed
        self.device = device
        self.metadata: dict[str, str] = {}
        """The caller's own metadata, in a calibrator that was loaded from a file."""
        self._fitted: tuple[Arrays, Notes] | None = None

    @abstractmethod
    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        """Learn from checked pairs and their boolean labels."""

    @abstractmethod
    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        """Return the log odds of one block of checked pairs."""

    def fit(self, pairs: Pairs, same: np.ndarray) -> Self:
        """Learn from calibration pairs; `same` is 1 for a genuine pair and 0 for an impostor."""
        self._check_pairs(pairs, needs_groups=self.entry.needs_groups_to_fit)
        if self.entry.needs_identities and (pairs.identity_a is None or pairs.identity_b is None):
            raise self._lacks("the identity of each face")
        arrays, notes = self._fit(pairs, self.checked_labels(same, len(pairs)))
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise InputError(f"Fitting '{self.name}' diverged. Lower its learning rate.")
        if self.entry.needs_embeddings:
            from evenface.calibrators.methods.pooling import resembles_a_face

            saved = [array for key, array in arrays.items() if key not in self.unsaved]
            if not notes.get(HOLDS_FACES) and resembles_a_face(saved, pairs):
                notes = notes | {HOLDS_FACES: 1}
            arrays["dimensions"] = np.array(pairs.faces()[0].shape[1:], dtype=np.int64)
        return self.restore(arrays, notes)

    def restore(self, arrays: Arrays, notes: Notes) -> Self:
        """Take on the result of an earlier fit."""
        self._fitted = {key: np.ascontiguousarray(value) for key, value in arrays.items()}, notes
        return self

    def logits(self, pairs: Pairs) -> np.ndarray:
        """Return each pair's log odds of a match, as finite float64. Rank on these."""
        arrays = self.arrays()
        self._check_pairs(pairs, needs_groups=self.entry.needs_groups_to_predict)
        if self.entry.needs_embeddings:
            given, fitted = pairs.faces()[0].shape[1], arrays["dimensions"][0]
            if given != fitted:
                raise InputError(
                    f"These embeddings have {given} dimensions, but '{self.name}' was fitted on "
                    f"{fitted}. Use the model that it was fitted for."
                )
        logits = np.empty(len(pairs))
        for start in range(0, len(pairs), self.block_size):
            block = slice(start, start + self.block_size)
            logits[block] = self._logits(arrays, pairs.subset(block))
        if not np.isfinite(logits).all():
            raise InputError(
                f"'{self.name}' cannot score some pairs. Check that their scores are on the scale "
                "that it was fitted on."
            )
        return logits

    def predict_proba(self, pairs: Pairs) -> np.ndarray:
        """Return each pair's probability of a match."""
        return sigmoid(self.logits(pairs))

    def arrays(self) -> Arrays:
        """Return everything that was learnt, as named numeric arrays."""
        return dict(self._result()[0])

    def notes(self) -> Notes:
        """Return figures about the fit, such as how many clusters use the global map."""
        return dict(self._result()[1])

    def holds_faces(self) -> bool:
        """Say whether the fit is biometric data."""
        # Files of format versions 1 to 3 lack the note, and none of theirs was pooled.
        unpooled = self.has_centres and not {"centres", "cohort"}.isdisjoint(self.arrays())
        return self.entry.holds_faces or bool(self.notes().get(HOLDS_FACES, unpooled))

    def reads_norms(self) -> bool:
        """Say whether predicting needs `Pairs.norms`."""
        return False

    def conditions_read(self) -> list[str]:
        """Return the names that predicting needs in `Pairs.conditions`."""
        return []

    def _result(self) -> tuple[Arrays, Notes]:
        if self._fitted is None:
            raise RuntimeError(f"The calibrator '{self.name}' is not fitted. Call fit first.")
        return self._fitted

    def _lacks(self, what: str) -> InputError:
        return InputError(
            f"The calibrator '{self.name}' needs {what}, which these pairs lack. "
            "Provide that, or choose a calibrator that needs scores only, such as 'beta'."
        )

    def _check_pairs(self, pairs: Pairs, needs_groups: bool) -> None:
        if not np.isfinite(pairs.scores).all():
            raise InputError("Some scores are missing or infinite. Leave those pairs out.")
        if pairs.cosine and np.abs(pairs.scores).max(initial=0) > 1 + COSINE_ROUNDING:
            raise InputError(
                "Some scores lie outside -1 to 1, so they are no cosines. Pass cosine=False."
            )
        if needs_groups and (pairs.group_a is None or pairs.group_b is None):
            raise self._lacks("the group of each face")
        if not self.entry.needs_embeddings:
            return
        if pairs.embeddings is None or pairs.a is None or pairs.b is None or not pairs.cosine:
            raise self._lacks("embeddings and their cosines")
        for rows in (pairs.a, pairs.b):
            if len(rows) and not 0 <= rows.min() <= rows.max() < len(pairs.embeddings):
                raise InputError(
                    f"Some pairs name a row outside the {len(pairs.embeddings)} embeddings. "
                    "Leave out the pairs whose faces have no embedding."
                )
        faces = pairs.embeddings[pairs.rows()]
        if not (np.abs(np.einsum("ij,ij->i", faces, faces) - 1) <= _LENGTH_ROUNDING).all():
            raise InputError(
                "Some embeddings are not of unit length. Divide each by its length, and leave "
                "out the pairs whose faces have no embedding."
            )

    def checked_labels(self, same: np.ndarray, count: int) -> np.ndarray:
        """Return `same` as a mask, if it has enough pairs of both classes to fit on."""
        if np.shape(same) != (count,) or not np.isin(same, (0, 1)).all():
            raise InputError(f"'same' must hold a 0 or a 1 for each of the {count} pairs.")
        same = np.asarray(same, dtype=bool)
        if not has_both_classes(same, MIN_PAIRS_OF_A_CLASS):
            raise InputError(
                f"Fitting '{self.name}' takes at least {MIN_PAIRS_OF_A_CLASS} genuine and "
                f"{MIN_PAIRS_OF_A_CLASS} impostor pairs, but there are {same.sum()} and "
                f"{(~same).sum()}. Add people who have two photos or more."
            )
        return same


def as_text(labels: np.ndarray) -> np.ndarray:
    """Return labels as strings, never of a new fixed width: one long name would widen them all."""
    return labels if labels.dtype.kind == "U" else np.asarray(np.frompyfunc(_text, 1, 1)(labels))


def _text(label: object) -> str:
    return label.decode() if isinstance(label, bytes) else str(label)


def has_both_classes(same: np.ndarray, at_least: int) -> bool:
    """Say whether there are `at_least` genuine pairs, and as many impostor pairs."""
    return bool(at_least <= np.count_nonzero(same) <= len(same) - at_least)


def log_sigmoid(logits: np.ndarray) -> np.ndarray:
    """Return the logarithm of the probability, without overflow."""
    return np.minimum(logits, 0) - np.log1p(np.exp(-np.abs(logits)))  # `logaddexp` is far slower


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Turn log odds into probabilities."""
    return np.exp(log_sigmoid(logits))

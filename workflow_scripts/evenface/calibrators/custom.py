"""Running a user's own calibrator class, with access to only what its entry declares."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from evenface.calibrators import catalogue
from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry
from evenface.calibrators.user_code import blaming, file_of, import_class
from evenface.errors import InputError, about

MOST_REPEATED = 1_000_000
"""About the most pairs that a matcher's sample is repeated to."""
_ADVICE = (
    "If something is None or missing: `pairs` holds only what the class's `entry` declares, and "
    "`_logits` gets only the arrays that `_fit` returned, and the conditions that "
    "`conditions_read` names."
)


class _Guarded(Calibrator):
    """Wraps a user's class, so that a mistake in it cannot leak test data into its results.

    The class is given only what it declares, no held-out face while it is fitted, and no identity
    while it predicts. It gets the same in production.
    """

    source: ClassVar[str]

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        advice = "Leave `__init__` out: declare settings in `entry`, and read `self.settings`."
        with blaming(self.source, advice):
            super().__init__(*arguments, **settings)

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        entry = self.entry
        if pairs.weights is not None:
            rows = _repeated_by(pairs.weights)
            pairs, same = pairs.subset(rows), same[rows]
        groups = entry.needs_groups_to_fit or entry.reads_groups
        pairs = _declared(pairs, entry, groups, entry.needs_identities or self.has_centres)
        if pairs.a is not None:
            pairs = _named_faces(pairs)
        # What it stores on itself would not be saved, so it must not work before saving either.
        fitting: Any = super(_Guarded, copy.copy(self))
        with blaming(self.source, _ADVICE):
            return self._checked(fitting._fit(pairs, same.copy()))

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        pairs = _declared(pairs, self.entry, self.entry.needs_groups_to_predict, False)
        predicting: Any = super()
        with blaming(self.source, _ADVICE):
            pairs = pairs if self.reads_norms() else replace(pairs, norms=None)
            if given := pairs.conditions:
                read = {name: given[name] for name in self.conditions_read() if name in given}
                pairs = replace(pairs, conditions=read)
            arrays = {name: _read_only(array) for name, array in arrays.items()}
            logits = np.asarray(predicting._logits(arrays, pairs))
        if logits.shape != (len(pairs),) or logits.dtype.kind not in "fiu":
            raise InputError(
                f"{self.source}: `_logits` must return a number for each of the {len(pairs)} "
                f"pairs, not {logits.dtype} of the shape {logits.shape}."
            )
        if not np.isfinite(logits).all():
            raise InputError(
                f"{self.source}: `_logits` returned values that are not finite. If they come from "
                "probabilities, keep those away from 0 and 1."
            )
        return logits

    def _checked(self, result: Any) -> tuple[Arrays, Notes]:
        match result:
            case (Mapping() as arrays, Mapping() as notes):
                arrays = {str(name): np.asarray(value) for name, value in arrays.items()}
            case _:
                raise InputError(f"{self.source}: `_fit` must return two dicts: `arrays, {{}}`.")
        for name, array in arrays.items():
            if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
                raise InputError(
                    f"{self.source}: '{name}' from `_fit` is not an array of finite numbers, and "
                    "nothing else is saved. Of a fitted model, return the coefficients."
                )
        if "dimensions" in arrays:
            raise InputError(f"{self.source}: evenface keeps the name 'dimensions'. Rename yours.")
        if not all(isinstance(value, Real) for value in notes.values()):
            raise InputError(f"{self.source}: the notes from `_fit` must be single numbers.")
        return arrays, {str(name): np.asarray(value).item() for name, value in notes.items()}


def _repeated_by(weights: np.ndarray) -> np.ndarray:
    """Return each pair's position as often as its weight says, so a class need not read weights."""
    scale = min(1, max(MOST_REPEATED, len(weights)) / weights.sum())
    times = np.diff(np.ceil(scale * weights.cumsum()), prepend=0).astype(int)
    return np.arange(len(weights)).repeat(times.clip(min=1))


def _declared(pairs: Pairs, entry: Entry, groups: bool, identities: bool) -> Pairs:
    """Return what a method has declared, in arrays through which it cannot change the study's."""
    hidden = ["weights"]  # they differ by class, and so would give away a held-out pair's label
    if not groups:
        hidden += ["group_a", "group_b"]
    if not identities:
        hidden += ["identity_a", "identity_b"]
    if not entry.needs_embeddings:
        hidden += ["embeddings", "norms", "a", "b"]
    if not entry.reads_conditions:
        hidden.append("conditions")
    kept = {
        name: _read_only(array)
        for name, array in vars(pairs).items()
        if isinstance(array, np.ndarray)
    }
    conditions = pairs.conditions and {
        name: _read_only(values) for name, values in pairs.conditions.items()
    }
    changes: dict[str, Any] = {**kept, "conditions": conditions, **dict.fromkeys(hidden)}
    return replace(pairs, **changes)


def _named_faces(pairs: Pairs) -> Pairs:
    """Return the pairs with only the faces that they name."""
    rows, (embeddings, a, b) = pairs.rows(), pairs.faces()
    norms = None if pairs.norms is None else pairs.norms[rows]
    a, b = np.searchsorted(rows, a), np.searchsorted(rows, b)
    conditions = pairs.conditions and {
        name: values[rows] for name, values in pairs.conditions.items()
    }
    return replace(pairs, embeddings=embeddings[rows], norms=norms, a=a, b=b, conditions=conditions)


def _read_only(array: np.ndarray) -> np.ndarray:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def checked_class(kind: Any) -> type[Calibrator]:
    """Return the class, or raise `InputError` if it is no complete subclass of `Calibrator`."""
    if not (isinstance(kind, type) and issubclass(kind, Calibrator)):
        raise InputError(
            f"{getattr(kind, '__name__', repr(kind))} is not a subclass of "
            "evenface.calibrators.Calibrator. See docs/extending.md."
        )
    if inspect.isabstract(kind):
        lacking = " and ".join(f"`{name}`" for name in sorted(kind.__abstractmethods__))
        raise InputError(f"{kind.__name__} must define {lacking}. See docs/extending.md.")
    return kind


def guarded(kind: Any, name: str, **changes: Any) -> type[Calibrator]:
    """Return the class as a study runs it, under this name and with `changes` to its entry."""
    entry = checked_class(kind).entry
    changes.setdefault("label", entry.label or name)
    namespace = {
        "__module__": kind.__module__,
        "name": name,
        "entry": replace(entry, **changes),
        "source": str(file_of(kind) or kind.__name__),
    }
    return type(kind.__name__, (_Guarded, kind), namespace)


def enter(described: Mapping[str, Mapping[str, Any]]) -> None:
    """Import a checked config's `custom_calibrators`, and enter them in the catalogue."""
    for name, declaration in described.items():
        with about(f"the calibrator '{name}'"):
            kind = import_class(declaration["class"], declaration["folder"])
            catalogue.CUSTOM[name] = guarded(
                kind, name, label=declaration["label"], settings=declaration["schema"]
            )

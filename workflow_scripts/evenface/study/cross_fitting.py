"""Cross-fitting: a calibrator scores each fold's pairs after a fit on the other folds alone."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import MIN_PAIRS_OF_A_CLASS, Calibrator, Pairs, has_both_classes
from evenface.data.held_out_people import PEOPLE, FoldedPairs
from evenface.errors import InputError
from evenface.study.scored_pairs import balanced_weights
from evenface.util.groups import NOT_IN_GAPS

if TYPE_CHECKING:
    from evenface.faces.embeddings_file import Embeddings


def as_pairs(
    listed: pd.DataFrame,
    embeddings: "Embeddings | None",
    cosine: bool,
    roles: bool = False,
    conditions: pd.DataFrame | None = None,
) -> Pairs:
    """Return scored pairs as calibrators take them. `conditions` is `conditions.csv`."""
    labels = ["group_a", "group_b"]
    if (listed[["identity_a", "identity_b"]] != "").all(axis=None):
        labels += ["identity_a", "identity_b"]
    columns: dict[str, Any] = {"weights": balanced_weights(listed)}
    for label in labels:  # the pairs of one person or group share one string
        codes, names = listed[label].factorize()
        columns[label] = names.to_numpy(dtype=object)[codes]
    if embeddings is not None:
        columns |= {"embeddings": embeddings.vectors, "norms": embeddings.norms}
        columns |= {side: listed[side].to_numpy() for side in "ab"}
        if conditions is not None:
            rows = conditions.set_index("path").reindex(embeddings.paths)
            columns["conditions"] = {name: rows[name].to_numpy(float) for name in rows}
    return Pairs(listed["score"].to_numpy(), cosine, roles=roles, **columns)


def unfitted(
    name: str, settings: Mapping[str, Any], seed: int, device: str, target_fmr: Sequence[float] = ()
) -> Calibrator:
    """Return a fresh calibrator. `device` is the config's, and any but `cpu` needs torch."""
    if device != "cpu":
        from evenface.faces.compute import choose_device

        device = choose_device(device)
    fresh = create(name, settings, seed, device)
    fresh.target_fmr = target_fmr or fresh.target_fmr
    return fresh


def fitted_on(fold: int, calibrator: Calibrator, listed: pd.DataFrame, hold_out: str) -> np.ndarray:
    """Return a mask of the pairs that the fit without a fold may see.

    A calibrator of the score alone cannot recognise people, and gets all of the other folds.
    """
    folds = listed["fold"].to_numpy()
    if hold_out != PEOPLE or not calibrator.entry.can_recognise_people:
        return folds != fold
    sides = pd.concat([listed["identity_a"], listed["identity_b"]])
    people = np.where(sides == "", -1, sides.factorize()[0]).reshape(2, -1)
    folded = FoldedPairs(people, listed["group"].factorize()[0], listed["same"].to_numpy(), folds)
    return folded.fitted_on(fold, calibrator.seed)


def fit_without(
    fold: int, fresh: Calibrator, pairs: Pairs, listed: pd.DataFrame, hold_out: str = PEOPLE
) -> Calibrator:
    """Fit on the other folds. The fit's notes count any of their pairs that it was denied."""
    seen = fitted_on(fold, fresh, listed, hold_out)
    left_out = int(np.count_nonzero((listed["fold"].to_numpy() != fold) & ~seen))
    try:
        fitted = fresh.fit(pairs.subset(seen), listed["same"].to_numpy()[seen])
    except InputError as error:
        if not left_out:
            raise InputError(f"Without fold {fold}: {error}") from error
        raise InputError(
            f"Without fold {fold}, and {left_out:,} more pairs that keep its people out of the "
            f"fit: {error} A calibrator of the score alone, such as 'beta', needs fewer."
        ) from error
    if left_out:
        fitted.restore(fitted.arrays(), fitted.notes() | {"pairs_left_out": left_out})
    return fitted


def logits_by_group(
    fold: int, fresh: Callable[[], Calibrator], pairs: Pairs, listed: pd.DataFrame, hold_out: str
) -> np.ndarray:
    """Return the logits of a fold's pairs from fits on their own group's other folds alone.

    They are NaN for the other folds' pairs, and for groups that are too small to fit.
    """
    same, held_out = listed["same"].to_numpy(), listed["fold"].to_numpy() == fold
    seen, logits = fitted_on(fold, fresh(), listed, hold_out), np.full(len(listed), np.nan)
    for group, rows in listed.groupby("group").indices.items():
        fit_on, test_on = rows[seen[rows]], rows[held_out[rows]]
        if group not in NOT_IN_GAPS and has_both_classes(same[fit_on], MIN_PAIRS_OF_A_CLASS):
            fitted = fresh().fit(pairs.subset(fit_on), same[fit_on])
            logits[test_on] = fitted.logits(pairs.subset(test_on))
    return logits

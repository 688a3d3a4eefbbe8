"""One probe against a gallery, in production. Like `production`, it needs numpy alone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenface.calibrators.arguments import numbers
from evenface.errors import InputError

_FACES_AT_ONCE = 8192


@dataclass(frozen=True)
class SearchThreshold:
    """The logit above which an entry is returned, for one size of gallery and one target FPIR."""

    gallery_size: int
    target_fpir: float
    logit: float | None = None
    """None if the study cannot support it."""
    held_out_fpir: float | None = None
    held_out_fnir: float | None = None
    """At rank 1."""
    withheld_because: str | None = None


class Candidates(NamedTuple):
    """Rows of the gallery with their log odds, the likeliest first."""

    rows: np.ndarray
    logits: np.ndarray


def entries_of(
    vectors: np.ndarray, norms: np.ndarray, rows: np.ndarray, entry: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean direction and mean norm of each entry's `rows` of the unit `vectors`."""
    photos = np.bincount(entry)
    sums = np.zeros((len(photos), vectors.shape[1]))
    for start in range(0, len(rows), _FACES_AT_ONCE):
        block = slice(start, start + _FACES_AT_ONCE)
        np.add.at(sums, entry[block], vectors[rows[block]].astype(float))
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    if not lengths.all():
        raise InputError("A person's enrolment embeddings cancel each other out. Check them.")
    return (sums / lengths).astype(np.float32), np.bincount(entry, norms[rows]) / photos


def search(
    logits_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
    probe: ArrayLike,
    gallery: ArrayLike,
    saved: Sequence[SearchThreshold],
    fpir: float | None,
) -> Candidates:
    """See `ShippedCalibrator.search`."""
    probe_row, entries = np.atleast_2d(numbers(probe, "probe"), numbers(gallery, "gallery"))
    if entries.ndim != 2 or probe_row.shape != (1, entries.shape[1]):
        raise InputError(
            f"The probe has the shape {np.shape(probe)} and the gallery {np.shape(gallery)}. Give "
            "one embedding, and a row of the same length for each enrolled person."
        )
    logits = logits_of(entries, np.broadcast_to(probe_row, entries.shape))
    threshold = -np.inf if fpir is None else threshold_for(saved, len(entries), fpir)
    rows = np.argsort(-logits, kind="stable")[: np.count_nonzero(logits > threshold)]
    return Candidates(rows, logits[rows])


def threshold_for(saved: Sequence[SearchThreshold], size: int, fpir: float) -> float:
    """Return the saved threshold for the smallest gallery of at least `size` entries.

    The false positive identification rate (FPIR) rises with a gallery's size, so the threshold for
    a larger gallery is safe for a smaller one.
    """
    at_target = [
        threshold for threshold in saved if math.isclose(threshold.target_fpir, fpir, rel_tol=1e-6)
    ]
    large_enough = sorted(
        (threshold for threshold in at_target if threshold.gallery_size >= size),
        key=lambda threshold: threshold.gallery_size,
    )
    for threshold in large_enough:
        if threshold.logit is not None:
            return threshold.logit
    wanted = f"for an FPIR of {fpir:g} in a gallery of {size:,}"
    if large_enough:
        raise InputError(f"The threshold {wanted} is withheld. {large_enough[0].withheld_because}")
    available = [
        f"{threshold.target_fpir:g} up to {threshold.gallery_size:,} entries"
        for threshold in saved
        if threshold.logit is not None
    ]
    raise InputError(
        f"This calibrator has no threshold {wanted}, and none is extrapolated. It has: "
        f"{'; '.join(available) or 'none'}. Add yours to `search` and run the study again."
    )

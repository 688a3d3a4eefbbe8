"""Roles. With them, a pair is an enrolment photo (`a`) against a probe (`b`), and nothing else."""

from collections import Counter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

ENROLMENT, PROBE, NEITHER = "enrolment", "probe", ""
"""The values of a table's column `role`. A photo that is neither enters no pair."""

Counts = Counter[tuple[str, str]]
"""A number of photos for each (identity, group)."""


def rows_by_role(faces: "pd.DataFrame", rows: "np.ndarray") -> "tuple[np.ndarray, np.ndarray]":
    """Return the enrolment photos among these positions in `faces`, and the probes."""
    role = faces["role"].iloc[rows]
    return rows[(role == ENROLMENT).to_numpy()], rows[(role == PROBE).to_numpy()]


def pairs_among(photos: Any, probes: Any = None) -> Any:
    """Return the number of pairs that so many photos give, for numbers or for columns of them.

    With roles, `probes` of the photos are probes, and the others are enrolment photos.
    """
    return photos * (photos - 1) // 2 if probes is None else (photos - probes) * probes


def genuine_and_impostors(
    labels: list[tuple[str, str]], counts: Counts, probes: Counts | None
) -> tuple[list[int], int]:
    """Return the genuine pairs of each of these people, and the impostor pairs among them."""

    def among(some: list[tuple[str, str]]) -> int:
        of_probes = None if probes is None else sum(probes[label] for label in some)
        return int(pairs_among(sum(counts[label] for label in some), of_probes))

    genuine = [among([label]) for label in labels]
    return genuine, among(labels) - sum(genuine)

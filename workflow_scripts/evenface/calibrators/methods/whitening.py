"""What `level` reads from two embeddings besides their cosine. All of it is linear algebra.

A model's faces crowd along a few directions, such as those that tell one group from another, and
two strangers who share such a direction score high. Whitening shrinks those directions.
"""

from typing import NamedTuple

import numpy as np

from evenface.calibrators.contract import Arrays, Pairs
from evenface.calibrators.features import distinct_faces, inner_products

RIDGE = 0.3
"""Added to every variance before whitening, in units of the mean variance weighted by itself.
That unit follows the directions that a model uses, whatever its scale and dimensions."""
_TINY = 1e-12


class Faces(NamedTuple):
    """Labelled faces. `person` and `group` are numbers from 0."""

    vectors: np.ndarray
    person: np.ndarray
    group: np.ndarray
    reach: np.ndarray
    """About the 99th percentile of each face's impostor scores within its group."""


class Reading(NamedTuple):
    """What `read` computes for some pairs. `a` and `b` are each pair's rows of `likeness`."""

    inputs: np.ndarray
    """A row for each pair."""
    likeness: np.ndarray
    """For each face, a share for each group. They sum to 1."""
    a: np.ndarray
    b: np.ndarray

    def shifted(self, weights: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Return the weighted sum of the inputs, less the mean of the two faces' shifts."""
        half_shifts = self.likeness @ shifts / 2
        return self.inputs @ weights - (half_shifts[self.a] + half_shifts[self.b])

    @staticmethod
    def joined(parts: "list[tuple[np.ndarray, Reading]]") -> "Reading":
        """Put together the readings of a list's parts, each given with its pairs' positions."""
        positions, readings = zip(*parts, strict=True)
        starts = np.cumsum([0, *(len(part.likeness) for part in readings[:-1])])
        moved = (
            part._replace(a=part.a + start, b=part.b + start)
            for part, start in zip(readings, starts, strict=True)
        )
        inputs, likeness, a, b = map(np.concatenate, zip(*moved, strict=True))
        order = np.argsort(np.concatenate(positions), kind="stable")
        return Reading(inputs[order], likeness, a[order], b[order])


def fit_whitening(faces: Faces, groups: int) -> Arrays:
    """Learn what `read` needs, in float32. Each group weighs the same, and within it each person.

    `precision` is the inverse of the faces' covariance, with `RIDGE` added. It also gives the
    ridge regression that predicts a face's `reach` and its group.
    """
    weights = 1 / np.bincount(faces.person)[faces.person]
    weights /= np.bincount(faces.group, weights)[faces.group] * groups
    centre, roots = (weights @ faces.vectors).astype(np.float32), np.sqrt(weights)[:, None]
    deviations = (faces.vectors - centre) * roots.astype(np.float32)
    covariance = (deviations.T @ deviations).astype(np.float64)
    ridge = max(RIDGE * (covariance**2).sum() / max(np.trace(covariance), _TINY), _TINY)
    inverse = np.linalg.inv(covariance + ridge * np.eye(len(centre)))
    precision = ((inverse + inverse.T) / 2).astype(np.float32)
    targets = np.c_[faces.reach - weights @ faces.reach, groups * np.eye(groups)[faces.group] - 1]
    regression = precision @ (deviations.T @ (roots * targets).astype(np.float32))
    return {"centre": centre, "precision": precision, "regression": regression}


def read(arrays: Arrays, pairs: Pairs) -> Reading:
    """Return each pair's five inputs, and each face's likeness to the groups.

    The inputs are the cosine, the whitened cosine, and the two faces' mean of: the log of the
    whitened length, the score against the mean face, and the predicted `reach`.
    """
    rows, a, b = distinct_faces(pairs)
    centred = pairs.faces()[0][rows] - arrays["centre"]
    mapped, predicted = centred @ arrays["precision"], centred @ arrays["regression"]
    lengths = np.sqrt(np.einsum("ij,ij->i", mapped, centred).clip(min=_TINY))
    whitened = inner_products(mapped, centred, a, b) / (lengths[a] * lengths[b])
    traits = np.c_[np.log(lengths), centred @ arrays["centre"], predicted[:, 0]]
    # A face's predictions sum to 0 over the groups. Squaring favours the likeliest.
    likeness = (1 + predicted[:, 1:]).clip(min=0) ** 2
    likeness /= likeness.sum(axis=1, keepdims=True)
    return Reading(np.c_[pairs.scores, whitened, (traits[a] + traits[b]) / 2], likeness, a, b)

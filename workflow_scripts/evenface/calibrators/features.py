"""What calibrators compute from scores and embeddings, reading only the rows that pairs name."""

from collections.abc import Callable

import numpy as np

from evenface.calibrators.contract import Pairs

FACES_AT_ONCE = 1024
_MATRIX_ADVANTAGE = 30
"""About how many entries of a matrix product cost as much as one product of gathered rows."""


def distinct_faces(pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows that the pairs name, in order, and where among them `a` and `b` stand."""
    embeddings, a, b = pairs.faces()
    rows = pairs.rows()
    position = np.empty(len(embeddings), dtype=np.int64)
    position[rows] = np.arange(len(rows))
    return rows, position[a], position[b]


def face_labels(pairs: Pairs, of_a: np.ndarray, of_b: np.ndarray) -> np.ndarray:
    """Turn a label of each pair's two faces into a label for each of the `distinct_faces`."""
    _, first = np.unique(np.concatenate(pairs.faces()[1:]), return_index=True)
    return np.concatenate([of_a, of_b])[first]


def per_face(
    pairs: Pairs, function: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Apply `function` once to each distinct face; return its values for sides `a` and `b`.

    It gets float64, so that a face's value does not depend on the faces beside it.
    """
    embeddings = pairs.faces()[0]
    rows, a, b = distinct_faces(pairs)
    values = np.concatenate(
        [
            function(embeddings[rows[start : start + FACES_AT_ONCE]].astype(np.float64))
            for start in range(0, len(rows), FACES_AT_ONCE)
        ]
    )
    return values[a], values[b]


def nearest_centres(pairs: Pairs, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the cluster of each pair's two faces: that of the nearest centre."""
    centres = centres.astype(np.float64)
    half_squares = (centres**2).sum(axis=1) / 2
    return per_face(pairs, lambda faces: (faces @ centres.T - half_squares).argmax(axis=1))


def moments(scores: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the mean and standard deviation; the latter is 1 for constant scores."""
    mean = np.average(scores, weights=weights)
    variance = np.average((scores - mean) ** 2, weights=weights)
    return np.array([mean, np.sqrt(variance) if np.ptp(scores) > 0 else 1.0])


def column_moments(inputs: np.ndarray) -> np.ndarray:
    """Return the `moments` of each column."""
    # Rounding alone must not pass for spread, as it would where all the faces are alike.
    return np.array([moments(column.round(12)) for column in inputs.T])


def standardised(scores: np.ndarray, score_moments: np.ndarray) -> np.ndarray:
    """Return the scores less a mean, over a standard deviation."""
    return (scores - score_moments[..., 0]) / score_moments[..., 1]


def cosines(embeddings: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the cosine of unit rows `a` and `b`, summed in float64.

    A study and a shipped calibrator both score this way: on a model whose cosines span a narrow
    range, float32's rounding would move a probability by more than 1e-6.
    """
    return _row_products(embeddings, embeddings, a, b).clip(-1, 1)


def inner_products(left: np.ndarray, right: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return those of rows `a` of `left` and `b` of `right`, by the faster of two ways."""
    (rows, at_row), (columns, at_column) = (np.unique(side, return_inverse=True) for side in (a, b))
    if len(rows) * len(columns) > _MATRIX_ADVANTAGE * len(a):
        return _row_products(left, right, a, b)
    return np.asarray(left[rows] @ right[columns].T)[at_row, at_column]


def _row_products(left: np.ndarray, right: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products = np.empty(len(a))
    for start in range(0, len(a), FACES_AT_ONCE):
        block = slice(start, start + FACES_AT_ONCE)
        products[block] = np.einsum("ij,ij->i", left[a[block]], right[b[block]], dtype=np.float64)
    return products

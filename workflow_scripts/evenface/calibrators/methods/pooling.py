"""Cluster centres that each average many people, so that a saved calibrator holds nobody's face.

A centre of one or two people would be a face template, which is biometric data. In a pooled centre
every person has the same weight, however many photos they have.
"""

import warnings
from collections.abc import Iterable

import numpy as np

from evenface.calibrators.contract import Pairs
from evenface.calibrators.features import FACES_AT_ONCE, distinct_faces, face_labels

MIN_PEOPLE = 10
"""No shipped centre is the mean of fewer people."""

_SEEDING_POINTS = 10
"""k-means++ picks its starts from a sample of this many points for each cluster. On all points it
would take longer than the k-means."""
_MOST_NAMELESS_FACES = 10_000
"""Telling people apart without identities compares every two faces, so it takes a sample."""
_LIKENESS = 0.9
"""A saved vector resembles a face if their cosine exceeds this."""
_FEW_DIMENSIONS, _LIKENESS_IN_FEW = 64, 0.9999
"""In fewer dimensions, any vector comes close to some face by chance."""


def k_means(points: np.ndarray, clusters: int, seed: int) -> np.ndarray:
    """Return the centres of one seeded run. Of identical points, some may coincide."""
    from sklearn.cluster import KMeans, kmeans_plusplus
    from sklearn.exceptions import ConvergenceWarning

    clusters = min(clusters, len(points))
    sample = np.random.default_rng(seed).permutation(len(points))[: _SEEDING_POINTS * clusters]
    # Given float32 or rows, it would convert or transpose all the points again for each start.
    by_column = np.asfortranarray(points[sample], np.float64)
    starts, _ = kmeans_plusplus(by_column, clusters, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)
        return KMeans(clusters, init=starts, n_init=1).fit(points).cluster_centers_


def pooled_centres(pairs: Pairs, same: np.ndarray, clusters: int, seed: int) -> np.ndarray:
    """Return at most `clusters` centres of the pairs' people.

    One cluster needs no centre to be found by, so it gets zeros. That covers the smallest studies.
    """
    faces, person = _people(pairs, same, seed)
    centres, _ = pools(faces, person, clusters, seed)
    return centres if len(centres) > 1 else np.zeros((1, faces.shape[1]), np.float32)


def pools(
    faces: np.ndarray, person: np.ndarray, clusters: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres of pools of lookalikes, and each person's pool. People count from 0.

    k-means clusters the people's means. The smallest clusters are then dissolved into the others,
    until each has `MIN_PEOPLE` members, and is the nearest to faces of as many people. With fewer
    people than that in all, there is no centre.
    """
    people = means_by(faces, person)
    if len(people) < MIN_PEOPLE:
        return people[:0], np.full(len(people), -1)
    centres = k_means(people, min(clusters, len(people) // MIN_PEOPLE), seed)
    while True:
        pool = np.unique(_nearest(people, centres), return_inverse=True)[1]
        centres = means_by(people, pool)
        sizes = np.bincount(pool)
        if sizes.min() >= MIN_PEOPLE:  # going through all the faces takes far longer
            met = np.unique(_nearest(faces, centres) * len(people) + person) // len(people)
            sizes = np.minimum(sizes, np.bincount(met, minlength=len(centres)))
        if not (small := np.count_nonzero(sizes < MIN_PEOPLE)):
            return centres, pool
        # A few at a time, since their people may fill up the other small ones.
        centres = centres[np.argsort(sizes, kind="stable")[max(int(small) // 8, 1) :]]


def means_by(vectors: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Return the float32 mean of the vectors with each label. Every label from 0 must occur."""
    from scipy.sparse import csr_array

    weights = (1 / np.bincount(label)[label]).astype(np.float32)
    return csr_array((weights, (label, np.arange(len(label))))) @ np.asarray(vectors, np.float32)


def persons(pairs: Pairs) -> np.ndarray:
    """Return a number from 0 for the identity of each of the `distinct_faces`."""
    return np.unique(face_labels(pairs, *pairs.identities()), return_inverse=True)[1]


def one_person_stands_out(pairs: Pairs, rows: np.ndarray, cluster: np.ndarray) -> bool:
    """Say whether anyone has over a tenth of a cluster's faces, which are these `rows`.

    Without identities, anyone may.
    """
    if not _named(pairs):
        return True
    person = persons(pairs)[pairs.rows().searchsorted(rows)]
    (clusters, _), photos = np.unique([cluster, person], axis=1, return_counts=True)
    return bool((MIN_PEOPLE * photos > np.bincount(cluster)[clusters]).any())


def resembles_a_face(arrays: Iterable[np.ndarray], pairs: Pairs) -> bool:
    """Say whether a row or column of any array points along a photo's or a person's embedding.

    Some models' faces all point much the same way, so it must also do so apart from their mean.
    """
    faces = pairs.faces()[0][pairs.rows()]
    dimensions, common = faces.shape[1], _unit(faces.mean(axis=0))
    saved = [
        np.moveaxis(array, axis, -1).reshape(-1, dimensions)
        for array in arrays
        for axis, size in enumerate(array.shape)
        if size == dimensions
    ]
    if not saved:
        return False
    vectors = _unit(np.concatenate(saved).astype(np.float32))
    limit = _LIKENESS if dimensions >= _FEW_DIMENSIONS else _LIKENESS_IN_FEW
    for templates in (faces, means_by(faces, persons(pairs))) if _named(pairs) else (faces,):
        for start in range(0, len(templates), FACES_AT_ONCE):
            block = _unit(templates[start : start + FACES_AT_ONCE])
            if (close := np.abs(vectors @ block.T) > limit).any():
                saved_residuals, face_residuals = (
                    _unit(x - np.outer(x @ common, common)) for x in (vectors, block)
                )
                if (np.abs(saved_residuals @ face_residuals.T)[close] > limit).any():
                    return True
    return False


def _named(pairs: Pairs) -> bool:
    return pairs.identity_a is not None and pairs.identity_b is not None


def _people(pairs: Pairs, same: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return faces, and the number of each one's person.

    Without identities, faces count as one person's if a chain of genuine pairs joins them, or of
    scores as high as the median genuine pair's. Joining strangers only makes the pools larger.
    """
    rows, a, b = distinct_faces(pairs)
    faces = pairs.faces()[0][rows]
    if _named(pairs):
        return faces, persons(pairs)
    person = _joined(np.arange(len(rows)), a[same], b[same])
    kept = np.random.default_rng(seed).permutation(len(rows))[:_MOST_NAMELESS_FACES]
    faces, person, alike = faces[kept], person[kept], np.median(pairs.scores[same])
    for start in range(0, len(faces), FACES_AT_ONCE):
        first, second = np.nonzero(faces[start : start + FACES_AT_ONCE] @ faces[start:].T >= alike)
        person = _joined(person, start + first, start + second)
    return faces, np.unique(person, return_inverse=True)[1]


def _joined(person: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return each face's person, once faces `a` and `b` are taken to show the same."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    links = csr_array((np.ones(len(a)), (person[a], person[b])), shape=(person.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][person]


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)

"""Simulated people, whose groups differ in how alike their impostors look."""

from collections.abc import Sequence

import numpy as np

from evenface.calibrators.contract import Pairs


def unit(vectors: np.ndarray) -> np.ndarray:
    """Return the rows at unit length, as a study stores them."""
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def cosines(embeddings: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the score of each pair of rows."""
    return (embeddings[a].astype(np.float64) * embeddings[b]).sum(axis=1).clip(-1, 1)


def people(
    seed: int = 0,
    count: int = 40,
    photos: int = 4,
    dimensions: int = 16,
    crowding: Sequence[float] = (1.2, 0.3),
    noise: float = 0.7,
) -> tuple[Pairs, np.ndarray]:
    """Return balanced within-group pairs and their labels, for `count` people in each group.

    Group i lies along axis i. The more crowded it is, the higher its impostors score.
    """
    generator = np.random.default_rng(seed)
    identity = np.repeat(np.arange(count * len(crowding)), photos)
    group = identity // count
    vectors = generator.normal(size=(identity.max() + 1, dimensions))[identity]
    vectors += noise * generator.normal(size=vectors.shape)
    vectors[np.arange(len(group)), group] += np.array(crowding)[group] * dimensions**0.5
    embeddings = unit(vectors)

    a, b = np.triu_indices(len(identity), 1)
    genuine = np.flatnonzero(identity[a] == identity[b])
    impostors = [
        generator.choice(
            np.flatnonzero((identity[a] != identity[b]) & (group[a] == g) & (group[b] == g)),
            len(genuine) // len(crowding),
            replace=False,
        )
        for g in range(len(crowding))
    ]
    chosen = generator.permutation(np.concatenate([genuine, *impostors]))
    a, b = a[chosen], b[chosen]
    groups = np.array([f"group {g}" for g in group])
    names = np.array([f"person {seed}.{i}" for i in identity])
    pairs = Pairs(
        cosines(embeddings, a, b),
        embeddings=embeddings,
        a=a,
        b=b,
        group_a=groups[a],
        group_b=groups[b],
        identity_a=names[a],
        identity_b=names[b],
    )
    return pairs, identity[a] == identity[b]

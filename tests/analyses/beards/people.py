"""Simulated people for the tests of the beard study, and all their pairs by brute force."""

import numpy as np
import pandas as pd

AREAS = np.array(["CS", "CA", "S2S"])
CATEGORIES = ["CA-CA", "CA-CS", "CA-S2S", "CS-CS", "CS-S2S", "S2S-S2S", "all"]


def simulated(seed, people=60, beard=0.5, tied=False):
    """Return embeddings and photos of groups `a` and `b`. Each area adds a direction of its own."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(2 * people), random.integers(1, 8, 2 * people))
    area = random.choice(3, person.size, p=[0.4, 0.3, 0.3])
    vectors = random.normal(size=(2 * people, 64))[person]
    vectors += 0.9 * random.normal(size=vectors.shape) + 8 * beard * np.eye(64)[area]
    if tied:
        vectors = np.sign(vectors)
    photos = pd.DataFrame(
        {
            "path": [f"{row}.jpg" for row in range(person.size)],
            "identity": [f"{name:03}" for name in person],
            "group": np.where(person < people, "a", "b"),
            "beard_area": np.where(random.random(person.size) < 0.05, "", AREAS[area]),
            "confidence": random.choice([0.5, 0.9, 0.97], person.size, p=[0.1, 0.2, 0.7]),
        }
    )
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), photos


def every_pair(vectors, photos):
    """Return each pair of kept photos of one group, with its score and category."""
    kept = photos.assign(row=range(len(photos))).query("beard_area != '' and confidence >= 0.9")
    pairs = kept.merge(kept, on="group").query("row_x < row_y")
    wide = vectors.astype(float)
    pairs = pairs.assign(
        score=(wide @ wide.T)[pairs.row_x, pairs.row_y],
        same=pairs.identity_x == pairs.identity_y,
        category=[
            "-".join(sorted(two))
            for two in zip(pairs.beard_area_x.tolist(), pairs.beard_area_y.tolist(), strict=True)
        ],
    )
    return pairs


def threshold_of(pairs, one_in):
    falling = np.sort(pairs.score[~pairs.same])[::-1]
    return falling[falling.size // one_in]


def counted(pairs, threshold):
    """Return the four counts by group and category, at a threshold for all pairs or for each."""
    match = pairs.score > threshold + 1e-13
    flags = pd.DataFrame(
        {
            "pairs": ~pairs.same,
            "false_matches": ~pairs.same & match,
            "genuine": pairs.same,
            "false_non_matches": pairs.same & ~match,
        }
    )
    everyone = pd.Series("all", pairs.index, name="category")
    sums = [flags.groupby([pairs.group, by]).sum() for by in (pairs.category, everyone)]
    return pd.concat(sums).sort_index()

"""The distributions of genuine and impostor scores in each category.

Genuine curves hold every pair, and impostor curves every pair among a seeded sample of each area's
photos. Rates never come from these curves.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evenface.analyses.beards import HISTOGRAMS
from evenface.analyses.beards.categories import AREAS, CATEGORIES, SIDES
from evenface.analyses.beards.photos import Faces
from evenface.stats.sources import Block

MAX_PHOTOS = 1500
"""Of each area, for the impostor curves. Binning every score would cost more than the study."""

FINE_BINS = 20_000
"""From -1 to 1. They are merged once the range of the scores is known."""

MAX_BINS = 100
KINDS = ("impostor", "genuine")
COLUMNS = HISTOGRAMS.without("study")


class Histograms:
    """One group's counts by kind, category and fine bin. The genuine pairs are added to it."""

    def __init__(self, faces: Faces, seed: int) -> None:
        self.counts = np.zeros((len(KINDS), len(SIDES), FINE_BINS), dtype=np.int64)
        self.sampled = np.zeros(self.counts.shape[:2], dtype=int)
        random = np.random.default_rng(seed)
        rows = [random.permutation(np.flatnonzero(faces.area == a)) for a in range(len(AREAS))]
        drawn = [faces.where(of_area[:MAX_PHOTOS]) for of_area in rows]
        person = [faces.person[of_area[:MAX_PHOTOS]] for of_area in rows]
        for category, (a, b) in enumerate(SIDES):
            wanted = person[a][:, None] != person[b]
            scores = (drawn[a].vectors @ drawn[b].vectors.T)[np.triu(wanted) if a == b else wanted]
            self.counts[0, category] = np.bincount(_bin(scores), minlength=FINE_BINS)
            self.sampled[0, category] = max(rows[a].size, rows[b].size) > MAX_PHOTOS

    def watch(self, faces: Faces, pairs: Block, same: bool) -> None:
        """Count the pairs that go by, if they are genuine."""
        if same:
            self.add_genuine(pairs, faces.category(pairs))

    def add_genuine(self, pairs: Block, category: np.ndarray) -> None:
        """Count these genuine pairs, each in its category."""
        np.add.at(self.counts[1].ravel(), category * FINE_BINS + _bin(pairs.score), 1)


def table(groups: Mapping[str, Histograms]) -> pd.DataFrame:
    """Return every curve that has pairs, on the same bins, which span the scores seen."""
    seen = np.flatnonzero(
        np.any([histograms.counts.any(axis=(0, 1)) for histograms in groups.values()], axis=0)
    )
    step = -(-(seen[-1] + 1 - seen[0]) // MAX_BINS)
    starts = np.arange(seen[0], seen[-1] + 1, step)
    low, high = 2 * starts / FINE_BINS - 1, 2 * (starts + step) / FINE_BINS - 1
    curves = []
    for group, histograms in groups.items():
        for kind, category in np.argwhere(histograms.counts.any(axis=2)):
            count = np.add.reduceat(histograms.counts[kind, category], starts)
            values = (
                *(group, CATEGORIES[category], KINDS[kind], low, high, count),
                *(count / count.sum() / (high - low), histograms.sampled[kind, category]),
            )
            curves.append(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    return pd.concat(curves, ignore_index=True)


def _bin(scores: np.ndarray) -> np.ndarray:
    return ((scores + 1) * (FINE_BINS // 2)).astype(np.intp).clip(0, FINE_BINS - 1)

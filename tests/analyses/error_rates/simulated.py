"""Audits of simulated scores in which people differ, with a known FMR for each group."""

import numpy as np
import pandas as pd

from evenface.data.balanced_pairs import make_pairs
from evenface.stats import breakdowns, counting, rate_tables
from evenface.stats.people import People
from evenface.study.listed_pairs import ListedPairs

GROUPS = ["a", "b", "c", "d"]


class Simulator:
    """An impostor score has 15% of its variance from each person, and 15% from their pairing."""

    def __init__(self, sizes=(100, 100, 100, 100), photos=18, folds=10):
        rows = [
            (f"{group}{person}/{shot}", f"{group}{person}", group)
            for group, size in zip(GROUPS, sizes, strict=True)
            for person in range(size)
            for shot in range(photos)
        ]
        self.faces = pd.DataFrame(rows, columns=["path", "identity", "group"])
        pairs, paths = make_pairs(self.faces, folds), pd.Index(self.faces["path"])
        self.listed = pairs[["group", "same"]].assign(
            a=paths.get_indexer(pairs["path_a"]), b=paths.get_indexer(pairs["path_b"])
        )
        self.people = People(self.faces["identity"])
        self.ways = {"group": breakdowns.by_value(self.faces["group"])}

    def audit(self, seed, shifts=(0, 0, 0, 0), targets=(0.001, 0.01)):
        """Return the operating points and the gaps. `shifts` raises groups' impostor scores."""
        rng, count = np.random.default_rng(seed), self.people.columns
        a, b = np.sort([self.people.person[self.listed[side]] for side in "ab"], axis=0)
        own, pairing = rng.normal(size=(2, count)), rng.normal(size=(count, count))
        noise = rng.normal(size=len(a))
        impostor = np.sqrt(0.15) * (own[0, a] + own[0, b] + pairing[a, b]) + np.sqrt(0.55) * noise
        impostor += self.listed["group"].map(dict(zip(GROUPS, shifts, strict=True))).to_numpy()
        genuine = 4.5 + np.sqrt(0.3) * own[1, a] + np.sqrt(0.7) * noise
        scores = ListedPairs(
            self.listed.assign(score=np.where(self.listed["same"], genuine, impostor))
        )
        counts = counting.count(
            scores, counting.points_for(scores, targets), self.ways, self.people
        )
        gaps = pd.DataFrame(rate_tables.gaps(counts, "group"), columns=rate_tables.GAP_COLUMNS)
        return rate_tables.operating_points(counts, "group"), gaps

"""FairCal on one fold of a DemogPairs-sized study, beside a plain loop over the same libraries."""

import numpy as np
import pandas as pd
from betacal import BetaCalibration
from sklearn.cluster import KMeans

from benchmarks import compare
from benchmarks.simulated import people
from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import Pairs
from evenface.calibrators.features import cosines
from evenface.data.balanced_pairs import make_pairs

CLUSTERS = 100


def run():
    table, vectors = people(groups=6, identities=600, photos=18)
    listed, paths = make_pairs(table), pd.Index(table["path"])
    a, b = (paths.get_indexer(listed[f"path_{side}"]) for side in "ab")
    same, held = listed["same"].to_numpy(), listed["fold"].to_numpy() == 1
    pairs = Pairs(cosines(vectors, a, b), embeddings=vectors, a=a, b=b)

    def ours():
        fitted = create("faircal", {"clusters": CLUSTERS}).fit(pairs.subset(~held), same[~held])
        return fitted.predict_proba(pairs.subset(held))

    def plain():
        seen = np.unique([a[~held], b[~held]])
        cluster = KMeans(CLUSTERS, random_state=0).fit(vectors[seen]).predict(vectors)
        x = (pairs.scores + 1) / 2
        total, weight = np.zeros((2, len(x)))
        for number in range(CLUSTERS):
            sides = (cluster[a] == number).astype(int) + (cluster[b] == number)
            own, asked = (sides > 0) & ~held, (sides > 0) & held
            if len(set(same[own])) == 2:
                fit = BetaCalibration().fit(x[own], same[own])
                if asked.any():
                    total[asked] += sides[asked] * own.sum() * fit.predict(x[asked])
                    weight[asked] += sides[asked] * own.sum()
        return total[held] / weight[held]

    work = f"FairCal, one fold of {len(pairs):,} pairs of 512 dimensions"
    yield compare(work, "a plain scikit-learn and betacal loop", ours, plain, target=2)

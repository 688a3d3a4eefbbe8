"""How often the beard study's intervals cover the truth.

Run it with `python -m tests.analyses.beards.coverage`.

Simulated people differ in how ordinary their face is and in how much their photos vary, and most
keep one beard area. The truth is the rate, at each study's threshold, among a million pairs a
category that share no one. The first group is the reference.
"""

import numpy as np
import pandas as pd

from evenface.analyses.beards.categories import CATEGORIES, SIDES
from evenface.analyses.beards.photos import Faces
from evenface.analyses.beards.rates import count_rules
from evenface.stats.all_pairs import AllPairs
from evenface.stats.thresholds import find_thresholds

DIMENSIONS = 24
GROUPS = {
    "300 people": np.resize([2, 3, 4, 6, 12], 300),
    "60 people, 18 photos each": np.full(60, 18),
    "20 people": np.resize([2, 3, 4, 6, 12], 20),
}


def people(size, random):
    faces = random.standard_normal((size, DIMENSIONS), dtype=np.float32)
    faces[:, -1] = random.normal(1.5, 1, size)
    return faces, random.uniform(0.4, 0.9, (size, 1)).astype(np.float32)


def photograph(faces, unsteadiness, area, random):
    vectors = faces + unsteadiness * random.standard_normal(faces.shape, dtype=np.float32)
    vectors[np.arange(len(vectors)), area] += 1.5
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def population(size):
    """Return the sorted impostor and genuine scores of each category."""
    random, scores = np.random.default_rng(0), {}
    for category, (a, b) in zip(CATEGORIES, SIDES, strict=True):
        one, other = people(size, random), people(size, random)
        first = photograph(*one, a, random)
        scores[category] = [
            np.sort((first * photograph(*second, b, random)).sum(axis=1)) for second in (other, one)
        ]
    return scores


def simulate(seed, fmr):
    random = np.random.default_rng([1, seed])
    group = np.repeat(list(GROUPS), [len(counts) for counts in GROUPS.values()])
    person = np.repeat(np.arange(group.size), np.concatenate(list(GROUPS.values())))
    usual, other = random.choice(3, (2, person.size), p=[0.25, 0.6, 0.15])
    area = np.where(random.random(person.size) < 0.7, usual[person], other)
    vectors = photograph(*(part[person] for part in people(group.size, random)), area, random)
    everyone, tables = Faces(vectors, person, person, area), []
    for name in GROUPS:
        faces = everyone.where(group[person] == name)
        pairs = AllPairs(faces.vectors, faces.person, block=(256, 256))
        if not tables:
            [threshold] = find_thresholds(pairs, [fmr])
        [rates] = count_rules(faces, pairs, np.full((1, len(CATEGORIES)), threshold))
        tables.append(rates.table(fmr).assign(group=name))
    return pd.concat(tables)


def coverage(studies, fmr=0.001, size=1_000_000):
    """Return the share of intervals that cover, by group and category. Empty ones take no part."""
    table = pd.concat([simulate(seed, fmr) for seed in range(studies)], ignore_index=True)
    covered = {"fmr": [], "fnmr": []}
    for category, (impostor, genuine) in population(size).items():
        own = table[table.category == category]
        true_fmr = 1 - impostor.searchsorted(own.threshold, "right") / size
        true_fnmr = genuine.searchsorted(own.threshold, "right") / size
        covered["fmr"] += [((own.ci_low <= true_fmr) & (true_fmr <= own.ci_high))[own.pairs > 0]]
        inside = (own.fnmr_low <= true_fnmr) & (true_fnmr <= own.fnmr_high)
        covered["fnmr"] += [inside[own.genuine > 0]]
    shares = pd.DataFrame({rate: pd.concat(parts).astype(float) for rate, parts in covered.items()})
    return shares.groupby([table.group, table.category]).mean()


if __name__ == "__main__":
    print("Percent of 400 studies, in the category where it is lowest")
    print((100 * coverage(400).groupby("group").min()).round(1))

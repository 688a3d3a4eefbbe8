"""Simulated people whose true FPIR and FNIR are known from a much larger sample of them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

import evenface
from evenface.analyses.search.gallery import Gallery, Searches
from evenface.analyses.search.search_tables import SearchTables
from evenface.calibrators import storage
from evenface.calibrators.contract import Pairs

GROUPS = np.array(["a", "b", "c"])
DIMENSIONS = 32


class Kind(NamedTuple):
    """How people differ. `crowding` draws each group's faces together."""

    crowding: tuple[float, ...] = (0.3, 0.3, 0.6)
    shares: tuple[float, ...] = (0.5, 0.25, 0.25)
    common: float = 0.25
    """The spread of how far a person leans towards one common face, which many then resemble."""
    photos: tuple[int, int] = (4, 4)
    """The fewest and the most of a person."""

    def draw(self, seed, people, photos=None):
        """Return a table of photos and their unit vectors."""
        rng = np.random.default_rng(seed)
        group = np.repeat(range(3), np.round(np.multiply(self.shares, people)).astype(int))
        centres = rng.normal(size=(len(group), DIMENSIONS)) / np.sqrt(DIMENSIONS)
        centres[np.arange(len(group)), group] += np.array(self.crowding)[group]
        centres[:, -1] += self.common * rng.exponential(size=len(group))
        fewest, most = photos or self.photos
        counts = np.minimum(fewest - 1 + rng.geometric(0.25, len(group)), most)
        person = np.arange(len(group)).repeat(counts)
        noise = 0.55 * rng.lognormal(0, 0.25, len(group))[person, None] / np.sqrt(DIMENSIONS)
        vectors = centres[person] + noise * rng.normal(size=(len(person), DIMENSIONS))
        table = pd.DataFrame({"identity": person.astype(str), "group": GROUPS[group[person]]})
        table["path"] = [f"{row:07}" for row in range(len(table))]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return table, vectors.astype(np.float32)

    def study(self, seed, people, sizes, target, ranks=(1, 5)):
        """Return the rates of one study."""
        table, vectors = self.draw(seed, people)
        searches = Searches(Gallery(table.assign(fold=1), vectors, np.ones(len(table))))
        return SearchTables(searches, sizes, [target], ranks).rates()


class Population:
    """Fresh people search a list of other fresh people, from which galleries are drawn freely.

    Only the highest scores are `kept`.
    """

    def __init__(self, kind, people, kept=0.02):
        table, vectors = kind.draw(10**6, people, (2, 2))
        strangers, self.entries = kind.draw(10**6 + 1, people, (1, 1))
        self.probes, self.group = vectors[1::2], table["group"].to_numpy()[1::2]
        self.mate = (vectors[::2] * self.probes).sum(axis=1)
        self.entry_group = GROUPS.searchsorted(strangers["group"].tolist())
        self.floor = np.quantile(self.probes[::20] @ self.entries[::5].T, 1 - kept)
        parts = []
        for rows in np.array_split(np.arange(len(self.mate)), 40):
            scores = self.probes[rows] @ self.entries.T
            probe, entry = np.divmod(np.flatnonzero(scores > self.floor), len(self.entries))
            rivals = (scores >= self.mate[rows, None]).mean(axis=1)
            parts.append((rows[probe], entry, scores[probe, entry], rivals))
        self.probe, self.entry, self.score, self.rivals = map(
            np.concatenate, zip(*parts, strict=True)
        )
        self.members = [self.group == name for name in GROUPS]

    def by_group(self, values):
        return np.array([values.mean(), *(values[own].mean() for own in self.members)])

    def fpir(self, size, above):
        """`above` marks the kept pairs that are returned."""
        found = np.bincount(self.probe[above], minlength=len(self.mate))
        return self.by_group(1 - (1 - found / len(self.entries)) ** size)

    def equal_mix(self, each, above):
        cell = 3 * self.probe[above] + self.entry_group[self.entry[above]]
        found = np.bincount(cell, minlength=3 * len(self.mate)).reshape(-1, 3)
        return self.by_group(1 - (1 - found / np.bincount(self.entry_group)).prod(axis=1) ** each)

    def fnir(self, size, threshold, rank):
        chances, position = np.unique(self.rivals, return_inverse=True)
        within = binom.cdf(rank - 1, size - 1, chances)[position]
        return self.by_group(1 - (self.mate > threshold) * within)

    def covered(self, rates):
        """Yield a row for each rate of a study, with whether its interval holds the truth."""
        for (size, rank), rows in rates.groupby(["gallery_size", "rank"]):
            threshold, each = rows.iloc[0][["threshold", "equal_mix_entries"]]
            assert threshold > self.floor
            truths = {"fnir": self.fnir(size, threshold, rank)}
            if rank == 1:
                truths["fpir"] = self.fpir(size, above := np.flatnonzero(self.score > threshold))
                if each > 0:
                    truths["equal_mix_fpir"] = self.equal_mix(each, above)
            for name, truth in truths.items():
                value, low, high = (rows[name + end].to_numpy() for end in ("", "_low", "_high"))
                for own in zip(rows["group"], value - truth, low, truth, high, strict=True):
                    yield name, size, rank, *own[:2], own[4] - own[2], own[2] <= own[3] <= own[4]


def coverage(kind, population, studies, people, sizes, target, first_seed=0):
    """Return each rate's coverage and width, and how often a study named a group as raised."""
    tables = [kind.study(first_seed + n, people, sizes, target) for n in range(studies)]
    keys = ["rate", "size", "rank", "group"]
    rows = [row for table in tables for row in population.covered(table)]
    found = pd.DataFrame(rows, columns=[*keys, "error", "width", "covered"]).groupby(keys)
    result = found[["covered"]].mean()
    result["width"] = found["width"].mean() / (3.92 * found["error"].std())
    return result, pd.DataFrame([one[["raised", "returned_raised"]].max() for one in tables]).mean()


def fpirs_of_saved(path, population):
    """Return the population's FPIR at each threshold in a file, by size, less those withheld."""
    vectors, entries = np.r_[population.entries, population.probes], len(population.entries)
    sides = {"a": population.entry, "b": entries + population.probe}
    logits = storage.load(path).logits(Pairs(population.score, embeddings=vectors, **sides))
    found = {}
    for saved in evenface.load_calibrator(path).search_thresholds:
        if saved.logit is not None:
            # The pairs that were not kept score too low to be returned.
            assert (population.score[logits > saved.logit] < population.floor + 0.02).mean() < 0.02
            found[saved.gallery_size] = population.fpir(saved.gallery_size, logits > saved.logit)[0]
    return found

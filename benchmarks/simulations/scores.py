"""The simulated people and scores on which intervals and verdicts are tried.

Four groups have 60 people with six photos each, and the target FMR is 1%. Scores are Gaussian with
unit variance. An impostor score has a share of it from each person and 15% from their pairing, and
a genuine score 30% from its person. The truth comes from the exact distribution.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from evenface.stats.breakdowns import GROUP, by_value
from evenface.stats.counting import Counts, DecisionThreshold, count, points_and_neighbours
from evenface.stats.people import People
from evenface.study.listed_pairs import ListedPairs

GROUPS, TARGET = list("abcd"), 0.01
SEPARATION = 4.0
"""The mean genuine score. At the target FMR, about 5% of genuine pairs fail."""
USUAL = (6,) * 60
UNEQUAL = (2,) * 30 + (3,) * 12 + (5,) * 8 + (9,) * 6 + (18,) * 4


@dataclass(frozen=True)
class Setting:
    """The last group's FMR is `times` the others'. `person` is each one's share of variance."""

    photos: tuple[int, ...] = USUAL
    times: float = 1
    person: float = 0.15
    sizes: tuple[int, ...] = ()
    """Each group's number of people, if it is not that of `photos`."""


class Simulation:
    """The people and pairs of one setting, which get new scores in each study."""

    def __init__(self, setting: Setting) -> None:
        self.setting, sizes = setting, setting.sizes or (len(setting.photos),) * 4
        photos = np.concatenate([setting.photos[:size] for size in sizes])
        person = np.arange(sum(sizes)).repeat(photos)
        group = np.arange(4).repeat(sizes)[person]
        self.faces = pd.DataFrame({"identity": person, "group": np.array(GROUPS)[group]})
        self.a, self.b = np.nonzero(np.triu(group[:, None] == group, 1))
        self.one, self.other, self.group = person[self.a], person[self.b], group[self.a]
        self.same = self.one == self.other
        self.pairs = pd.DataFrame({"a": self.a, "b": self.b, "same": self.same})
        self.pairs["group"] = pd.Categorical.from_codes(self.group, GROUPS)
        low = 4 * TARGET / (3 + setting.times)
        self.shifts = np.r_[0, 0, 0, ndtri(setting.times * low) - ndtri(low)]
        self.people = People(self.faces["identity"])
        self.by = {GROUP: by_value(self.faces["group"])}

    def rates(self, threshold: float, removed: float = 0, sd: float = 1) -> dict[str, np.ndarray]:
        """Return each group's true FMR and FNMR."""
        above = (self.shifts * (1 - removed) - threshold) / sd
        return {"fmr": ndtr(above), "fnmr": ndtr(-above - SEPARATION / sd)}

    def threshold(self, *calibrator: float) -> float:
        """Return the threshold at which the true overall FMR is the target."""
        return brentq(lambda t: self.rates(t, *calibrator)["fmr"].mean() - TARGET, -9, 9)

    def noise(self, random: np.random.Generator) -> np.ndarray:
        """Return how far each pair's score lies from the mean of its class and group."""
        share, size = self.setting.person, self.people.columns
        (alike, steady), pairing = random.normal(size=(2, size)), random.normal(size=(size, size))
        noise = random.normal(size=len(self.a))
        impostor = share**0.5 * (alike[self.one] + alike[self.other])
        impostor += 0.15**0.5 * pairing[self.one, self.other] + (0.85 - 2 * share) ** 0.5 * noise
        return np.where(self.same, 0.3**0.5 * steady[self.one] + 0.7**0.5 * noise, impostor)

    def scores(self, noise: np.ndarray) -> np.ndarray:
        return noise + SEPARATION * self.same + self.shifts[self.group]

    def draw(self, seed: int) -> np.ndarray:
        """Return the scores of one study."""
        return self.scores(self.noise(np.random.default_rng(seed)))

    def source(self, scores: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> ListedPairs:
        return ListedPairs(self.pairs.assign(score=scores)[chosen])

    def counts_at(self, scores: np.ndarray, points: list[DecisionThreshold]) -> Counts:
        return count(self.source(scores), points, self.by, self.people)

    def counts_at_target(
        self, scores: np.ndarray, chosen: np.ndarray | slice = slice(None), by: dict | None = None
    ) -> Counts:
        source = self.source(scores, chosen)
        points, neighbours = points_and_neighbours(source, [TARGET])
        return count(source, points, by or self.by, self.people, neighbours=neighbours)

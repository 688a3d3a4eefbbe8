"""Whether the interval on what remains of a gap covers, and a condition is named in error."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr

from evenface.analyses.why import explanation
from evenface.analyses.why.causes import named_conditions
from evenface.stats.counting import DecisionThreshold
from evenface.study.study import Study
from evenface.util.groups import ALL

THRESHOLDS = {"fmr": 2.5, "fnmr": -1.8}
"""In standard deviations of a good pair's score, from its mean."""


@dataclass(frozen=True)
class World:
    """Two groups, A and B, whose scores depend on the people, on their photos and on the group.

    A photo is `dark` or not, and has a `blur` that is normal, with 30% of its variance from its
    person. Each of the two moves a pair's score towards an error by the sum over its photos. Four
    further conditions do nothing. The rest of a genuine score has 30% of its variance from its
    person, and that of an impostor score 15% from each person and 15% from their pairing.
    """

    people: int = 100
    photos: int = 4
    dark: tuple[float, float] = (0.15, 0.15)
    blur: float = 0.0
    """How many standard deviations A's photos are more blurred."""
    of_dark: float = 0.5
    of_blur: float = 0.2
    of_group: float = 0.4
    idle_shift: float = 0.0
    """The same as `blur`, for the conditions that do nothing."""

    def study(self, rate: str, seed: int) -> Study:
        """Return every genuine pair, or every impostor pair within a group, as a list of scores."""
        rng, count = np.random.default_rng(seed), 2 * self.people
        person = np.arange(count).repeat(self.photos)
        in_a = person < self.people
        photos = self._photos(rng, person, in_a)
        a, b = _pairs(self.people, self.photos, rate == "fnmr")
        own, noise = rng.normal(size=count), rng.normal(size=len(a))
        push = self._push(photos, a, b) + self.of_group * in_a[a]
        if rate == "fnmr":
            score = np.sqrt(0.3) * own[person[a]] + np.sqrt(0.7) * noise - push
        else:
            pairing = rng.normal(size=(count, count))[person[a], person[b]]
            shared = own[person[a]] + own[person[b]] + pairing
            score = np.sqrt(0.15) * shared + np.sqrt(0.55) * noise + push
        labels = pd.DataFrame({"path": [f"{n:05}" for n in range(len(person))], "identity": person})
        labels = labels.assign(group=np.where(in_a, "A", "B"), fold=1)
        listed = pd.DataFrame({"a": a, "b": b, "score": score, "same": int(rate == "fnmr")})
        listed["group"] = pd.Categorical.from_codes(~in_a[a] * 1, ["A", "B"])
        study = Study(listed, photos=labels, columns=photos)
        study.faces = labels
        return study

    def remainder(self, rate: str) -> float:
        """Return the true gap between A and a B whose photos were as A's are.

        If B has no dark photos, it is the gap among A's pairs that have none either.
        """
        world = self if self.dark[1] else replace(self, dark=(0, 0))
        rng, pairs = np.random.default_rng(0), np.arange(400_000)
        person = pairs // 2 if rate == "fnmr" else pairs
        photos = world._photos(rng, person, np.ones(len(pairs), bool))
        reach = world._push(photos, pairs[::2], pairs[1::2]) - abs(THRESHOLDS[rate])
        return float((ndtr(reach + self.of_group) - ndtr(reach)).mean())

    def _photos(
        self, rng: np.random.Generator, person: np.ndarray, in_a: np.ndarray
    ) -> pd.DataFrame:
        def normal(shift: float) -> np.ndarray:
            shared = rng.normal(size=person.max() + 1)[person]
            return (
                np.sqrt(0.3) * shared + np.sqrt(0.7) * rng.normal(size=len(person)) + shift * in_a
            )

        dark = rng.random(len(person)) < np.where(in_a, *self.dark)
        idle = {f"idle_{n}": normal(self.idle_shift) for n in range(4)}
        return pd.DataFrame({"dark": dark * 1.0, "blur": normal(self.blur), **idle})

    def _push(self, photos: pd.DataFrame, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        each = (self.of_dark * photos["dark"] + self.of_blur * photos["blur"]).to_numpy()
        return each[a] + each[b]


@cache
def _pairs(people: int, photos: int, genuine: bool) -> tuple[np.ndarray, np.ndarray]:
    person = np.arange(2 * people).repeat(photos)
    in_a, (a, b) = person < people, np.triu_indices(len(person), 1)
    wanted = (in_a[a] == in_a[b]) & ((person[a] == person[b]) == genuine)
    return a[wanted], b[wanted]


def explained(world: World, rate: str, seed: int, names: list[str] | None = None) -> pd.DataFrame:
    """Return one simulated study's rows of `explanations.csv`, by condition."""
    study = world.study(rate, seed)
    points, columns = (
        [DecisionThreshold(THRESHOLDS[rate])],
        {n: study.columns[n] for n in names or study.columns},
    )
    return next(explanation.explain(study, columns, rate, "A", "B", points))


COVERAGE = {
    "Dark in 50% of A's photos and 15% of B's": (World(dark=(0.5, 0.15)), ["dark"]),
    "The same, and nothing else behind the gap": (World(dark=(0.5, 0.15), of_group=0), ["dark"]),
    "Dark in 50% of A's photos and none of B's": (World(dark=(0.5, 0)), ["dark"]),
    "Blur, a number, higher in A by 0.8 SD": (World(blur=0.8), ["blur"]),
    "Dark and blur, among six conditions": (World(dark=(0.4, 0.15), blur=0.5), None),
    "The same, with 30 people a group": (World(30, dark=(0.4, 0.15), blur=0.5), None),
}
NULL = {
    "Conditions matter, and are alike in both groups": World(),
    "The same, with 30 people a group": World(30),
    "Conditions differ between the groups, and do not matter": World(
        dark=(0.5, 0.15), blur=0.8, idle_shift=0.5, of_dark=0, of_blur=0
    ),
    "The same, and only A has dark photos": World(
        dark=(0.5, 0), blur=0.8, idle_shift=0.5, of_dark=0, of_blur=0
    ),
}


def coverage(
    setting: tuple[World, list[str] | None],
    studies: int,
    seed: int = 0,
    rates: Iterable[str] = THRESHOLDS,
) -> pd.DataFrame:
    """Return how often the interval of all conditions together holds the truth, and its width.

    Width is in multiples of the 3.92 true standard errors that a perfect interval would span.
    """
    (world, names), seeds, by_rate = setting, range(seed, seed + studies), {}
    for rate in rates:
        rows = pd.DataFrame(explained(world, rate, number, names).loc[ALL] for number in seeds)
        truth, low, high = world.remainder(rate), rows["remainder_low"], rows["remainder_high"]
        by_rate[rate] = {
            "gap": rows["gap"].mean(),
            "true remainder": truth,
            "covered": ((low <= truth) & (truth <= high)).mean(),
            "width": (high - low).mean() / (3.92 * rows["remainder"].std()),
            "left out": rows["left_out"].mean(),
        }
    return pd.DataFrame(by_rate)


def false_causes(
    world: World, studies: int, seed: int = 0, rates: Iterable[str] = THRESHOLDS
) -> pd.Series:
    """Return the share of studies in which the verdict would name a condition."""
    seeds = range(seed, seed + studies)
    named = {
        rate: [len(named_conditions(explained(world, rate, n))) for n in seeds] for rate in rates
    }
    return (pd.DataFrame(named) > 0).mean()

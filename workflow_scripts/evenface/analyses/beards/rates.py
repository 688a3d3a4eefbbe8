"""One group's error rates by category, from the core's counts."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenface.analyses.beards import CONTRAST
from evenface.analyses.beards.categories import AREAS, CATEGORIES, SIDES
from evenface.analyses.beards.photos import Faces
from evenface.stats.counting import DecisionThreshold, Watch, count
from evenface.stats.intervals import Estimate, quotient_interval, reported_interval
from evenface.stats.people import effective_people
from evenface.stats.rates import share
from evenface.stats.sources import PairSource
from evenface.stats.support import enough, expected_fnmr
from evenface.stats.tally import Tally
from evenface.util.groups import ALL

_ALL_LAST = np.roll(np.arange(1 + len(CATEGORIES)), -1)


@dataclass
class CategoryRates:
    """The rates under a rule that gives each category one of the tallies' thresholds."""

    faces: Faces
    impostor: Tally
    genuine: Tally
    thresholds: np.ndarray
    """Each category's."""
    positions: np.ndarray
    """Of those, among the tallies' thresholds."""

    def fmr(self) -> Estimate:
        """Return the FMR of each category, and last of all pairs.

        A category's degrees of freedom are those of the area with fewer people.
        """
        rate = self.impostor.rate(self.positions).at(_ALL_LAST)
        return replace(rate, people=_scarcer(effective_people(self._photos())))

    def table(self, target: float) -> pd.DataFrame:
        """Return the counts, the rates and their intervals. `target` is the FMR aimed at."""
        fmr, fnmr = self.fmr(), self.genuine.rate(self.positions).at(_ALL_LAST)
        people = _scarcer(np.count_nonzero(self._photos(), axis=1))
        paired, usual = self.genuine.people()[_ALL_LAST], expected_fnmr(fnmr.value[-1])
        shared = self.thresholds[0] if np.ptp(self.thresholds) == 0 else np.nan
        return pd.DataFrame(
            {
                "category": [*CATEGORIES, ALL],
                "pairs": fmr.pairs,
                "false_matches": self.impostor.counts(self.positions)[0][_ALL_LAST],
                "fmr": fmr.value,
                **dict(zip(("ci_low", "ci_high"), reported_interval(fmr), strict=True)),
                "threshold": [*self.thresholds, shared],
                "supported": enough(fmr.value, fmr.pairs, people, target).astype(int),
                "genuine": fnmr.pairs,
                "false_non_matches": self.genuine.counts(self.positions)[0][_ALL_LAST],
                "fnmr": fnmr.value,
                **dict(zip(("fnmr_low", "fnmr_high"), reported_interval(fnmr), strict=True)),
                "fnmr_supported": enough(fnmr.value, fnmr.pairs, paired, usual).astype(int),
            }
        )

    def contrast(self) -> pd.DataFrame:
        """Return one row: the FMR of pairs with one beard area, that with two, and their ratio."""
        fmr = self.fmr()
        same = np.array([a == b for a, b in SIDES])
        pairs = np.array([same, ~same]) * fmr.pairs[:-1]
        values, limits = np.full((2, 2), np.nan)
        if pairs.any(axis=1).all():
            pooled = fmr.at(np.argsort(_ALL_LAST)).mixed(pairs / pairs.sum(axis=1, keepdims=True))
            pooled = replace(pooled, people=np.minimum(pooled.people, fmr.people[-1]))
            values = pooled.value
            if values[1] > 0:
                one_area, two_areas = map(pooled.at, np.eye(2, dtype=bool))
                limits = np.concatenate(quotient_interval(one_area, two_areas))
        row = [*values, float(share(*values)), *limits]
        return pd.DataFrame([row], columns=CONTRAST.without("study", "group"))

    def _photos(self) -> np.ndarray:
        """Return each person's photos in each area, and in all."""
        photos = np.zeros((len(AREAS), self.faces.person.max(initial=-1) + 1), dtype=np.int64)
        np.add.at(photos, (self.faces.area, self.faces.person), 1)
        return np.vstack([photos, photos.sum(axis=0)])


def count_rules(
    faces: Faces, pairs: PairSource, rules: np.ndarray, watch: Watch | None = None
) -> list[CategoryRates]:
    """Return the rates under each rule, which is a row with a threshold for each category."""
    distinct, positions = np.unique(rules, return_inverse=True)
    by = {"category": faces.by_category()}
    counts = count(pairs, [*map(DecisionThreshold, distinct)], by, faces.people(), watch)
    tallies = counts.impostor["category"], counts.genuine["category"]
    return [CategoryRates(faces, *tallies, *rule) for rule in zip(rules, positions, strict=True)]


def _scarcer(people: np.ndarray) -> np.ndarray:
    """From the people in each area and in all, return those on each category's scarcer side."""
    return np.array([*(np.minimum(people[a], people[b]) for a, b in SIDES), people[-1]])

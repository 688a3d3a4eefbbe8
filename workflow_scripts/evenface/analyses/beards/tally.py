"""One group's pairs and errors by category and person, and the rates that follow.

Arrays have a row for each category, then one for all pairs, and a column for each person. That is
all the jackknife needs, so memory does not grow with the number of errors.
"""

import numpy as np
import pandas as pd

from evenface.analyses.beards.categories import AREAS, CATEGORIES, SIDES
from evenface.analyses.beards.photos import Faces
from evenface.core.all_pairs import Scored
from evenface.core.intervals import Estimate, jackknife, rate_interval
from evenface.core.rates import share
from evenface.core.support import REFERENCE_FNMR, enough
from evenface.groups import ALL


class Tally:
    """Counts the errors at one threshold for each category."""

    def __init__(self, faces: Faces, thresholds: np.ndarray) -> None:
        self._faces, self._thresholds = faces, thresholds
        photos = np.zeros((len(AREAS), faces.person.max(initial=-1) + 1), dtype=np.int64)
        np.add.at(photos, (faces.area, faces.person), 1)
        others = photos.sum(axis=1, keepdims=True) - photos
        impostors = [photos[a] * others[b] + (a != b) * photos[b] * others[a] for a, b in SIDES]
        genuine = [
            photos[a] * (photos[a] - 1) // 2 if a == b else photos[a] * photos[b] for a, b in SIDES
        ]
        self._impostors, self._genuine = _with_all(impostors), _with_all(genuine)
        self._false_matches = np.zeros_like(self._impostors[:-1])
        self._false_non_matches = np.zeros_like(self._false_matches)
        self._photos = _with_all(list(photos))

    def add_impostors(self, pairs: Scored) -> None:
        """Count those of these impostor pairs that match, under both of their people."""
        category = self._faces.category(pairs)
        wrong = pairs.score > self._thresholds[category]
        for side in (pairs.first, pairs.second):
            self._add(self._false_matches, category[wrong], side[wrong])

    def add_genuine(self, pairs: Scored) -> None:
        """Count those of these genuine pairs that do not match."""
        category = self._faces.category(pairs)
        wrong = pairs.score <= self._thresholds[category]
        self._add(self._false_non_matches, category[wrong], pairs.first[wrong])

    def fmr(self) -> Estimate:
        """Return the FMR of each category and of all pairs."""
        errors, people = _with_all(list(self._false_matches)), _scarcer(_kish(self._photos))
        return jackknife(errors, self._impostors, people, people_in_a_pair=2)

    def table(self, target: float) -> pd.DataFrame:
        """Return the counts, the rates and their intervals. `target` is the FMR aimed at."""
        misses = _with_all(list(self._false_non_matches))
        fmr = self.fmr()
        fnmr = jackknife(misses, self._genuine, _kish(self._genuine), people_in_a_pair=1)
        fmr_low, fmr_high = rate_interval(fmr)
        fnmr_low, fnmr_high = rate_interval(fnmr)
        people = _scarcer(np.count_nonzero(self._photos, axis=1))
        paired = np.count_nonzero(self._genuine, axis=1)
        shared = self._thresholds[0] if np.ptp(self._thresholds) == 0 else np.nan
        return pd.DataFrame(
            {
                "category": [*CATEGORIES, ALL],
                "pairs": fmr.pairs,
                "false_matches": _with_all(list(self._false_matches)).sum(axis=1) // 2,
                "fmr": fmr.value,
                "ci_low": fmr_low,
                "ci_high": fmr_high,
                "threshold": [*self._thresholds, shared],
                "supported": enough(fmr.value, fmr.pairs, people, target).astype(int),
                "genuine": fnmr.pairs,
                "false_non_matches": misses.sum(axis=1),
                "fnmr": fnmr.value,
                "fnmr_low": fnmr_low,
                "fnmr_high": fnmr_high,
                "fnmr_supported": enough(fnmr.value, fnmr.pairs, paired, REFERENCE_FNMR).astype(
                    int
                ),
            }
        )

    def _add(self, counts: np.ndarray, category: np.ndarray, photo: np.ndarray) -> None:
        np.add.at(counts.ravel(), category * counts.shape[1] + self._faces.person[photo], 1)


def _with_all(rows: list[np.ndarray]) -> np.ndarray:
    return np.array([*rows, np.sum(rows, axis=0)])


def _kish(counts: np.ndarray) -> np.ndarray:
    """Return each row's number of people, lowered where a few of them give most of it."""
    counts = counts.astype(np.float64)
    return share(counts.sum(axis=1) ** 2, (counts**2).sum(axis=1))


def _scarcer(people: np.ndarray) -> np.ndarray:
    """From the people in each area and in all, return those on each category's scarcer side."""
    return np.array([*(np.minimum(people[a], people[b]) for a, b in SIDES), people[-1]])

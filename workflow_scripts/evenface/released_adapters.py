"""Released calls that the package itself no longer makes, on top of what has replaced them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from evenface.analyses.beards.photos import Faces
from evenface.analyses.beards.rates import CategoryRates
from evenface.core import tally
from evenface.core.all_pairs import Scored
from evenface.core.confidence import effective_trials
from evenface.core.listed import ListedPairs, people_of_sides, sides_of
from evenface.core.sources import Block, Floor, PairSource
from evenface.core.thresholds import find_thresholds
from evenface.groups import ALL


class _BareScores(PairSource):
    def __init__(self, scores: Callable[[], Iterable[np.ndarray]]) -> None:
        self._scores, self.counted = scores, {ALL: sum(map(len, scores()))}

    def _impostor_blocks(self, floor: Floor) -> Iterator[Block]:
        return (Block(own, own, own) for own in self._scores())


def thresholds_at_fmr(
    scores: Callable[[], Iterable[np.ndarray]], targets: Sequence[float], most: int
) -> list[float]:
    """Return `find_thresholds` for blocks of bare scores."""
    return find_thresholds(_BareScores(scores), targets)


def design_effect(errors: np.ndarray, person_a: np.ndarray, person_b: np.ndarray) -> float:
    """Return the variance of the number of errors, over what independent pairs would give.

    Two pairs may covary if they share a person. Summing each person's squared total residual
    counts twice the pairs that share both, so those are taken off once.
    """
    residuals = errors - errors.mean()
    if not residuals.any():
        return 1.0
    couples = np.minimum(person_a, person_b) * (max(person_a.max(), person_b.max()) + 1)
    couples = np.unique(couples + np.maximum(person_a, person_b), return_inverse=True)[1]
    by_person = np.bincount(np.r_[person_a, person_b], np.r_[residuals, residuals])
    by_couple = np.bincount(couples, residuals)
    return float((by_person @ by_person - by_couple @ by_couple) / (residuals @ residuals))


def effective_pairs(
    logits: np.ndarray, person_a: np.ndarray, person_b: np.ndarray, fmr: float, confidence: float
) -> float:
    """Return `effective_trials` for a list of impostor pairs."""
    columns = {"score": logits, "identity_a": person_a, "identity_b": person_b, "same": 0}
    faces, listed = sides_of(pd.DataFrame(columns).assign(group="", group_a="", group_b=""))
    source = ListedPairs(listed, faces=faces)
    return effective_trials(source, people_of_sides(faces), [fmr], confidence)[0][0]


class Tally(CategoryRates):
    """`CategoryRates`, for a caller who brings the pairs."""

    def __init__(self, faces: Faces, thresholds: np.ndarray) -> None:
        both = (tally.Tally(faces.by_category(), faces.people(), 1) for _ in range(2))
        super().__init__(faces, next(both), next(both), thresholds, np.zeros(len(thresholds), int))
        self.impostor.add_every_pair(np.arange(len(faces.person)), None, 1)

    def add_impostors(self, pairs: Scored) -> None:
        """Count those of these impostor pairs that match."""
        self.impostor.add_errors(Block(*pairs), [self._matches(pairs)])

    def add_genuine(self, pairs: Scored) -> None:
        """Count these genuine pairs, and those of them that do not match."""
        self.genuine.add(Block(*pairs), [~self._matches(pairs)])

    def _matches(self, pairs: Scored) -> np.ndarray:
        return pairs.score > self.thresholds[self.faces.category(pairs)]

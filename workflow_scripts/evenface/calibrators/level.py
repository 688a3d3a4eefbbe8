"""Our own calibrator for equal false match rates, which needs nobody's group in use."""

import math
from itertools import combinations

import numpy as np

from evenface.calibrators.beta import bounded_scale, fit_global, global_logits
from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry, count
from evenface.calibrators.features import (
    column_moments,
    distinct_faces,
    face_labels,
    standardised,
)
from evenface.calibrators.labels import GLOBAL, codes_of, group_names
from evenface.calibrators.levelling import Impostors, solve_shifts, thresholds_differ
from evenface.calibrators.tempered import fit_line, line_logits
from evenface.calibrators.whitening import Faces, Reading, fit_whitening, read

INNER_FOLDS = 6
PHOTOS_OF_A_PERSON = 5
"""In each role. A few people with many photos would otherwise speak for their group."""
MAX_LISTED_PAIRS = 60_000
"""Of the rarer class. They serve to fit eight numbers."""
_KNEE, _PENALTY = 3.0, 1.0
_REACH = 2.3
"""Standard deviations above the mean: the 99th percentile of a normal distribution."""


class Level(Calibrator):
    """A better score than the cosine, less a shift that gives the groups one FMR.

    `whitening` gives a pair's inputs, and each face's likeness to the groups. All that follows is
    fitted on inputs from inner fits that saw neither person of the pair, as with new people:
    the inputs' weights, the shifts (see `levelling`), and the map to log odds.
    """

    name = "level"
    entry = Entry(
        "Level",
        summary="Shifts a score by what the two faces look like, so that every group has the "
        "same false match rate.",
        needs_embeddings=True,
        needs_identities=True,
        reads_groups=True,
        reads_targets=True,
        settings={
            "min_people": count(8, "A group with fewer people gets no shift of its own.", 6),
            "max_faces": count(12_000, "Most faces to learn from, shared among the groups.", 100),
            "max_pairs": count(2_000_000, "Most impostor pairs, shared likewise.", 1000),
        },
    )
    block_size = 1 << 14

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        rng = np.random.default_rng(self.seed)
        sample = _Sample(pairs, rng, **self.settings)
        groups = [Impostors(own.scores, sample.people(own)) for own in sample.impostors]
        notes: Notes = {
            "groups": sample.named,
            "fallback_groups": sample.named - len(groups),
            "impostor_pairs": sum(len(group.scores) for group in groups),
            "levelled": int(len(groups) > 1 and thresholds_differ(groups, self.target_fmr)),
        }
        if not notes["levelled"]:
            return fit_global(pairs.scores, same, bounded_scale()), notes

        kept = min(1, MAX_LISTED_PAIRS / min(same.sum(), (~same).sum()))
        chosen = rng.random(len(same)) < kept
        whitening, (listed, *readings) = sample.cross_fit(
            [sample.listed.subset(chosen), *sample.impostors]
        )
        same = same[chosen]
        weights = _line(listed.inputs, same)[:-1]
        shifts = solve_shifts(groups, readings, weights, self.target_fmr)
        line = _line(listed.shifted(weights, shifts)[:, None], same)
        return whitening | {"weights": weights, "shifts": shifts, "line": line}, notes

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        if "beta" in arrays:
            return global_logits(arrays, pairs.scores)
        # In float64, a face's values do not depend on the faces beside it.
        arrays = {name: array.astype(np.float64) for name, array in arrays.items()}
        scores = read(arrays, pairs).shifted(arrays["weights"], arrays["shifts"])
        return line_logits(scores[:, None], arrays["line"], _KNEE)


class _Sample:
    """The faces that `level` learns from, their inner folds, and each group's impostor pairs."""

    def __init__(
        self,
        pairs: Pairs,
        rng: "np.random.Generator",  # quoted, or the catalogue would load numpy.random
        min_people: int,
        max_faces: int,
        max_pairs: int,
    ) -> None:
        rows, a, b = distinct_faces(pairs)
        vectors = pairs.faces()[0][rows]
        self.listed = Pairs(pairs.scores, embeddings=vectors, a=a, b=b)
        self._person = np.unique(face_labels(pairs, *pairs.identities()), return_inverse=True)[1]
        self._roles = pairs.roles
        self._probe = np.zeros(len(rows), dtype=bool)
        self._probe[b] = pairs.roles
        names = [] if pairs.group_a is None or pairs.group_b is None else group_names(pairs)
        self.named = len(names)
        group = codes_of(face_labels(pairs, *pairs.groups()), names) if names else GLOBAL
        members = [np.flatnonzero(group == code) for code in range(len(names))]
        members = [own for own in members if len(np.unique(self._person[own])) >= min_people]

        lot = rng.permutation(self._person.max() + 1)
        self._fold = lot % INNER_FOLDS
        self.impostors: list[Pairs] = []
        learnt, reach = [], []
        for own in members if len(members) > 1 else ():
            own = self._in_turn(rng.permutation(own), lot)
            own = own[: max(max_faces // len(members), 4 * INNER_FOLDS)]
            paired = math.isqrt((4 if pairs.roles else 2) * max_pairs // len(members))
            impostors, highs = self._against_others(own, own[: max(paired, 4 * INNER_FOLDS)])
            people = np.unique(self._person[own])
            if len(impostors) and len(people) >= INNER_FOLDS:
                self._fold[people[np.argsort(lot[people])]] = np.arange(len(people)) % INNER_FOLDS
                self.impostors.append(impostors)
                learnt.append(own)
                reach.append(highs)
        self._learnt, self._reach = learnt, reach

    def people(self, pairs: Pairs) -> np.ndarray:
        """Return the numbers of each pair's two people."""
        return self._person[np.array(pairs.faces()[1:])]

    def _whitening_without(self, *folds: int) -> Arrays:
        """Fit the whitening on the people outside these inner folds."""
        rows, sizes = np.concatenate(self._learnt), list(map(len, self._learnt))
        group = np.repeat(np.arange(len(sizes)), sizes)
        faces = self.listed.faces()[0][rows], self._person[rows], group, np.concatenate(self._reach)
        kept = ~np.isin(self._fold[self._person[rows]], folds)
        return fit_whitening(Faces(*(column[kept] for column in faces)), len(sizes))

    def cross_fit(self, lists: list[Pairs]) -> tuple[Arrays, list[Reading]]:
        """Return the mean of the inner fits, and each list as read by those that never saw it.

        Two folds are left out at a time. Leaving out one would lose the pairs across folds, which
        are most of what a small group has. One fit on everyone would give inputs of another size
        than the inner fits do, and what was learnt from those would not hold for it.
        """
        cells = []
        for pairs in lists:
            first, second = self._fold[self.people(pairs)]
            any_other = (first + 1 + np.arange(len(pairs)) % (INNER_FOLDS - 1)) % INNER_FOLDS
            cells.append((1 << first) | (1 << np.where(first == second, any_other, second)))
        left_out = list(combinations(range(INNER_FOLDS), 2))
        mean: Arrays = {}
        parts: list[list[tuple[np.ndarray, Reading]]] = [[] for _ in lists]
        for one, other in left_out:
            arrays = self._whitening_without(one, other)
            mean = {key: mean.get(key, 0) + own / len(left_out) for key, own in arrays.items()}
            for found, pairs, cell in zip(parts, lists, cells, strict=True):
                which = np.flatnonzero(cell == (1 << one) | (1 << other))
                found.append((which, read(arrays, pairs.subset(which))))
        return mean, [Reading.joined(parts.pop(0)) for _ in lists]

    def _in_turn(self, rows: np.ndarray, lot: np.ndarray) -> np.ndarray:
        """Order faces so that any first part has as many people as it can, with two photos each."""
        key = 2 * self._person[rows] + self._probe[rows]
        order = np.argsort(key, kind="stable")
        rows, key = rows[order], key[order]
        rank = np.arange(len(rows)) - key.searchsorted(key)
        rows, rank = rows[rank < PHOTOS_OF_A_PERSON], rank[rank < PHOTOS_OF_A_PERSON]
        return rows[np.lexsort((lot[self._person[rows]], rank if self._roles else rank // 2))]

    def _against_others(self, rows: np.ndarray, paired: np.ndarray) -> tuple[Pairs, np.ndarray]:
        """Return the impostor pairs among `paired`, the first of `rows`, and each row's reach."""
        vectors = self.listed.faces()[0]
        scores = (vectors[rows] @ vectors[paired].T).clip(-1, 1)
        others = self._person[rows, None] != self._person[paired]
        if self._roles:
            others &= self._probe[rows, None] != self._probe[paired]
        once = self._probe[paired] if self._roles else paired[:, None] < paired
        a, b = np.nonzero(others[: len(paired)] & once)
        others |= ~others.any(axis=1, keepdims=True)
        reach = scores.mean(axis=1, where=others) + _REACH * scores.std(axis=1, where=others)
        return Pairs(scores[a, b], embeddings=vectors, a=paired[a], b=paired[b]), reach


def _line(inputs: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Fit on standardised inputs, and return the weights and intercept for the inputs as given."""
    moments = column_moments(inputs)
    line = fit_line(standardised(inputs, moments), same, _KNEE, _PENALTY)
    weights = line[:-1] / moments[:, 1]
    return np.r_[weights, line[-1] - weights @ moments[:, 0]]

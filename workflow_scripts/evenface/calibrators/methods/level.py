"""evenface's own `level`: it gives the groups equal FMRs, and predicts without group labels.

1. It pairs each group's faces, at most five photos of a person, and tests whether the groups' FMRs
   differ. If they do not, it is `beta`, and `notes()["levelled"]` is 0.
2. It improves the score. Faces crowd along a few directions, and strangers who share one score
   high. Whitening, with every group weighing the same, shrinks those directions. A logistic
   regression combines the cosine, the whitened cosine and three traits of the faces: the whitened
   length, the score against the mean face, and an estimate of how high it scores against strangers.
3. It shifts the score. A face gets the groups' shifts in proportion to its likeness to them. The
   shifts make the groups' thresholds agree at the targets. An uncertain threshold weighs less, and
   errs on the strict side by half a standard error.
4. One more regression, with `cohort`'s knee, turns the score into log odds.

Its file holds a mean, a covariance's inverse and a direction for each group, but no face.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evenface.calibrators.contract import HOLDS_FACES, Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry, count
from evenface.calibrators.features import (
    column_moments,
    distinct_faces,
    face_labels,
    standardised,
)
from evenface.calibrators.methods.beta import bounded_scale, fit_global, global_logits
from evenface.calibrators.methods.labels import GLOBAL, codes_of, group_names
from evenface.calibrators.methods.pooling import MIN_PEOPLE, persons
from evenface.calibrators.methods.tempered import fit_line, line_logits
from evenface.calibrators.methods.whitening import Faces, Reading, fit_whitening, read
from evenface.stats.rates import threshold_at_fmr

INNER_FOLDS = 6
MAX_PHOTOS_PER_PERSON = 5
"""The most in each role. A few people with many photos would otherwise dominate their group."""
MAX_LISTED_PAIRS = 60_000
"""The most pairs of the rarer class that the two regressions are fitted on. Those have eight
parameters in all, so more would add nothing."""
_KNEE, _PENALTY = 3.0, 1.0
_REACH = 2.3
"""A face's reach is the mean of its impostor scores plus this many standard deviations: their 99th
percentile, if they were normal."""


LEAST_ERRORS = 10
"""A group's threshold is read at an FMR only if that allows it this many false matches."""
SIGNIFICANCE = 0.05
CAUTION = 0.5
"""Standard errors that are added to each group's threshold. A group with little data then errs on
the strict side, since it is the likeliest to end up with the highest FMR."""
_USUAL_FMR, _HIGHEST_FMR = 0.01, 0.25
_MIN_RELATIVE_ERROR = 0.1
"""A floor on an FMR's relative standard error, so that the highest target, which is measured best,
does not dominate the fit."""
_PRIOR = 0.5
"""The prior standard deviation of a shift, in standard deviations of the impostor scores."""
_STEPS = 5


class Impostors(NamedTuple):
    """One group's impostor pairs."""

    scores: np.ndarray
    people: np.ndarray
    """(2, pairs): a number for each of the two people."""

    def threshold(self, fmr: float, least_error: float) -> tuple[float, float]:
        """Return the threshold for `fmr`, and its standard error over people.

        The FMR's relative error follows from each person's excess of false matches, and is at
        least `least_error`. The slope of the scores' tail turns it into the threshold's.
        """
        high, middle, low = (threshold_at_fmr(self.scores, fmr * by) for by in (0.5, 1, 2))
        excess = np.bincount(self.people.ravel(), np.tile((self.scores > middle) - fmr, 2))
        error = np.hypot(np.linalg.norm(excess) / (fmr * len(self.scores)), least_error)
        return middle, max(error * (high - low) / np.log(4), 1e-12)


def fmrs_differ(groups: Sequence[Impostors], targets: Sequence[float]) -> bool:
    """Return whether the groups' FMRs at one threshold differ significantly.

    The test is made at each target and at an FMR of 1%, where more errors give it more power, with
    Bonferroni's correction.
    """
    p_values = [
        _p_value_of_equal_fmrs([groups[index] for index in compared], fmr)
        for fmr, compared in _comparable_fmrs(groups, [*targets, _USUAL_FMR])
    ]
    return any(p_value * len(p_values) < SIGNIFICANCE for p_value in p_values)


def _p_value_of_equal_fmrs(groups: Sequence[Impostors], fmr: float) -> float:
    """Cochran's Q on the logarithms of the FMRs, at the mean of the groups' thresholds for `fmr`.

    A small group that by luck holds no look-alikes has a low FMR, and seems sure of it. So no group
    is taken to vary less than the groups do on average, for its number of people.
    """
    from scipy.special import chdtrc  # production has no scipy

    from evenface.stats.intervals import effective_size, jackknife
    from evenface.stats.people import effective_people

    threshold = np.mean([threshold_at_fmr(group.scores, fmr) for group in groups])
    everyone = max(group.people.max() for group in groups) + 1

    def by_person(people: np.ndarray) -> np.ndarray:
        return np.bincount(people.ravel(), minlength=everyone)

    errors = np.array([by_person(group.people[:, group.scores > threshold]) for group in groups])
    pairs = np.array([by_person(group.people) for group in groups])
    rates = jackknife(errors, pairs, effective_people(pairs), people_in_a_pair=2)
    fmrs = np.maximum(rates.value, 0.5 / rates.pairs)
    variances = 1 / (effective_size(rates) * fmrs)
    usual = np.average(variances * rates.people, weights=rates.people) / rates.people
    weights = 1 / np.maximum(variances, usual)
    spread = np.log(fmrs) - np.average(np.log(fmrs), weights=weights)
    return float(chdtrc(len(groups) - 1, weights @ spread**2))


def solve_shifts(
    groups: Sequence[Impostors],
    readings: Sequence[Reading],
    weights: np.ndarray,
    targets: Sequence[float],
) -> np.ndarray:
    """Return a shift for each group, at which the groups' thresholds agree at the targets.

    A face gets the shifts in proportion to its likeness, so one shift moves several groups'
    thresholds. Gauss-Newton steps minimise the thresholds' squared differences over their
    standard errors. A ridge keeps a shift small where it would change little, or is ill known.
    """
    shifts, readable = np.zeros(len(groups)), list(_comparable_fmrs(groups, targets))
    spread = np.mean([reading.shifted(weights, shifts).std() for reading in readings])
    prior = np.eye(len(groups), len(groups) + len(readable)) / max(_PRIOR * spread, 1e-12)
    errors: dict[tuple[float, int], float] = {}
    for _ in range(_STEPS):
        scores = [reading.shifted(weights, shifts) for reading in readings]
        rows, values = [*prior], [0.0] * len(prior)
        for common, (fmr, compared) in zip(np.eye(len(readable)), readable, strict=True):
            for index in compared:
                group_scores, (_, likeness, a, b) = scores[index], readings[index]
                if (fmr, index) not in errors:
                    impostors = groups[index]._replace(scores=group_scores)
                    errors[fmr, index] = impostors.threshold(fmr, _MIN_RELATIVE_ERROR)[1]
                near = group_scores >= threshold_at_fmr(group_scores, 2 * fmr)
                slopes = likeness[np.r_[a[near], b[near]]].mean(axis=0)
                rows.append(np.r_[slopes, common] / errors[fmr, index])
                unshifted = threshold_at_fmr(group_scores, fmr) + slopes @ shifts
                values.append(unshifted / errors[fmr, index] + CAUTION)
        shifts = np.linalg.lstsq(np.array(rows), np.array(values), rcond=None)[0][: len(groups)]
    return shifts


def _comparable_fmrs(
    groups: Sequence[Impostors], targets: Sequence[float]
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield each FMR at which two groups or more can be compared, and those groups.

    If the smallest group has too few pairs for any target, its lowest readable FMR is added.
    """
    lowest = np.minimum([LEAST_ERRORS / len(group.scores) for group in groups], _HIGHEST_FMR)
    for fmr in np.unique(np.minimum([*targets, max(*targets, lowest.max())], _HIGHEST_FMR)):
        if len(compared := np.flatnonzero(lowest <= fmr)) > 1:
            yield float(fmr), compared


class Level(Calibrator):
    """Improves on the cosine, then subtracts a shift that gives every group the same FMR.

    `whitening` gives a pair's inputs, and each face's likeness to the groups. Three things are
    learnt from those: the inputs' weights, the shifts (see `solve_shifts`), and the map to log
    odds. They are cross-fitted: a pair's inputs come from a whitening that saw neither of its
    people, as will be the case in production.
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
    has_centres = True
    """Each group's mean face can be computed from its arrays."""

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        rng = np.random.default_rng(self.seed)
        least = max(self.settings["min_people"], MIN_PEOPLE if self.pooled else 0)
        sample = Sample(pairs, rng, **self.settings | {"min_people": least})
        groups = sample.groups()
        notes: Notes = {
            "groups": sample.named,
            "fallback_groups": sample.named - len(groups),
            "impostor_pairs": sum(len(group.scores) for group in groups),
            "levelled": int(len(groups) > 1 and fmrs_differ(groups, self.target_fmr)),
        }
        if not notes["levelled"]:
            return fit_global(pairs.scores, same, bounded_scale()), notes

        notes[HOLDS_FACES] = int(sample.fewest_people() < MIN_PEOPLE)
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


class Sample:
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
        self._person = persons(pairs)
        self._roles = pairs.roles
        self._probe = np.zeros(len(rows), dtype=bool)
        self._probe[b] = pairs.roles
        names = [] if pairs.group_a is None or pairs.group_b is None else group_names(pairs)
        self.named = len(names)
        group = codes_of(face_labels(pairs, *pairs.groups()), names) if names else GLOBAL
        members = [np.flatnonzero(group == code) for code in range(len(names))]
        members = [
            group_rows
            for group_rows in members
            if len(np.unique(self._person[group_rows])) >= min_people
        ]

        person_rank = rng.permutation(self._person.max() + 1)
        self._fold = person_rank % INNER_FOLDS
        self.impostors: list[Pairs] = []
        learnt, reach = [], []
        for group_rows in members if len(members) > 1 else ():
            group_rows = self._round_robin(rng.permutation(group_rows), person_rank)
            group_rows = group_rows[: max(max_faces // len(members), 4 * INNER_FOLDS)]
            paired = math.isqrt((4 if pairs.roles else 2) * max_pairs // len(members))
            impostors, highs = self._impostor_pairs(
                group_rows, group_rows[: max(paired, 4 * INNER_FOLDS)]
            )
            people = np.unique(self._person[group_rows])
            if len(impostors) and len(people) >= INNER_FOLDS:
                self._fold[people[np.argsort(person_rank[people])]] = (
                    np.arange(len(people)) % INNER_FOLDS
                )
                self.impostors.append(impostors)
                learnt.append(group_rows)
                reach.append(highs)
        self._learnt, self._reach = learnt, reach

    def people(self, pairs: Pairs) -> np.ndarray:
        """Return the numbers of each pair's two people."""
        return self._person[np.array(pairs.faces()[1:])]

    def groups(self) -> list[Impostors]:
        """Return the impostor pairs of each group that is large enough to learn from."""
        return [Impostors(pairs.scores, self.people(pairs)) for pairs in self.impostors]

    def fewest_people(self) -> int:
        """Return the number of people in the smallest group that is learnt from."""
        return min(len(np.unique(self._person[group_rows])) for group_rows in self._learnt)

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
        for fold, other_fold in left_out:
            arrays = self._whitening_without(fold, other_fold)
            mean = {key: mean.get(key, 0) + array / len(left_out) for key, array in arrays.items()}
            for list_parts, pairs, cell in zip(parts, lists, cells, strict=True):
                which = np.flatnonzero(cell == (1 << fold) | (1 << other_fold))
                list_parts.append((which, read(arrays, pairs.subset(which))))
        return mean, [Reading.joined(parts.pop(0)) for _ in lists]

    def _round_robin(self, rows: np.ndarray, person_rank: np.ndarray) -> np.ndarray:
        """Order faces so that any first part has as many people as it can, with two photos each."""
        key = 2 * self._person[rows] + self._probe[rows]
        order = np.argsort(key, kind="stable")
        rows, key = rows[order], key[order]
        rank = np.arange(len(rows)) - key.searchsorted(key)
        rows, rank = rows[rank < MAX_PHOTOS_PER_PERSON], rank[rank < MAX_PHOTOS_PER_PERSON]
        return rows[
            np.lexsort((person_rank[self._person[rows]], rank if self._roles else rank // 2))
        ]

    def _impostor_pairs(self, rows: np.ndarray, paired: np.ndarray) -> tuple[Pairs, np.ndarray]:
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

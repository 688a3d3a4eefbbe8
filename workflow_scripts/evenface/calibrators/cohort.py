"""Our own calibrator: a score is judged by how the two faces score against their lookalikes."""

import numpy as np

from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import L2_PENALTY, Entry, count, number
from evenface.calibrators.features import column_moments, distinct_faces, face_labels, standardised
from evenface.calibrators.labels import fingerprints
from evenface.calibrators.tempered import fit_line, held_out_loss, line_logits
from evenface.errors import InputError

_DEPTH_SHARES = (0.05, 0.2, 1.0)
"""The nearest, the near and all of a face's `neighbours`."""

_NOBODY = -1
_INNER_FOLDS = 3
_NORM_MUST_LEAVE = 0.98
"""The norm is read only if it leaves less than this share of the inner folds' log loss."""
_UNIT_ROUNDING = 1e-3


class Cohort(Calibrator):
    """Regression on the cosine, each face's scores against its own neighbours and its partner's.

    The cohort holds the mean embedding of each calibration person. Where identities are given,
    both people of a pair are left out of it: the pair then looks as one of new people would.
    """

    name = "cohort"
    entry = Entry(
        "Cohort",
        summary="Judges a score by how the two faces score against the people who "
        "look most like them.",
        needs_embeddings=True,
        needs_identities=True,
        holds_faces=True,
        settings={
            "neighbours": count(100, "People nearest to a face whose scores are read."),
            "max_people": count(2000, "Most people that are sampled for the cohort.", minimum=3),
            "knee": number(
                3.0, "Log odds below minus this fall ever more slowly.", exclusiveMinimum=0
            ),
            "l2_penalty": L2_PENALTY,
        },
    )
    block_size = 2048

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        arrays = self._cohort(pairs)
        inputs = np.concatenate(
            [score_inputs(arrays, block) for block in pairs.blocks(self.block_size)]
        )
        with_norm = self._norm_helps(pairs, same, inputs)
        if with_norm:
            inputs = np.c_[inputs, _log_norms(pairs)]
        arrays["moments"] = column_moments(inputs)
        arrays["line"] = fit_line(standardised(inputs, arrays["moments"]), same, **self._shape())
        return arrays, {"cohort_people": len(arrays["cohort"]), "reads_norms": int(with_norm)}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        inputs = score_inputs(arrays, pairs)
        if self.reads_norms():
            inputs = np.c_[inputs, _log_norms(pairs)]
        inputs = standardised(inputs, arrays["moments"])
        return line_logits(inputs, arrays["line"], self.settings["knee"])

    def reads_norms(self) -> bool:
        return bool(self.notes()["reads_norms"])

    def _shape(self) -> dict[str, float]:
        return {"knee": self.settings["knee"], "penalty": self.settings["l2_penalty"]}

    def _cohort(self, pairs: Pairs) -> Arrays:
        names, person = np.unique(face_labels(pairs, *pairs.identities()), return_inverse=True)
        if len(names) < 3:
            raise InputError(
                f"The calibrator '{self.name}' compares a pair with other people, so it takes at "
                f"least 3, but the calibration pairs name {len(names)}. Add people."
            )
        faces = pairs.faces()[0][pairs.rows()]
        sums = np.zeros((len(names), faces.shape[1]))
        np.add.at(sums, person, faces)
        kept = np.random.default_rng(self.seed).permutation(len(names))
        kept = kept[: self.settings["max_people"]]
        people = fingerprints(names[kept])
        order = np.argsort(people)
        depths = np.ceil(np.multiply(_DEPTH_SHARES, self.settings["neighbours"]))
        return {
            "cohort": (sums / np.bincount(person)[:, None])[kept[order]].astype(np.float32),
            "cohort_people": people[order],
            "depths": np.unique(depths.clip(max=len(kept) - 2)).astype(np.int64),
        }

    def _norm_helps(self, pairs: Pairs, same: np.ndarray, inputs: np.ndarray) -> bool:
        """Some models' norms tell a photo's quality and others' do not, so ask inner folds."""
        if pairs.norms is None or np.ptp(log_norms := _log_norms(pairs)) < _UNIT_ROUNDING:
            return False
        inner = inner_folds(pairs)
        without, with_norm = (
            held_out_loss(standardised(each, column_moments(each)), same, inner, **self._shape())
            for each in (inputs, np.c_[inputs, log_norms])
        )
        return with_norm < _NORM_MUST_LEAVE * without


def inner_folds(pairs: Pairs) -> np.ndarray:
    """Return an inner fold for each pair. A person's genuine pairs share one."""
    return np.minimum(*map(fingerprints, pairs.identities())) % _INNER_FOLDS


def score_inputs(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    """Return the cosine, then the own and the crossed mean score at each depth."""
    rows, a, b = distinct_faces(pairs)
    scores = pairs.faces()[0][rows].astype(np.float64) @ arrays["cohort"].astype(np.float64).T
    member_a, member_b = (
        _members(arrays["cohort_people"], side, len(pairs))
        for side in (pairs.identity_a, pairs.identity_b)
    )
    depths = arrays["depths"]
    nearest = _highest(scores, depths[-1] + 2)
    sums = np.zeros((2, len(pairs), depths[-1]))
    for face, partner in ((a, b), (b, a)):
        neighbours = nearest[face]
        left_out = (neighbours == member_a[:, None]) | (neighbours == member_b[:, None])
        others = np.argsort(left_out, axis=1, kind="stable")[:, : depths[-1]]
        neighbours = np.take_along_axis(neighbours, others, axis=1)
        sums += scores[face[:, None], neighbours], scores[partner[:, None], neighbours]
    own, crossed = sums.cumsum(axis=2)[:, :, depths - 1] / (2 * depths)
    return np.c_[pairs.scores, own, crossed]


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the columns of each row's `count` highest scores, in falling order."""
    columns = np.argpartition(scores, -count, axis=1)[:, -count:]
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1)
    return np.take_along_axis(columns, order, axis=1)


def _members(cohort_people: np.ndarray, identities: np.ndarray | None, count: int) -> np.ndarray:
    """Return where each identity stands in the cohort, which is sorted, or _NOBODY."""
    if identities is None:
        return np.full(count, _NOBODY)
    people = fingerprints(identities)
    position = cohort_people.searchsorted(people).clip(max=len(cohort_people) - 1)
    return np.where(cohort_people[position] == people, position, _NOBODY)


def _log_norms(pairs: Pairs) -> np.ndarray:
    _, a, b = pairs.faces()
    norms = np.nan if pairs.norms is None else pairs.norms[[a, b]].astype(np.float64)
    if not np.all(np.isfinite(norms) & (norms > 0)):
        raise InputError(
            "The calibrator 'cohort' needs each embedding's length before it was normalised, as "
            "a positive number. Provide the norms."
        )
    return np.log(norms).mean(axis=0)

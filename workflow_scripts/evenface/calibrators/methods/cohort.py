"""evenface's own `cohort`: a score is judged by how its two faces score against lookalikes."""

import numpy as np

from evenface.calibrators.contract import HOLDS_FACES, Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import L2_PENALTY, Entry, count, number
from evenface.calibrators.features import column_moments, distinct_faces, face_labels, standardised
from evenface.calibrators.methods.labels import fingerprints
from evenface.calibrators.methods.pooling import pools
from evenface.calibrators.methods.tempered import fit_line, held_out_loss, line_logits
from evenface.errors import InputError

_DEPTH_SHARES = (0.05, 0.2, 1.0)
"""A face's scores are averaged over these shares of its `neighbours`, the nearest first."""

_NOT_IN_COHORT = -1
_INNER_FOLDS = 3
_NORM_LOSS_RATIO = 0.98
"""The norm is used only if it cuts the inner folds' log loss to less than this share."""
_UNIT_ROUNDING = 1e-3


class Cohort(Calibrator):
    """Logistic regression on the cosine, and on the two faces' scores against a cohort.

    The cohort holds the mean embedding of each calibration person. A face is scored against its own
    nearest neighbours in it, and against those of the pair's other face.

    Where identities are given, both people of a pair are left out of the cohort, so that the pair
    looks as one of new people would. A `pooled` cohort holds the means of pools of lookalikes
    instead.
    """

    name = "cohort"
    entry = Entry(
        "Cohort",
        summary="Judges a score by how the two faces score against the people who "
        "look most like them.",
        needs_embeddings=True,
        needs_identities=True,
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
    has_centres = True
    unsaved = ("cohort_people", "member_means", "member_pools")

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
        return arrays, self._notes(arrays, with_norm)

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        inputs = score_inputs(arrays, pairs)
        if self.reads_norms():
            inputs = np.c_[inputs, _log_norms(pairs)]
        inputs = standardised(inputs, arrays["moments"])
        return line_logits(inputs, arrays["line"], self.settings["knee"])

    def reads_norms(self) -> bool:
        return bool(self.notes()["reads_norms"])

    def _notes(self, arrays: Arrays, reads_norms: bool) -> Notes:
        return {
            "cohort_people": len(arrays.get("cohort_people", ())),
            "reads_norms": int(reads_norms),
            HOLDS_FACES: int(not self.pooled),
        }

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
        means = (sums / np.bincount(person)[:, None]).astype(np.float32)
        kept = kept[np.argsort(means[kept, 0], kind="stable")]  # an order that tells no name
        depths, people = np.multiply(_DEPTH_SHARES, self.settings["neighbours"]), names[kept]
        if not self.pooled:
            return {
                "cohort": means[kept],
                "cohort_people": fingerprints(people),
                "depths": np.unique(np.ceil(depths).clip(max=len(kept) - 2)).astype(np.int64),
            }
        centres, pool = pools(means[kept], np.arange(len(kept)), len(kept), self.seed)
        if not len(centres):
            return {"cohort": centres, "depths": np.empty(0, np.int64)}
        depths = np.ceil(depths * len(centres) / len(kept)).clip(max=len(centres))
        return {
            "cohort": centres,
            "cohort_people": fingerprints(people),
            "member_means": means[kept],
            "member_pools": pool,
            "depths": np.unique(depths).astype(np.int64),
        }

    def _norm_helps(self, pairs: Pairs, same: np.ndarray, inputs: np.ndarray) -> bool:
        """Return whether the embeddings' norms lower the log loss in inner cross-validation.

        Some models' norms reflect a photo's quality, and others' do not.
        """
        if pairs.norms is None or np.ptp(log_norms := _log_norms(pairs)) < _UNIT_ROUNDING:
            return False
        inner = inner_folds(pairs)
        without, with_norm = (
            held_out_loss(
                standardised(columns, column_moments(columns)), same, inner, **self._shape()
            )
            for columns in (inputs, np.c_[inputs, log_norms])
        )
        return with_norm < _NORM_LOSS_RATIO * without


def inner_folds(pairs: Pairs) -> np.ndarray:
    """Return an inner fold for each pair. A person's genuine pairs share one."""
    return np.minimum(*map(fingerprints, pairs.identities())) % _INNER_FOLDS


def score_inputs(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    """Return the regression's inputs for each pair.

    They are the cosine, and at each depth the faces' mean score against their own neighbours and
    against each other's.
    """
    if not len(depths := arrays["depths"]):
        return pairs.scores[:, None]
    rows, a, b = distinct_faces(pairs)
    scores = pairs.faces()[0][rows].astype(np.float64) @ arrays["cohort"].astype(np.float64).T
    member_a, member_b = (
        _members(arrays.get("cohort_people"), side, len(pairs))
        for side in (pairs.identity_a, pairs.identity_b)
    )
    if "member_pools" in arrays:
        scores = _without_members(arrays, pairs, scores[np.r_[a, b]], member_a, member_b)
        a, b = np.arange(len(scores)).reshape(2, -1)
        member_a = member_b = np.full(len(pairs), _NOT_IN_COHORT)
    nearest = _highest(scores, min(depths[-1] + 2, scores.shape[1]))
    sums = np.zeros((2, len(pairs), depths[-1]))
    for face, partner in ((a, b), (b, a)):
        neighbours = nearest[face]
        left_out = (neighbours == member_a[:, None]) | (neighbours == member_b[:, None])
        others = np.argsort(left_out, axis=1, kind="stable")[:, : depths[-1]]
        neighbours = np.take_along_axis(neighbours, others, axis=1)
        sums += scores[face[:, None], neighbours], scores[partner[:, None], neighbours]
    own_neighbours, partners_neighbours = sums.cumsum(axis=2)[:, :, depths - 1] / (2 * depths)
    return np.c_[pairs.scores, own_neighbours, partners_neighbours]


def _without_members(
    arrays: Arrays, pairs: Pairs, scores: np.ndarray, member_a: np.ndarray, member_b: np.ndarray
) -> np.ndarray:
    """Take each pair's people out of their pools, in `scores` of all the a's and then the b's."""
    embeddings, a, b = pairs.faces()
    faces, pool = embeddings[np.r_[a, b]].astype(np.float64), arrays["member_pools"]
    sizes = np.tile(np.bincount(pool), (len(faces), 1))
    sums = scores * sizes
    for member in (member_a, np.where(member_b == member_a, _NOT_IN_COHORT, member_b)):
        (rows,) = np.nonzero((member := np.tile(member, 2)) != _NOT_IN_COHORT)
        member_scores = np.einsum("ij,ij->i", faces[rows], arrays["member_means"][member[rows]])
        sums[rows, pool[member[rows]]] -= member_scores
        sizes[rows, pool[member[rows]]] -= 1
    return sums / sizes


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the columns of each row's `count` highest scores, in falling order."""
    columns = np.argpartition(scores, -count, axis=1)[:, -count:]
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1)
    return np.take_along_axis(columns, order, axis=1)


def _members(people: np.ndarray | None, identities: np.ndarray | None, count: int) -> np.ndarray:
    """Return where each identity stands among the cohort's people, or _NOT_IN_COHORT."""
    if people is None or identities is None:
        return np.full(count, _NOT_IN_COHORT)
    wanted, order = fingerprints(identities), np.argsort(people)
    position = order[people.searchsorted(wanted, sorter=order).clip(max=len(people) - 1)]
    return np.where(people[position] == wanted, position, _NOT_IN_COHORT)


def _log_norms(pairs: Pairs) -> np.ndarray:
    _, a, b = pairs.faces()
    norms = np.nan if pairs.norms is None else pairs.norms[[a, b]].astype(np.float64)
    if not np.all(np.isfinite(norms) & (norms > 0)):
        raise InputError(
            "The calibrator 'cohort' needs each embedding's length before it was normalised, as "
            "a positive number. Provide the norms."
        )
    return np.log(norms).mean(axis=0)

"""Normalising a score by how its reference face scores against a cohort of other people."""

import numpy as np

from evenface.calibrators.contract import HOLDS_FACES, Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry, minimum
from evenface.calibrators.features import distinct_faces, face_labels, standardised
from evenface.calibrators.methods.beta import fit_global, global_logits, observed_scale
from evenface.calibrators.methods.labels import (
    GLOBAL,
    codes_of,
    fingerprints,
    group_names,
    pack,
    pair_codes,
    unpack,
)
from evenface.calibrators.methods.pooling import MIN_PEOPLE, means_by
from evenface.errors import InputError

_SCORES_AT_ONCE = 1 << 22
_LEAST_DEVIATION = 1e-6


class DemoNormM11(Calibrator):
    """M1.1 of Linghu et al., "Score Normalization for Demographic Fairness in Face Recognition".

    Face `a` is the reference, and the cohort is the calibration faces of its group. The
    reference's own identity is left out, also when predicting, since official folds may share
    people. The identity of face `b` is never read there: the two together are the label. With
    roles, the cohort holds the probes alone, since only those meet a reference.

    A `pooled` fit keeps only each group's mean face, which gives the reference's mean score, and
    the standard deviation that is usual in the group.
    """

    name = "demonorm_m11"
    entry = Entry(
        "DemoNorm M1.1",
        summary="Standardises a score by how its first face scores against other "
        "people of its group.",
        needs_embeddings=True,
        needs_groups_to_fit=True,
        needs_groups_to_predict=True,
        needs_identities=True,
        settings={"min_identities": minimum(5, "group", "people")},
    )
    has_centres = True
    unsaved = ("cohort_people",)

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        rows, _, probes = distinct_faces(pairs)
        members = np.unique(probes) if pairs.roles else slice(None)
        people = fingerprints(face_labels(pairs, *pairs.identities()))[members]
        if len(np.unique(people)) < 2:
            raise InputError(
                f"The calibrator '{self.name}' needs a cohort of other people, but the "
                "calibration pairs name one identity. Check the identity labels."
            )
        groups = face_labels(pairs, *pairs.groups())[members]
        seen = group_names(pairs)
        least = max(self.settings["min_identities"], MIN_PEOPLE if self.pooled else 0)
        names = [name for name in seen if len(np.unique(people[groups == name])) >= least]
        arrays = {
            "cohort": pairs.faces()[0][rows[members]],
            "cohort_people": people,
            "cohort_groups": codes_of(groups, names),
            "groups": pack(names),
        }
        arrays = _pooled(arrays, pairs) if self.pooled else arrays
        scores = _normalised(arrays, pairs)
        notes: Notes = {
            "groups": len(seen),
            "fallback_groups": len(seen) - len(names),
            "cohort_faces": len(people),
            HOLDS_FACES: int(not self.pooled),
        }
        return {**arrays, **fit_global(scores, same, observed_scale(scores, same))}, notes

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, _normalised(arrays, pairs))


def _pooled(arrays: Arrays, pairs: Pairs) -> Arrays:
    """Return a mean face and a deviation for each group, and last for everyone."""
    people, codes, sizes, means = arrays["cohort_people"], arrays["cohort_groups"], [], []
    for code in (*range(len(unpack(arrays["groups"]))), GLOBAL):
        names, person = np.unique(people[codes == code], return_inverse=True)
        # Everyone's mean less the groups' would give away a small remainder, so that has no part.
        sizes.append(len(names) if len(names) >= MIN_PEOPLE else 0)
        faces = arrays["cohort"][codes == code]
        means.append(means_by(faces, person).mean(axis=0) if sizes[-1] else 0 * arrays["cohort"][0])
    means[GLOBAL] = np.dot(sizes, means) / max(sum(sizes), 1)
    deviations, codes = _moments(arrays, pairs)[:, 1], pair_codes(pairs, unpack(arrays["groups"]))
    usual = [deviations[codes == code].mean() for code in range(len(means) - 1)]
    return {
        "means": np.array(means, np.float32),
        "deviations": np.array([*usual, deviations.mean()]),
        "groups": arrays["groups"],
    }


def _normalised(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    return standardised(pairs.scores, _moments(arrays, pairs))


def _moments(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    """Return the mean and sd that each pair's score is standardised by."""
    embeddings, a, _ = pairs.faces()
    codes = pair_codes(pairs, unpack(arrays["groups"]))
    moments = np.empty((len(pairs), 2))
    for code in np.unique(codes):
        chosen = np.flatnonzero(codes == code)
        rows, first, position = np.unique(a[chosen], return_index=True, return_inverse=True)
        if "means" in arrays:
            mean = embeddings[rows].astype(np.float64) @ arrays["means"][code]
            table = np.c_[mean, np.full(len(rows), arrays["deviations"][code])]
        else:
            members = slice(None) if code == GLOBAL else arrays["cohort_groups"] == code
            names = None
            if pairs.identity_a is not None and "cohort_people" in arrays:
                people = fingerprints(pairs.identity_a[chosen[first]])
                names = people, arrays["cohort_people"][members]
            table = _cohort_moments(embeddings[rows], arrays["cohort"][members], names)
        moments[chosen] = table[position]
    return moments


def _cohort_moments(
    faces: np.ndarray, cohort: np.ndarray, people: tuple[np.ndarray, np.ndarray] | None
) -> np.ndarray:
    """Return the mean and sd of each face's cosines with the cohort's other people.

    `people` are those of the faces and of the cohort, if they are known.
    """
    cohort = cohort.astype(np.float64)
    table = np.empty((len(faces), 2))
    step = max(1, _SCORES_AT_ONCE // len(cohort))
    for start in range(0, len(faces), step):
        block = slice(start, start + step)
        cosines = faces[block].astype(np.float64) @ cohort.T
        others = True if people is None else people[0][block, None] != people[1]
        table[block, 0] = cosines.mean(axis=1, where=others)
        table[block, 1] = cosines.std(axis=1, where=others).clip(min=_LEAST_DEVIATION)
    return table

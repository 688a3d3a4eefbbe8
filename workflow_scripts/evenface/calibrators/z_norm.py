"""Normalising a score by how its reference face scores against a cohort of other people."""

import numpy as np

from evenface.calibrators.beta import fit_global, global_logits, observed_scale
from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry, minimum
from evenface.calibrators.features import distinct_faces, face_labels, standardised
from evenface.calibrators.labels import (
    GLOBAL,
    codes_of,
    fingerprints,
    group_names,
    pack,
    pair_codes,
    unpack,
)
from evenface.errors import InputError

_SCORES_AT_ONCE = 1 << 22
_LEAST_DEVIATION = 1e-6


class DemoNormM11(Calibrator):
    """M1.1 of Linghu et al., "Score Normalization for Demographic Fairness in Face Recognition".

    Face `a` is the reference, and the cohort is the calibration faces of its group. The
    reference's own identity is left out, also when predicting, since official folds may share
    people. The identity of face `b` is never read there: the two together are the label. With
    roles, the cohort holds the probes alone, since only those meet a reference.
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
        holds_faces=True,
        settings={"min_identities": minimum(5, "group", "people")},
    )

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
        least = self.settings["min_identities"]
        names = [name for name in seen if len(np.unique(people[groups == name])) >= least]
        arrays = {
            "cohort": pairs.faces()[0][rows[members]],
            "cohort_people": people,
            "cohort_groups": codes_of(groups, names),
            "groups": pack(names),
        }
        scores = _normalised(arrays, pairs)
        notes: Notes = {
            "groups": len(seen),
            "fallback_groups": len(seen) - len(names),
            "cohort_faces": len(people),
        }
        return {**arrays, **fit_global(scores, same, observed_scale(scores, same))}, notes

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, _normalised(arrays, pairs))


def _normalised(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    embeddings, a, _ = pairs.faces()
    codes = pair_codes(pairs, unpack(arrays["groups"]))
    scores = np.empty(len(pairs))
    for code in np.unique(codes):
        chosen = np.flatnonzero(codes == code)
        rows, first, position = np.unique(a[chosen], return_index=True, return_inverse=True)
        people = None
        if pairs.identity_a is not None:
            people = fingerprints(pairs.identity_a[chosen[first]])
        members = slice(None) if code == GLOBAL else arrays["cohort_groups"] == code
        table = _cohort_moments(
            embeddings[rows], people, arrays["cohort"][members], arrays["cohort_people"][members]
        )
        scores[chosen] = standardised(pairs.scores[chosen], table[position])
    return scores


def _cohort_moments(
    faces: np.ndarray, people: np.ndarray | None, cohort: np.ndarray, cohort_people: np.ndarray
) -> np.ndarray:
    """Return the mean and sd of each face's cosines with the cohort's other people."""
    cohort = cohort.astype(np.float64)
    table = np.empty((len(faces), 2))
    step = max(1, _SCORES_AT_ONCE // len(cohort))
    for start in range(0, len(faces), step):
        block = slice(start, start + step)
        cosines = faces[block].astype(np.float64) @ cohort.T
        others = True if people is None else people[block, None] != cohort_people
        table[block, 0] = cosines.mean(axis=1, where=others)
        table[block, 1] = cosines.std(axis=1, where=others).clip(min=_LEAST_DEVIATION)
    return table

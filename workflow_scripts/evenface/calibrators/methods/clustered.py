"""Methods that treat k-means clusters of the faces as groups, and so need no group labels."""

import numpy as np

from evenface.calibrators.contract import HOLDS_FACES, Arrays, Calibrator, Notes, Pairs, log_sigmoid
from evenface.calibrators.entry import SHARED_FMR, Entry, count, minimum
from evenface.calibrators.features import face_labels, nearest_centres
from evenface.calibrators.methods.beta import fit_local, global_logits, map_logits
from evenface.calibrators.methods.pooling import k_means, one_person_stands_out, pooled_centres
from evenface.calibrators.methods.shifts import fit_shifted, fit_shifts

_K_MEANS = count(100, "Clusters that k-means makes of the calibration faces.")


class FairCal(Calibrator):
    """Salvador et al., "FairCal: Fairness Calibration for Face Verification".

    A pair gets the mean of its two clusters' probabilities, weighted by their pair counts.
    """

    name = "faircal"
    entry = Entry(
        "FairCal",
        summary="Clusters the faces and fits a beta curve for each cluster.",
        needs_embeddings=True,
        settings={
            "clusters": _K_MEANS,
            "min_pairs": minimum(10, "cluster", "pairs of either class"),
        },
    )
    has_centres = True

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        centres, members, notes = _cluster(self, pairs, same)
        arrays, fallbacks = fit_local(pairs, same, members, self.settings["min_pairs"])
        counts = np.array([np.count_nonzero(mask) for mask in members], dtype=np.int64)
        notes["fallback_clusters"] = fallbacks
        return {**arrays, "centres": centres, "pair_counts": counts}, notes

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        clusters = nearest_centres(pairs, arrays["centres"])
        weights = np.log(arrays["pair_counts"])[np.array(clusters)]
        logits = np.array(
            [map_logits(pairs.scores, arrays["maps"][side], arrays["scale"]) for side in clusters]
        )
        # Averaging in logarithms keeps apart the pairs whose probabilities round to 1.
        match = np.logaddexp(*(weights + log_sigmoid(logits)))
        return match - np.logaddexp(*(weights + log_sigmoid(-logits)))


class FairScoreNormalisation(Calibrator):
    """FSN: Terhörst et al., "Post-comparison mitigation of demographic bias in face recognition
    using fair score normalization". A score falls by the mean shift of its two clusters.
    """

    name = "fsn"
    entry = Entry(
        "FSN",
        summary="Clusters the faces and shifts scores so that the clusters share a threshold.",
        needs_embeddings=True,
        settings={
            "clusters": _K_MEANS,
            "fmr": SHARED_FMR,
            "min_impostors": minimum(20, "cluster", "impostor pairs"),
        },
    )
    has_centres = True

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        centres, members, notes = _cluster(self, pairs, same)
        shifts, fallbacks = fit_shifts(
            pairs, same, members, self.settings["fmr"], self.settings["min_impostors"]
        )
        arrays = fit_shifted(pairs, same, shifts, _shifted(pairs, centres, shifts))
        notes["fallback_clusters"] = fallbacks
        return {**arrays, "centres": centres}, notes

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, _shifted(pairs, arrays["centres"], arrays["shifts"]))


def _shifted(pairs: Pairs, centres: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    a, b = nearest_centres(pairs, centres)
    return pairs.scores - (shifts[a] + shifts[b]) / 2


def _cluster(
    method: Calibrator, pairs: Pairs, same: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray], Notes]:
    """Return the centres, for each the mask of pairs with a face in it, and notes."""
    clusters = method.settings["clusters"]
    if method.pooled:
        centres = pooled_centres(pairs, same, clusters, method.seed)
    else:
        centres = k_means(pairs.faces()[0][pairs.rows()], clusters, method.seed)
    a, b = nearest_centres(pairs, centres)
    used = np.union1d(a, b)
    holds_faces = not method.pooled and one_person_stands_out(
        pairs, pairs.rows(), face_labels(pairs, a, b)
    )
    members = [(a == cluster) | (b == cluster) for cluster in used]
    return centres[used], members, {"clusters": len(used), HOLDS_FACES: int(holds_faces)}

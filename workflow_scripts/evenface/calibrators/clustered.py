"""Methods that treat k-means clusters of the faces as groups, and so need no group labels."""

import warnings

import numpy as np

from evenface.calibrators.beta import fit_local, global_logits, map_logits
from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs, log_sigmoid
from evenface.calibrators.entry import SHARED_FMR, Entry, count, minimum
from evenface.calibrators.features import nearest_centres
from evenface.calibrators.shifts import fit_shifted, fit_shifts

_SEEDING_FACES = 10
"""k-means++ picks its starts among this many faces a cluster. On all, it outlasts the k-means."""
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

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        centres, members = _cluster(pairs, self.settings["clusters"], self.seed)
        arrays, fallbacks = fit_local(pairs, same, members, self.settings["min_pairs"])
        counts = np.array([np.count_nonzero(mask) for mask in members], dtype=np.int64)
        notes: Notes = {"clusters": len(centres), "fallback_clusters": fallbacks}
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

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        centres, members = _cluster(pairs, self.settings["clusters"], self.seed)
        shifts, fallbacks = fit_shifts(
            pairs, same, members, self.settings["fmr"], self.settings["min_impostors"]
        )
        arrays = fit_shifted(pairs, same, shifts, _shifted(pairs, centres, shifts))
        notes: Notes = {"clusters": len(centres), "fallback_clusters": fallbacks}
        return {**arrays, "centres": centres}, notes

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, _shifted(pairs, arrays["centres"], arrays["shifts"]))


def _shifted(pairs: Pairs, centres: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    a, b = nearest_centres(pairs, centres)
    return pairs.scores - (shifts[a] + shifts[b]) / 2


def _cluster(pairs: Pairs, clusters: int, seed: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the centres, and for each the mask of pairs with a face in it. None is empty."""
    from sklearn.cluster import KMeans, kmeans_plusplus
    from sklearn.exceptions import ConvergenceWarning

    faces = pairs.faces()[0][pairs.rows()]
    clusters = min(clusters, len(faces))
    sample = np.random.default_rng(seed).permutation(len(faces))[: _SEEDING_FACES * clusters]
    # Given float32, it would convert all the faces again for each start.
    starts, _ = kmeans_plusplus(faces[sample].astype(np.float64), clusters, random_state=seed)
    with warnings.catch_warnings():
        # Identical faces leave clusters empty. Those are dropped below.
        warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)
        k_means = KMeans(clusters, init=starts, n_init=1, copy_x=False).fit(faces)
    a, b = nearest_centres(pairs, k_means.cluster_centers_)
    used = np.union1d(a, b)
    return k_means.cluster_centers_[used], [(a == cluster) | (b == cluster) for cluster in used]

"""Tifrea et al., "FRAPPE: A Group Fairness Framework for Post-Processing Everything"."""

import numpy as np

from evenface.calibrators.contract import HOLDS_FACES, Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry, count, number, rate
from evenface.calibrators.features import moments, nearest_centres, standardised
from evenface.calibrators.methods.beta import fit_global, global_logits, scale_of
from evenface.calibrators.methods.labels import groups_to_compare, pair_codes
from evenface.calibrators.methods.network import forward
from evenface.calibrators.methods.pooling import one_person_stands_out, pooled_centres


class Frappe(Calibrator):
    """The frozen beta logit, plus a network's correction that evens out the groups' means.

    The network reads the score and the clusters of the two faces, so it predicts without groups.
    """

    name = "frappe"
    entry = Entry(
        "FRAPPÉ",
        summary="Adds to the baseline a learnt correction that evens out the groups' "
        "mean probabilities.",
        needs_embeddings=True,
        needs_groups_to_fit=True,
        needs_torch=True,
        settings={
            "clusters": count(20, "Hierarchical clusters that feed the correction."),
            "max_faces": count(5000, "Most faces that are sampled for clustering.", minimum=2),
            "fairness_weight": number(1.0, "Weight of the gap between groups.", minimum=0),
            "width": count(64, "Units in the hidden layer."),
            "steps": count(2000, "Training steps."),
            "batch_size": count(1024, "Pairs in a step."),
            "learning_rate": rate(5e-5),
        },
    )
    block_size = 1 << 14
    has_centres = True

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        from evenface.calibrators.methods.training import train_frappe

        codes = pair_codes(pairs, groups_to_compare(pairs, self.name))
        centres, holds_faces = self._centres(pairs, same)
        arrays = {
            **fit_global(pairs.scores, same, scale_of(pairs, same)),
            "moments": moments(pairs.scores),
            "centres": centres,
        }
        baseline = global_logits(arrays, pairs.scores)
        layers = train_frappe(
            _inputs(arrays, pairs), baseline, codes, self.settings, self.seed, self.device
        )
        return {**arrays, **layers}, {"clusters": len(centres), HOLDS_FACES: int(holds_faces)}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, pairs.scores) + forward(arrays, _inputs(arrays, pairs))[:, 0]

    def _centres(self, pairs: Pairs, same: np.ndarray) -> tuple[np.ndarray, bool]:
        """Return the clusters' means, and whether they hold faces.

        Ward's clusters are of a sample, since its memory is quadratic.
        """
        from scipy.cluster.hierarchy import fcluster, ward

        if self.pooled:
            return pooled_centres(pairs, same, self.settings["clusters"], self.seed), False
        rows = np.random.default_rng(self.seed).permutation(pairs.rows())
        rows = rows[: self.settings["max_faces"]]
        faces = pairs.faces()[0][rows]
        if len(faces) == 1:
            return faces, True
        clusters = fcluster(ward(faces), self.settings["clusters"], criterion="maxclust")
        centres = [faces[clusters == cluster].mean(axis=0) for cluster in np.unique(clusters)]
        return np.array(centres), one_person_stands_out(pairs, rows, clusters)


def _inputs(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    """Return how many of the pair's faces each cluster holds, and the standardised score."""
    inputs = np.zeros((len(pairs), len(arrays["centres"]) + 1))
    for clusters in nearest_centres(pairs, arrays["centres"]):
        inputs[np.arange(len(pairs)), clusters] += 1
    inputs[:, -1] = standardised(pairs.scores, arrays["moments"])
    return inputs

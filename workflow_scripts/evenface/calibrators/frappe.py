"""Tifrea et al., "FRAPPE: A Group Fairness Framework for Post-Processing Everything"."""

import numpy as np

from evenface.calibrators.beta import fit_global, global_logits, scale_of
from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry, count, number, rate
from evenface.calibrators.features import moments, nearest_centres, standardised
from evenface.calibrators.labels import groups_to_compare, pair_codes
from evenface.calibrators.network import forward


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

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        from evenface.calibrators.frappe_training import train

        codes = pair_codes(pairs, groups_to_compare(pairs, self.name))
        arrays = {
            **fit_global(pairs.scores, same, scale_of(pairs, same)),
            "moments": moments(pairs.scores),
            "centres": self._centres(pairs),
        }
        baseline = global_logits(arrays, pairs.scores)
        layers = train(
            _inputs(arrays, pairs), baseline, codes, self.settings, self.seed, self.device
        )
        return {**arrays, **layers}, {"clusters": len(arrays["centres"])}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, pairs.scores) + forward(arrays, _inputs(arrays, pairs))[:, 0]

    def _centres(self, pairs: Pairs) -> np.ndarray:
        """Return the means of Ward's clusters, from a sample since its memory is quadratic."""
        from scipy.cluster.hierarchy import fcluster, ward

        rows = np.random.default_rng(self.seed).permutation(pairs.rows())
        faces = pairs.faces()[0][rows[: self.settings["max_faces"]]]
        if len(faces) == 1:
            return faces
        clusters = fcluster(ward(faces), self.settings["clusters"], criterion="maxclust")
        return np.array([faces[clusters == each].mean(axis=0) for each in np.unique(clusters)])


def _inputs(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    """Return how many of the pair's faces each cluster holds, and the standardised score."""
    inputs = np.zeros((len(pairs), len(arrays["centres"]) + 1))
    for clusters in nearest_centres(pairs, arrays["centres"]):
        inputs[np.arange(len(pairs)), clusters] += 1
    inputs[:, -1] = standardised(pairs.scores, arrays["moments"])
    return inputs

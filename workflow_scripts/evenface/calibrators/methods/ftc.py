"""Terhörst et al., "Comparison-Level Mitigation of Ethnic Bias in Face Recognition"."""

import numpy as np

from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry, count, number, rate
from evenface.calibrators.methods.beta import fit_global, global_logits, observed_scale
from evenface.calibrators.methods.labels import groups_to_compare, pair_codes
from evenface.calibrators.methods.network import forward


class FairTemplateComparison(Calibrator):
    """A network on |z1 - z2| replaces the cosine, under a penalty for treating groups unalike."""

    name = "ftc"
    entry = Entry(
        "FTC",
        summary="Replaces the cosine with a network that is penalised for treating "
        "groups differently.",
        needs_embeddings=True,
        needs_groups_to_fit=True,
        needs_torch=True,
        settings={
            "fairness_weight": number(
                0.5,
                "The penalty's share of the loss; cross-entropy has the rest.",
                minimum=0,
                exclusiveMaximum=1,
            ),
            "dropout": number(0.3, "Share of units dropped.", minimum=0, exclusiveMaximum=1),
            "epochs": count(50, "Passes over the calibration pairs."),
            "max_steps": count(1500, "Training ends after this many steps; 0 is no limit.", 0),
            "batch_size": count(200, "Pairs in a step."),
            "learning_rate": rate(1e-3),
            "weight_decay": number(1e-3, "Adam's weight decay.", minimum=0),
        },
    )
    block_size = 2048

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        from evenface.calibrators.methods.training import train_ftc

        codes = pair_codes(pairs, groups_to_compare(pairs, self.name))
        layers = train_ftc(pairs, same, codes, self.settings, self.seed, self.device)
        scores = np.concatenate([_scores(layers, block) for block in pairs.blocks(self.block_size)])
        return {**layers, **fit_global(scores, same, observed_scale(scores, same))}, {}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, _scores(arrays, pairs))


def _scores(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    """Return the network's own log odds."""
    embeddings, a, b = pairs.faces()
    outputs = forward(arrays, np.abs(embeddings[a] - embeddings[b]))
    return outputs[:, 1] - outputs[:, 0]

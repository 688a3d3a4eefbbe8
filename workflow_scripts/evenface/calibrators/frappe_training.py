"""Training FRAPPÉ's correction with torch."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from evenface.calibrators.contract import Arrays
from evenface.calibrators.network import shuffled_batches
from evenface.calibrators.training import adam, descend, export, seeded, tensor


def train(
    inputs: np.ndarray,
    baseline: np.ndarray,
    codes: np.ndarray,
    settings: dict[str, Any],
    seed: int,
    device: str,
) -> Arrays:
    """Return the layers of a correction to the `baseline` logits. It starts at zero."""
    with seeded(seed, device):
        hidden = nn.Linear(inputs.shape[1], settings["width"])
        last = nn.Linear(settings["width"], 1)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        network = nn.Sequential(hidden, nn.ReLU(), last).to(device)
        optimiser = adam([network], settings["learning_rate"])
        features, frozen = tensor(inputs, device), tensor(baseline, device)
        membership = tensor(codes[:, None] == np.arange(codes.max() + 1), device).float()
        size = min(settings["batch_size"], len(inputs))
        for indices in shuffled_batches(len(inputs), size, size * settings["steps"], seed):
            batch = tensor(indices, device)
            logits = frozen[batch] + network(features[batch])[:, 0]
            # Cross-entropy with soft targets is the KL divergence from them, plus a constant.
            divergence = binary_cross_entropy_with_logits(logits, frozen[batch].sigmoid())
            gap = mean_gap(logits.sigmoid(), membership[batch])
            descend(optimiser, divergence + settings["fairness_weight"] * gap)
        return export(network)


def mean_gap(probabilities: torch.Tensor, membership: torch.Tensor) -> torch.Tensor:
    """Return the mean absolute difference in mean probability, over pairs of groups present."""
    counts = membership.sum(dim=0)
    means = (probabilities @ membership)[counts > 0] / counts[counts > 0]
    return (means[:, None] - means).abs().sum() / max(len(means) * (len(means) - 1), 1)

"""A face network in a TorchScript file."""

from pathlib import Path

import torch

from evenface.faces.networks import Network
from evenface.faces.networks.exported import checked_network, in_grey, torch_outputs
from evenface.faces.records import Model
from evenface.faces.weights import reading


def load(model: Model, weights: Path, device: str) -> Network:
    """Return the network."""
    with reading(model.weights, weights, "a whole network, as `torch.jit.save` writes it"):
        network = torch.jit.load(weights, map_location=device).eval()
    kinds = [value.dtype for value in network.parameters() if value.is_floating_point()]

    def graph(batch: torch.Tensor) -> dict[str, torch.Tensor]:
        # TorchScript would rewrite its arithmetic after the first few batches.
        with torch.jit.optimized_execution(False):
            return torch_outputs(network(batch.contiguous().to(kinds[0] if kinds else batch.dtype)))

    fed = in_grey(graph, model) if model.channels == "grey" else graph
    return checked_network(fed, model, model.batch_size, device)

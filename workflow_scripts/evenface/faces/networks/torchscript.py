"""A face network in a TorchScript file."""

from pathlib import Path
from typing import Any

import torch

from evenface.faces.networks.exported import Exported, checked_network, in_grey
from evenface.faces.networks.in_torch import as_graph
from evenface.faces.records import Model
from evenface.faces.weights import reading


def load(model: Model, weights: Path, device: str) -> Exported:
    """Return the network."""
    with reading(model.weights, weights, "a whole network, as `torch.jit.save` writes it"):
        network = torch.jit.load(weights, map_location=device).eval()
    kinds = [value.dtype for value in network.parameters() if value.is_floating_point()]

    def outputs(batch: torch.Tensor) -> Any:
        # TorchScript would rewrite its arithmetic after the first few batches.
        with torch.jit.optimized_execution(False):
            return network(batch.contiguous().to(kinds[0] if kinds else batch.dtype))

    graph = as_graph(outputs, device)
    fed = in_grey(graph, model) if model.channels == "grey" else graph
    return checked_network(fed, model, model.batch_size)

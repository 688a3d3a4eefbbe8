"""Running torch's networks on numpy's arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from evenface.faces.compute import prepare_torch
from evenface.faces.networks import Network, TorchNetwork
from evenface.faces.networks.exported import Graph


def as_network(network: TorchNetwork, device: str) -> Network:
    """Return a network that sends its crops to the device, and fetches their vectors."""
    graph = as_graph(network, device)
    return lambda batch: graph(batch)["0"]


def as_graph(network: Callable[[torch.Tensor], Any], device: str) -> Graph:
    """Do the same for all of its outputs. Those with no names of their own are 0, 1 and so on."""
    prepare_torch()

    @torch.inference_mode()
    def graph(batch: np.ndarray) -> dict[str, np.ndarray]:
        outputs = network(torch.from_numpy(batch).to(device))
        if isinstance(outputs, torch.Tensor):
            outputs = [outputs]
        named = outputs.items() if isinstance(outputs, dict) else enumerate(outputs)
        return {str(name): _array(one) for name, one in named if isinstance(one, torch.Tensor)}

    return graph


def in_bfloat16(network: Network, device: str) -> Network:
    """Return the network with torch's arithmetic in that precision."""

    def lowered(batch: np.ndarray) -> np.ndarray:
        with torch.autocast(device, torch.bfloat16):
            return network(batch)

    return lowered


def _array(tensor: torch.Tensor) -> np.ndarray:
    if tensor.is_quantized:  # torch's own kind, which carries its scale and zero point
        tensor = tensor.dequantize()
    return (tensor.float() if tensor.is_floating_point() else tensor).detach().cpu().numpy()

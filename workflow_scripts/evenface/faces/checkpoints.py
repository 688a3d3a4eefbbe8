"""Filling a torch network from a checkpoint, whose pickle may hold only tensors and plain data."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from evenface.faces.records import Weights
from evenface.faces.weights import reading


def load_checkpoint(
    build: Callable[[], nn.Module],
    weights: Weights,
    file: Path,
    device: str,
    select: Callable[[Any], Mapping[str, torch.Tensor]] = dict,
) -> nn.Module:
    """Return the network, ready to run. `select` takes its state out of the file's content."""
    with torch.device("meta"):  # every value is about to be replaced
        network = build()
    with reading(weights, file, "a plain checkpoint of this network"):
        state = select(torch.load(file, map_location="cpu", weights_only=True))
        network.load_state_dict(state, assign=True)
    return network.eval().to(device, torch.float32, memory_format=torch.channels_last)  # type: ignore[call-overload]

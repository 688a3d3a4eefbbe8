"""A face network in an ONNX file."""

from pathlib import Path

import numpy as np
import torch

from evenface.errors import InputError
from evenface.faces.compute import onnx_session
from evenface.faces.networks import Network
from evenface.faces.networks.exported import checked_network
from evenface.faces.records import Model
from evenface.faces.weights import reading

TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}


def load(model: Model, weights: Path, device: str) -> Network:
    """Return the network. The file says how large a batch is, and where the channels go."""
    with reading(model.weights, weights, "an ONNX file that holds all of its weights"):
        session = onnx_session(weights, device)
    inputs = session.get_inputs()
    if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in TYPES:
        found = ", ".join(f"{each.name} {each.type} {each.shape}" for each in inputs)
        raise InputError(
            f"{weights} must take one input, a batch of images as floats, and it takes: {found}. "
            "Export the network with that input alone."
        )
    name, kind = inputs[0].name, TYPES[inputs[0].type]
    count, *sides = (n if isinstance(n, int) and n > 0 else None for n in inputs[0].shape)
    channels_last = sides[2] == 3
    wanted = (*model.shape, 3) if channels_last else (3, *model.shape)
    if any(side not in (None, want) for side, want in zip(sides, wanted, strict=True)):
        raise InputError(
            f"{weights} takes images of shape {inputs[0].shape[1:]}, and the model {model.name} "
            f"gives it {list(wanted)}. Correct its `size`."
        )
    names = [output.name for output in session.get_outputs()]

    def graph(batch: torch.Tensor) -> dict[str, torch.Tensor]:
        images = (batch.permute(0, 2, 3, 1) if channels_last else batch).cpu().numpy()
        outputs = session.run(names, {name: np.ascontiguousarray(images, kind)})
        return dict(zip(names, map(torch.from_numpy, outputs), strict=True))

    return checked_network(graph, model, count or model.batch_size, device)

"""What exported networks share: a trial run, the choice of output, and batching."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from evenface.errors import InputError, suggest
from evenface.faces.networks import Network
from evenface.faces.records import Model
from evenface.faces.user_models import quantised_output

log = logging.getLogger(__name__)

Graph = Callable[[torch.Tensor], Mapping[str, torch.Tensor]]
"""From a batch to the network's outputs, by name."""

TRIAL_BATCHES = (2, 3)
"""A network that takes both of these sizes is held to take any."""

LUMA = (0.299, 0.587, 0.114)
"""The shares of red, green and blue in grey (ITU-R BT.601), as in OpenCV and Pillow."""

SHAPE_KEYS = ("size", "width", "channels", "batch_size")


@dataclass(frozen=True)
class Exported:
    """A network, and its record as completed by what its file states."""

    network: Network
    record: Model

    def __call__(self, batch: torch.Tensor) -> torch.Tensor:
        return self.network(batch)


def torch_outputs(outputs: Any) -> dict[str, torch.Tensor]:
    """Return a torch network's tensors. Those with no names of their own are 0, 1 and so on."""
    if isinstance(outputs, torch.Tensor):
        outputs = [outputs]
    named = outputs.items() if isinstance(outputs, dict) else enumerate(outputs)
    return {str(name): value for name, value in named if isinstance(value, torch.Tensor)}


def in_grey(graph: Graph, model: Model) -> Graph:
    """Return a graph of three channels for one that takes a single grey channel."""
    if len({*model.mean}) > 1 or len({*model.std}) > 1:
        raise InputError(
            f"The model {model.name} takes one grey channel. Give one number for its `mean`, and "
            "one for its `std`."
        )
    shares = torch.tensor(LUMA[::-1] if model.channels == "bgr" else LUMA).view(3, 1, 1)
    return lambda batch: graph((batch * shares.to(batch.device)).sum(1, keepdim=True))


@torch.inference_mode()
def checked_network(
    graph: Graph,
    model: Model,
    batch_size: int | None,
    device: str,
    unstated: Sequence[str] = SHAPE_KEYS,
    best_batch: int | None = None,
) -> Network:
    """Return a network that takes batches of any size, once it has passed a trial on noise.

    `batch_size` is the only size that the graph takes, if that is known. `unstated` are the keys of
    the config that the file cannot confirm, and so the only ones that a failure may be blamed on.
    A graph that takes any size is given `best_batch` faces at a time.
    """
    network: Network = partial(_vectors, graph, model)
    generator = torch.Generator().manual_seed(0)
    pixels = torch.randint(256, (1 + sum(TRIAL_BATCHES), *model.shape, 3), generator=generator)
    noise = (pixels - torch.tensor(model.mean)) / torch.tensor(model.std)
    noise = noise.permute(0, 3, 1, 2).to(device)
    if batch_size is None:
        try:
            for size in TRIAL_BATCHES:
                network(noise[:size])
            batch_size = best_batch
        except Exception:  # whatever the cause, the trial below reports it if it remains
            log.info("The model %s takes no batches, so faces go in one at a time.", model.name)
            batch_size = 1
    if batch_size is not None:
        network = partial(_in_parts, network, batch_size)
    try:
        once, again = network(noise[[0, 1]])[0], network(noise[[0, 2]])[0]
    except InputError:
        raise
    except Exception as error:
        # TorchScript puts a traceback before the cause.
        cause = " ".join(str(error).rpartition("\nRuntimeError: ")[2].split())
        remedy = "Export it again, with a current exporter."
        if unstated and re.search("shape|size|dimension|channel", cause, re.I):
            remedy = f"Check that these are what it was exported for: `{'`, `'.join(unstated)}`."
        raise InputError(
            "The model {} fails on crops {} pixels high and {} wide ({}). {}".format(
                model.name, *model.shape, cause, remedy
            )
        ) from error
    if (once - again).norm() > 1e-3 * once.norm():
        raise InputError(
            f"The model {model.name} gives one face different vectors in different batches, as a "
            "network in training mode does. Call `eval()` on it, and export it again."
        )
    return Exported(network, model)


def _vectors(graph: Graph, model: Model, batch: torch.Tensor) -> torch.Tensor:
    outputs = graph(batch)
    if model.output is None:
        names = [name for name, output in outputs.items() if output.numel() > len(batch)]
        if len(names) != 1:
            raise InputError(
                f"The model {model.name} has {len(names)} outputs that could be its vector. "
                f"Set its `output` to one of: {', '.join(outputs)}."
            )
    elif model.output in outputs:
        names = [model.output]
    else:
        raise InputError(
            f"The model {model.name} has no output '{model.output}'. "
            f"{suggest(model.output, outputs)}"
        )
    vectors = outputs[names[0]]
    if vectors.ndim == 1 and len(batch) == 1:
        vectors = vectors[None]
    if len(vectors) != len(batch) or sum(n > 1 for n in vectors.shape[1:]) != 1:
        raise InputError(
            f"The model {model.name} gives an array of shape {tuple(vectors.shape)} for a batch of "
            f"{len(batch)}, and not a vector for each face. Check its `output` and `batch_size`."
        )
    if vectors.is_quantized:  # torch's own kind, which carries its scale and zero point
        vectors = vectors.dequantize()
    if not vectors.is_floating_point():
        raise quantised_output(model.name)
    return vectors.flatten(1).float()


def _in_parts(network: Network, size: int, batch: torch.Tensor) -> torch.Tensor:
    filler = batch.new_zeros((-len(batch) % size, *batch.shape[1:]))
    parts = torch.cat([batch, filler]).split(size)
    return torch.cat([network(part) for part in parts])[: len(batch)]

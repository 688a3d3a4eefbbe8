"""What exported networks share: a trial run, the choice of output, and batching."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evenface.errors import InputError, suggest
from evenface.faces.networks import Network, scaled
from evenface.faces.records import Model
from evenface.faces.user_models import quantised_output

log = logging.getLogger(__name__)

Graph = Callable[[np.ndarray], Mapping[str, np.ndarray]]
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

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return self.network(batch)


def in_grey(graph: Graph, model: Model) -> Graph:
    """Return a graph of three channels for one that takes a single grey channel."""
    if len({*model.mean}) > 1 or len({*model.std}) > 1:
        raise InputError(
            f"The model {model.name} takes one grey channel. Give one number for its `mean`, and "
            "one for its `std`."
        )
    shares = np.array(LUMA[::-1] if model.channels == "bgr" else LUMA, np.float32)[:, None, None]
    return lambda batch: graph((batch * shares).sum(axis=1, keepdims=True))


def checked_network(
    graph: Graph,
    model: Model,
    batch_size: int | None,
    unstated: Sequence[str] = SHAPE_KEYS,
    best_batch: int | None = None,
) -> Exported:
    """Return a network that takes batches of any size, once it has passed a trial on noise.

    `batch_size` is the only size that the graph takes, if that is known. `unstated` are the keys of
    the config that the file cannot confirm, and so the only ones that a failure may be blamed on.
    A graph that takes any size is given `best_batch` faces at a time.
    """
    network: Network = partial(_vectors, graph, model)
    pixels = np.random.default_rng(0).integers(256, size=(max(TRIAL_BATCHES), *model.shape, 3))
    noise = scaled(pixels, model)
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
    if np.linalg.norm(once - again) > 1e-3 * np.linalg.norm(once):
        raise InputError(
            f"The model {model.name} gives one face different vectors in different batches, as a "
            "network in training mode does. Call `eval()` on it, and export it again."
        )
    return Exported(network, model)


def _vectors(graph: Graph, model: Model, batch: np.ndarray) -> np.ndarray:
    outputs = graph(batch)
    if model.output is None:
        names = [name for name, output in outputs.items() if output.size > len(batch)]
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
            f"The model {model.name} gives an array of shape {vectors.shape} for a batch of "
            f"{len(batch)}, and not a vector for each face. Check its `output` and `batch_size`."
        )
    if not np.issubdtype(vectors.dtype, np.floating):
        raise quantised_output(model.name)
    return vectors.reshape(len(batch), -1).astype(np.float32)


def _in_parts(network: Network, size: int, batch: np.ndarray) -> np.ndarray:
    filler = np.zeros((-len(batch) % size, *batch.shape[1:]), batch.dtype)
    filled = np.concatenate([batch, filler])
    parts = np.split(filled, len(filled) // size)
    return np.concatenate([network(part) for part in parts])[: len(batch)]

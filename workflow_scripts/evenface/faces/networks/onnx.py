"""A face network in an ONNX file."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from evenface.errors import InputError
from evenface.faces.memory import out_of_memory
from evenface.faces.networks.exported import SHAPE_KEYS, Exported, checked_network, in_grey
from evenface.faces.onnx_runtime import onnx_session
from evenface.faces.records import Model
from evenface.faces.weights import reading

TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
SPATIAL = b"\x0a\x07spatial\x18"
"""A batch norm's attribute `spatial` in Protocol Buffers, up to the byte that holds its value."""

CPU_BATCH = 2
"""A CPU's convolutions take one face after another, so a larger batch only spills the cache."""

UNREADABLE = re.compile("protobuf|no graph|opset in the model|external|file size", re.I)
"""ONNX Runtime's words for a file that is no whole model, as opposed to one that it cannot run."""

log = logging.getLogger(__name__)


def load(model: Model, weights: Path, device: str) -> Exported:
    """Return the network. The file says how large a batch and a crop are, and where channels go."""
    content = weights.read_bytes()
    try:
        return _network(_session(model, weights, device, content), model, device)
    except InputError as error:
        if "BatchNormalization" not in str(error) or SPATIAL + b"\0" not in content:
            raise
    # MXNet's exporter wrote `spatial=0` on ordinary batch norms, which have a value a channel.
    log.info("The batch norms of %s are run with spatial=1.", weights)
    content = content.replace(SPATIAL + b"\0", SPATIAL + b"\1")
    return _network(_session(model, weights, device, content), model, device)


def _session(model: Model, weights: Path, device: str, content: bytes) -> Any:
    with reading(model.weights, weights, "an ONNX file that holds all of its weights"):
        try:
            return onnx_session(weights, device, content)
        except Exception as error:
            if (
                isinstance(error, MemoryError | InputError)
                or out_of_memory(error)
                or UNREADABLE.search(str(error))
            ):
                raise
            raise InputError(
                f"ONNX Runtime {onnxruntime.__version__} cannot run {weights} "
                f"({' '.join(str(error).split())}). Export it again, with standard operators and "
                "an opset that this version supports."
            ) from error


def _network(session: Any, model: Model, device: str) -> Exported:
    inputs = session.get_inputs()
    # A boolean input switches training on, as `phase_train` does in FaceNet's TensorFlow graph.
    flags = {
        node.name: np.zeros([1] * len(node.shape), bool)
        for node in inputs
        if node.type == "tensor(bool)" and len(node.shape) < 2
    }
    images = [node for node in inputs if node.name not in flags]
    if len(images) != 1 or len(images[0].shape) != 4 or images[0].type not in TYPES:
        listing = ", ".join(f"{node.name} {node.type} {node.shape}" for node in inputs)
        raise InputError(
            f"The model {model.name} must take one input, a batch of images as floats, beside any "
            f"boolean training flag. It takes: {listing}. Export the network with that input "
            "alone."
        )
    name, kind, shape = images[0].name, TYPES[images[0].type], images[0].shape
    count, *sides = (n if isinstance(n, int) and n > 0 else None for n in shape)
    channels_last = sides[2] is not None and sides[2] <= 4
    channels, height, width = [sides[2], *sides[:2]] if channels_last else sides
    takes = f"The model {model.name} takes images of shape {shape[1:]}"
    if channels not in (None, 1, 3):
        raise InputError(f"{takes}, with {channels} channels. Only one or three can be given.")
    if channels == 3 and model.channels == "grey":
        raise InputError(f"{takes}, in colour. Set its `channels` to rgb or bgr.")
    for key, stated, given in ("size", height, model.size), ("width", width, model.width):
        if stated and given and stated != given:
            raise InputError(f"{takes}. Set its `{key}` to {stated}.")
    model = replace(model, width=width or model.width)
    names = [output.name for output in session.get_outputs()]

    def graph(batch: np.ndarray) -> dict[str, np.ndarray]:
        pixels = batch.transpose(0, 2, 3, 1) if channels_last else batch
        outputs = session.run(names, {name: np.ascontiguousarray(pixels, kind), **flags})
        return dict(zip(names, outputs, strict=True))

    fed = in_grey(graph, model) if channels == 1 or model.channels == "grey" else graph
    stated_sides = zip(SHAPE_KEYS, (height, width, channels, count), strict=True)
    unstated = [key for key, side in stated_sides if side is None]
    best = CPU_BATCH if device == "cpu" else None
    return checked_network(fed, model, count or model.batch_size, unstated, best)

"""GhostFaceNet and RetinaFace as we run them, beside maintained runtimes, on one core.

GhostFaceNet runs in compiled loops of our own (`faces/compiled/`). They earn their place where the
best runtime stays under 80% of their speed, which is a ratio of 1.25. RetinaFace runs on torch's
operations, so it has no target. Every side has the same random weights and input, in float32, and
its output is checked against ours. The export to ONNX needs the `onnx` package. OpenVINO is timed
if installed.
"""

import io
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial, reduce
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks import Ratio, compare, face_inputs
from evenface.faces import winograd
from evenface.faces.checkpoints import load_checkpoint
from evenface.faces.compiled.maps import LANES, in_halves
from evenface.faces.compute import prepare_torch
from evenface.faces.detectors import retinaface_resnet
from evenface.faces.layers import folded
from evenface.faces.networks import deepface_zoo, ghostfacenet
from evenface.faces.onnx_runtime import onnx_session
from evenface.faces.records import MODELS

TARGET = 1.25
Forward = Callable[[torch.Tensor], torch.Tensor]


class Traced(nn.Module):
    """A function in the form that torch's exporter takes."""

    def __init__(self, forward: Forward, network: nn.Module) -> None:
        super().__init__()
        self.function, self.network = forward, network
        self.eval()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.function(x)


def run() -> Iterator[Ratio]:
    import_module("onnx")
    prepare_torch()
    torch.set_grad_enabled(False)
    yield from _ghostfacenet()
    for size in (256, 256), (480, 640):
        yield from _retinaface(*size)


def _ghostfacenet() -> Iterator[Ratio]:
    model = MODELS["ghostfacenet"]
    with TemporaryDirectory() as folder:
        file = face_inputs.random_checkpoint(model, Path(folder, "weights.pth"))
        network = load_checkpoint(deepface_zoo.builder(model), model.weights, file, "cpu")
    network.requires_grad_(False)
    faces = torch.rand(16, *model.shape, 3).permute(0, 3, 1, 2) * 2 - 1
    peers = {
        "torch": lambda: partial(_in_parts, network, 4),
        **_runtimes("", network, faces),
        **_runtimes(", with channels in blocks", Traced(_in_blocks(network), network), faces),
    }
    ours = partial(ghostfacenet.rearranged, network, model.shape)
    yield from _beside("GhostFaceNet in compiled loops", ours, peers, faces, TARGET)


def _retinaface(height: int, width: int) -> Iterator[Ratio]:
    """The levels that every photo goes through, with batch norms folded away on every side."""
    photos = torch.rand(4, height, width, 3) * 255
    network = face_inputs.randomised(retinaface_resnet.RetinaFace(), photos[:1])
    network.requires_grad_(False)

    def ours() -> Forward:
        levels = retinaface_resnet._coarse_levels(network)

        def maps(photo: torch.Tensor) -> torch.Tensor:
            top, middle, *_ = levels(photo)
            return torch.cat([each.flatten(1) for each in (*top, *middle)], 1)

        return partial(_in_parts, maps, 1)

    def direct() -> Forward:
        with patch.object(winograd, "_pays", bool):
            return ours()

    with patch.object(torch.backends.mkldnn, "is_available", bool):  # its layers do not export
        exported = Traced(direct(), network)
    peers = {"torch's direct convolutions": direct, **_runtimes("", exported, photos)}
    yield from _beside(f"RetinaFace at {width} x {height} pixels", ours, peers, photos)


def _beside(
    work: str,
    ours: Callable[[], Forward],
    peers: dict[str, Callable[[], Forward]],
    x: torch.Tensor,
    target: float | None = None,
) -> Iterator[Ratio]:
    """Each side is a function that gets its network ready, which a job does once."""

    def ready(prepare: Callable[[], Forward]) -> tuple[Forward, torch.Tensor, float]:
        start = time.process_time()
        forward = prepare()
        return forward, forward(x), time.process_time() - start

    compiled, expected, our_start = ready(ours)
    for name, prepare in peers.items():
        forward, found, their_start = ready(prepare)
        assert (found - expected).norm() < 1e-3 * expected.norm(), name
        yield compare(
            work,
            f"{name} (set-up and first batch: {our_start:.1f} s against {their_start:.1f} s)",
            partial(compiled, x),
            partial(forward, x),
            target=target,
            items=len(x),
            rounds=7,
            warm_up=False,
            clock=time.process_time,
        )


def _runtimes(remark: str, network: nn.Module, x: torch.Tensor) -> dict[str, Callable[[], Forward]]:
    """The graph is for one image of a fixed size, on which both runtimes are at their fastest.

    The export is left out of their time, as a file could be exported once and kept.
    """
    file, start = io.BytesIO(), time.process_time()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (x[:1].contiguous(),), file, dynamo=False, input_names=["x"])
    print(f"The export to ONNX{remark} takes {time.process_time() - start:.1f} s.")

    def fed(run: Callable[[dict], list]) -> Forward:
        def one(image: torch.Tensor) -> torch.Tensor:
            return torch.from_numpy(run({"x": image.contiguous().numpy()})[0])

        return partial(_in_parts, one, 1)

    def onnx_runtime() -> Forward:
        return fed(partial(onnx_session(Path("none"), "cpu", file.getvalue()).run, None))

    def openvino() -> Forward:
        core = import_module("openvino").Core()
        settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32"}
        return fed(core.compile_model(core.read_model(file.getvalue()), "CPU", settings))

    runtimes = {f"ONNX Runtime{remark}": onnx_runtime}
    return runtimes | ({f"OpenVINO{remark}": openvino} if find_spec("openvino") else {})


def _in_parts(forward: Forward, size: int, x: torch.Tensor) -> torch.Tensor:
    return torch.cat([forward(part) for part in x.split(size)])


def _in_blocks(network: nn.Module) -> Forward:
    """Return GhostFaceNet with its channels filled up to blocks of sixteen, as our loops have them.

    ONNX Runtime uses its fastest convolutions only on such blocks, and the network has few.
    """

    def filled(values: torch.Tensor, places: np.ndarray, axis: int = 0) -> torch.Tensor:
        shape = list(values.shape)
        shape[axis] = (places.max() // LANES + 1) * LANES
        return values.new_zeros(shape).index_copy(axis, torch.tensor(places), values)

    def chain(*steps: Forward) -> Forward:
        return lambda x: reduce(lambda x, step: step(x), steps, x)

    def convolution(kernel, bias, prelu, inputs, outputs, stride=1, padding=None) -> Forward:
        side, depthwise = kernel.shape[2], kernel.shape[1] == 1
        if not depthwise and inputs is not None:
            kernel = filled(kernel, inputs, 1)
        kernel, bias = filled(kernel, outputs).contiguous(), filled(bias, outputs)
        groups = len(kernel) if depthwise else 1
        slopes = prelu and filled(prelu.weight, outputs)
        padding = side // 2 if padding is None else padding
        before = (
            (lambda x: x)
            if stride == 1
            else partial(functional.pad, pad=[padding - 1, padding] * 2)
        )

        def forward(x: torch.Tensor) -> torch.Tensor:
            y = functional.conv2d(
                before(x), kernel, bias, stride, padding * (stride == 1), 1, groups
            )
            return functional.prelu(y, slopes) if prelu else y

        return forward

    def layer(source, inputs, outputs) -> Forward:
        return convolution(
            *folded(source.conv, source.bn), source.prelu, inputs, outputs, source.stride
        )

    def ghost(module, inputs) -> Forward:
        half = np.arange(module.primary.conv.out_channels)
        primary, cheap = layer(module.primary, inputs, half), layer(module.cheap, half, half)
        return chain(primary, lambda x: torch.cat([x, cheap(x)], 1))

    def bottleneck(block) -> Forward:
        inputs = in_halves(block.ghost_1.primary.conv.in_channels)
        wide, outputs = (
            in_halves(2 * g.primary.conv.out_channels) for g in (block.ghost_1, block.ghost_2)
        )
        steps = [ghost(block.ghost_1, inputs)]
        if block.downsample:
            steps.append(layer(block.downsample, wide, wide))
        if se := block.se:
            few = np.arange(se.reduce.out_channels)
            gates = chain(
                partial(functional.adaptive_avg_pool2d, output_size=1),
                convolution(se.reduce.weight, se.reduce.bias, se.prelu, wide, few),
                convolution(0.2 * se.expand.weight, 0.2 * se.expand.bias + 0.5, None, few, wide),
            )
            steps.append(lambda x: x * gates(x).clamp(0, 1))
        main = chain(*steps, ghost(block.ghost_2, wide))
        shortcut = chain(*map(layer, block.shortcut or (), [inputs] * 2, [inputs, outputs]))
        return lambda x: main(x) + shortcut(x)

    first, last, tail = (
        in_halves(n)
        for n in (
            network.stem.conv.out_channels,
            network.tail.conv.in_channels,
            network.tail.conv.out_channels,
        )
    )
    vector = np.arange(network.gdc_conv.out_channels)
    return chain(
        layer(network.stem, None, first),
        *map(bottleneck, network.bottlenecks),
        layer(network.tail, last, tail),
        convolution(*folded(network.gdc_dw, network.gdc_bn), None, tail, tail, padding=0),
        convolution(*folded(network.gdc_conv, network.pre_embedding), None, tail, vector),
        partial(torch.flatten, start_dim=1),
    )

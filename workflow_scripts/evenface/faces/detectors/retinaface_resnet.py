"""The retina-face package's ResNet-50 network, with batch norms folded into the convolutions.

A quarter of its work goes on the finest level of the feature pyramid, which finds faces of up to
about 48 pixels. That level is skipped if a large face fills the photo's middle, since only the most
central face is kept.
"""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from retinaface.model.retinaface_pth_model import RetinaFace
from torch.backends import mkldnn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from evenface.faces.checkpoints import load_checkpoint
from evenface.faces.compute import prepare_torch
from evenface.faces.detectors import Network
from evenface.faces.records import Detector

ANCHOR_SIDES = {32: (512, 256), 16: (128, 64), 8: (32, 16)}
FIRST_CENTRE = 7.5
LARGE = 72
"""The finest level's anchors overlap a face this wide too little to have been trained on it."""

Maps = tuple[torch.Tensor, ...]
"""One level's class, box and landmark maps, for a batch."""


Layer = Callable[[torch.Tensor], torch.Tensor]


def load(detector: Detector, weights: Path, device: str) -> Network:
    """Return the detector."""
    prepare_torch()
    assert detector.weights is not None
    network = load_checkpoint(RetinaFace, detector.weights, weights, device)
    coarse_levels, finest_level = _coarse_levels(network), _finest_level(network)
    decoded = partial(_decoded, detector.min_confidence)
    turn = threading.Lock() if device == "cuda" else nullcontext()

    def detect(images: np.ndarray) -> list[np.ndarray]:
        with turn, torch.inference_mode():
            top, middle, eighth, below = coarse_levels(torch.tensor(images, device=device).float())
            pairs = zip(decoded(32, top), decoded(16, middle), strict=True)
            by_image = [np.concatenate(both) for both in pairs]
            rest = [
                index
                for index, faces in enumerate(by_image)
                if not _large_face_in_middle(faces, images.shape[2:0:-1])
            ]
            if rest:
                finest = finest_level(eighth[rest], below[rest])
                for index, small in zip(rest, decoded(8, finest), strict=True):
                    by_image[index] = np.concatenate([by_image[index], small])
        return by_image

    if device == "cuda":
        return detect
    # Libraries choose their arithmetic by the batch's size, and a CPU gains little from batches.
    return lambda images: [detect(image[None])[0] for image in images]


def _large_face_in_middle(faces: np.ndarray, size: tuple[int, ...]) -> bool:
    """Tell whether a large face is so central that any more central one would lie inside it."""
    side = (faces[:, 2:4] - faces[:, :2]).min(axis=1)
    offset = np.hypot(*((faces[:, :2] + faces[:, 2:4] - size) / 2).T)
    return bool(((side >= LARGE) & (offset <= side / 4)).any())


def _layer(owner: Any, name: str, norm: str | None = None) -> Layer:
    """Return a convolution with its batch norm and a ReLU."""
    source = getattr(owner, name)
    kernel, bias = folded(source, getattr(owner, norm or f"{name}_bn"))
    return convolution(kernel, bias, source.stride[0], relu=True)


def _coarse_levels(network: Any) -> Callable[[torch.Tensor], tuple]:
    """Return a function from images to the maps at strides 32 and 16, and what the finest needs."""
    backbone = _backbone(network)
    coarse, middle, merge = (
        _layer(network, f"ssh_{name}") for name in ("c3_lateral", "c2_lateral", "c2_aggr")
    )
    top_head, middle_head = _head(network, 32, "m3"), _head(network, 16, "m2")

    def forward(images: torch.Tensor) -> tuple:
        eighth, sixteenth, top = backbone(images)
        top = coarse(top)
        below = merge(middle(sixteenth) + _doubled(top))
        return top_head(top), middle_head(below), eighth, below

    return forward


def _finest_level(network: Any) -> Callable[[torch.Tensor, torch.Tensor], Maps]:
    fine, merge = _layer(network, "ssh_m1_red_conv"), _layer(network, "ssh_c1_aggr")
    head = _head(network, 8, "m1")
    return lambda eighth, below: head(merge(fine(eighth) + _doubled(below)))


def _backbone(network: Any) -> Callable[[torch.Tensor], tuple[torch.Tensor, ...]]:
    """Return a function from images to their features at strides 8, 16 and 32."""
    stem = _layer(network, "conv0", "bn0")
    units = [
        (
            unit.bn1,
            _layer(unit, "conv1", "bn2"),
            _layer(unit, "conv2", "bn3"),
            convolution(unit.conv3.weight),
            unit.sc and convolution(unit.sc.weight, stride=unit.sc.stride[0]),
        )
        for number in range(1, 5)
        for unit in getattr(network, f"stage{number}").values()
    ]

    def forward(images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        x = functional.max_pool2d(stem(network.bn_data(images.permute(0, 3, 1, 2))), 3, 2, 1)
        entering = []
        for norm, narrow, spatial, widen, shortcut in units:
            normed = norm(x).relu_()
            narrowed = narrow(normed)
            if shortcut is not None:
                x = shortcut(normed)
                entering.append(narrowed)
            x = widen(spatial(narrowed)).add_(x)
        return *entering[2:], network.bn1(x).relu_()

    return forward


def _head(network: Any, stride: int, context: str) -> Callable[[torch.Tensor], Maps]:
    """Return a function from one level's features to its maps."""
    layer = partial(_layer, getattr(network, f"ssh_{context}_det"))
    direct, shared, near = layer("conv1"), layer("context_conv1"), layer("context_conv2")
    far, farther = layer("context_conv3_1"), layer("context_conv3_2")
    predict = getattr(network, f"face_rpn_stride{stride}")

    def forward(x: torch.Tensor) -> Maps:
        y = shared(x)
        return predict(torch.cat([direct(x), near(y), farther(far(y))], 1))

    return forward


def _doubled(x: torch.Tensor) -> torch.Tensor:
    """A canvas's sides are multiples of 32, so this matches the next level with no cropping."""
    return functional.interpolate(x, scale_factor=2)


def _decoded(min_confidence: float, stride: int, maps: Maps) -> list[np.ndarray]:
    """Return each image's faces at one level."""
    images = zip(*(level_map.permute(0, 2, 3, 1).cpu().numpy() for level_map in maps), strict=True)
    return [_decode(stride, min_confidence, *image) for image in images]


def _decode(
    stride: int, min_confidence: float, classes: np.ndarray, boxes: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """Turn one image's class, box and landmark maps into rows of faces."""
    sides = ANCHOR_SIDES[stride]
    confidence = classes[..., len(sides) :]
    confident = row, column, anchor = np.nonzero(confidence >= min_confidence)
    boxes = boxes.reshape(*confidence.shape, 4)[confident]
    points = points.reshape(*confidence.shape, 10)[confident]
    origin = np.column_stack([column, row]) * stride + FIRST_CENTRE
    side = np.array(sides)[anchor, None]
    centre = origin + boxes[:, :2] * side
    half = (side * np.exp(boxes[:, 2:]) - 1) / 2
    landmarks = np.tile(origin, 5) + points * side
    return np.column_stack([centre - half, centre + half, landmarks, confidence[confident]])


def folded(source: Any, norm: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the kernel and bias that do a convolution and the batch norm after it at once."""
    both = fuse_conv_bn_eval(source, norm)
    return both.weight.detach(), both.bias.detach()


def convolution(
    kernel: torch.Tensor, bias: torch.Tensor | None = None, stride: int = 1, relu: bool = False
) -> Layer:
    """Return a convolution that pads by half its kernel.

    On a CPU it calls oneDNN as torch's compiler does. `conv2d` would lay the kernel out afresh at
    each call, and on one thread it would pass over oneDNN for slower code on 1 x 1 kernels.
    """
    kernel = kernel.detach()
    padding, strides = [kernel.shape[2] // 2] * 2, [stride] * 2

    def plain(x: torch.Tensor) -> torch.Tensor:
        y = functional.conv2d(x, kernel, bias, strides, padding)
        return y.relu_() if relu else y

    if not (kernel.is_cpu and mkldnn.is_available()):
        return plain
    geometry = padding, strides, [1, 1], 1  # no dilation, and one group

    # The best layout depends on the input's shape, and a wrong one can be far slower.
    @lru_cache(maxsize=2)
    def packed(shape: torch.Size) -> torch.Tensor:
        return torch.ops.mkldnn._reorder_convolution_weight(kernel, *geometry, shape)

    return lambda x: torch.ops.mkldnn._convolution_pointwise(
        x, packed(x.shape), bias, *geometry, "relu" if relu else "none", [], ""
    )

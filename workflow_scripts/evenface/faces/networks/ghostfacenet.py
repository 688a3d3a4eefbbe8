"""deepface's GhostFaceNet, rearranged for a CPU. It computes the same function, in float32.

Each batch norm and PReLU is done with its convolution. The two halves of a ghost module's output
are written side by side, so that they need no joining.
"""

import logging
from functools import partial, reduce
from typing import Any

import numpy as np
import torch

from evenface.faces.compiled.maps import Maps, in_halves
from evenface.faces.compiled.plan import ProgramBuilder
from evenface.faces.layers import folded
from evenface.faces.networks import Network

log = logging.getLogger(__name__)

FIRST_BLOCKS, AT_ONCE = 6, 4
"""The first blocks have large maps, which stay in the cache for one face. The others have large
kernels, which are read once for a few."""

TOLERANCE = 1e-3
"""How far a vector may lie from torch's, as a share of its length. Rounding gives about 1e-6."""


def checked(network: Any, shape: tuple[int, int]) -> Network:
    """Return `rearranged` if it equals torch's layers on these weights and this processor."""
    fast = rearranged(network, shape)
    crops = torch.rand(AT_ONCE, 3, *shape, generator=torch.Generator().manual_seed(0)) * 2 - 1
    with torch.inference_mode():
        found, expected = fast(crops), network(crops)
    if ((found - expected).norm(dim=1) <= TOLERANCE * expected.norm(dim=1)).all():
        return fast
    log.warning("GhostFaceNet's compiled loops differ from torch here, so torch runs it, slower.")
    return network


def rearranged(network: Any, shape: tuple[int, int]) -> Network:
    """Return a faster equal of deepface's `GhostFaceNetV1`, for crops of this height and width."""
    plan = ProgramBuilder(Maps((1, *shape), np.arange(3), lanes=3))
    x = _layer(plan, network.stem, plan.source)
    x = reduce(partial(_bottleneck, plan), network.bottlenecks[:FIRST_BLOCKS], x)
    early = plan.program(x)

    plan = ProgramBuilder(Maps((AT_ONCE, *x.shape[1:]), x.places))
    x = reduce(partial(_bottleneck, plan), network.bottlenecks[FIRST_BLOCKS:], plan.source)
    late = plan.program(_head(plan, network, _layer(plan, network.tail, x)))

    def vectors(faces: torch.Tensor) -> np.ndarray:
        middle = [early(face.reshape(1, -1, 3)) for face in faces.numpy()]
        planes = late(np.concatenate((middle * AT_ONCE)[:AT_ONCE], 1))
        return np.concatenate(planes, 1)[: len(faces)]

    def forward(batch: torch.Tensor) -> torch.Tensor:
        parts = batch.permute(0, 2, 3, 1).split(AT_ONCE)
        return torch.from_numpy(np.concatenate([vectors(part) for part in parts]))

    return forward


def _head(plan: ProgramBuilder, network: Any, x: Maps) -> Maps:
    """A kernel as large as the map, and a stride as long, make one pixel with no padding."""
    pooled = Maps((x.shape[0], 1, 1), x.places)
    plan.convolve(x, pooled, *folded(network.gdc_dw, network.gdc_bn), stride=x.shape[1])
    vectors = Maps(pooled.shape, np.arange(network.gdc_conv.out_channels))
    return plan.convolve(pooled, vectors, *folded(network.gdc_conv, network.pre_embedding))


def _bottleneck(plan: ProgramBuilder, x: Maps, block: Any) -> Maps:
    y = _ghost(plan, block.ghost_1, x)
    if block.downsample is not None:
        y = _layer(plan, block.downsample, y)
    if block.se is not None:
        y = _squeeze_and_excite(plan, block.se, y)
    y = _ghost(plan, block.ghost_2, y)
    for source in block.shortcut or ():
        x = _layer(plan, source, x)
    return plan.add(y, x)


def _ghost(plan: ProgramBuilder, module: Any, x: Maps) -> Maps:
    both = Maps(x.shape, in_halves(2 * module.primary.conv.out_channels))
    first, second = both.halves()
    _layer(plan, module.cheap, _layer(plan, module.primary, x, first), second)
    return both


def _squeeze_and_excite(plan: ProgramBuilder, module: Any, x: Maps) -> Maps:
    down, up, means = module.reduce, module.expand, plan.mean(x)
    few, gates = Maps(means.shape, np.arange(down.out_channels)), Maps(means.shape, x.places)
    plan.convolve(means, few, down.weight, down.bias, module.prelu.weight)
    plan.convolve(few, gates, 0.2 * up.weight, 0.2 * up.bias + 0.5)  # Keras's hard sigmoid
    return plan.gate(x, gates)


def _layer(plan: ProgramBuilder, source: Any, x: Maps, out: Maps | None = None) -> Maps:
    """Add deepface's `ConvBn` to the plan."""
    out = out or Maps(x.strided(source.stride), in_halves(source.conv.out_channels))
    slopes = None if source.prelu is None else source.prelu.weight
    return plan.convolve(x, out, *folded(source.conv, source.bn), slopes, source.stride)

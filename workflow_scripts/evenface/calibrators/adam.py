"""Trains a classifier with one hidden ReLU layer by Adam (Kingma and Ba), on the cross-entropy.

It starts from the weights of scikit-learn's `MLPClassifier` and takes the same steps, to within
rounding. That class makes new arrays at every step, some in float64, and takes twice as long.
"""

import math
from collections.abc import Iterable

import numpy as np

from evenface.calibrators.contract import Arrays, sigmoid
from evenface.calibrators.network import layer_arrays

_DECAY, _SQUARES_DECAY, _EPSILON = 0.9, 0.999, 1e-8
_NEGLIGIBLE = 1e-25
"""An idle unit's momentum decays into subnormal numbers, on which a processor is very slow."""


def train(
    batches: Iterable[tuple[np.ndarray, np.ndarray]],
    features: int,
    width: int,
    learning_rate: float,
    seed: int,
) -> Arrays:
    """Take a step for each batch of float32 inputs and boolean labels, and return the layers."""
    ends = np.cumsum([features * width, width, width, 1])
    # All layers lie in one array, so that a step of Adam is a few passes over it.
    weights, gradient, momentum, squares = (_aligned_zeros(ends[-1]) for _ in range(4))
    (first, bias, last, offset), (d_first, d_bias, d_last, d_offset) = (
        np.split(flat, ends[:-1]) for flat in (weights, gradient)
    )
    first, d_first = first.reshape(features, width), d_first.reshape(features, width)
    random = np.random.RandomState(seed)
    for layer, fans in (weights[: ends[1]], features + width), (weights[ends[1] :], width + 1):
        layer[:] = random.uniform(-math.sqrt(6 / fans), math.sqrt(6 / fans), layer.size)

    for step, (inputs, labels) in enumerate(batches, 1):
        hidden = inputs @ first
        hidden += bias
        np.maximum(hidden, 0, out=hidden)
        errors = (sigmoid(hidden @ last + offset) - labels) / len(labels)
        d_last[:], d_offset[:] = errors @ hidden, errors.sum()
        back = np.outer(errors, last)
        back *= hidden > 0
        d_bias[:] = back.sum(axis=0)
        np.matmul(inputs.T, back, out=d_first)

        # These are decaying sums. The factors that make them Adam's means are in `rate`.
        momentum *= _DECAY
        momentum += gradient
        squares *= _SQUARES_DECAY
        squares += np.square(gradient, out=gradient)
        root = math.sqrt(1 - _SQUARES_DECAY)
        rate = math.sqrt(1 - _SQUARES_DECAY**step) / root * (1 - _DECAY) / (1 - _DECAY**step)
        change = np.sqrt(squares, out=gradient)
        change += _EPSILON / root
        np.divide(momentum, change, out=change)
        change *= learning_rate * rate
        weights -= change
        if step % 100 == 0:
            momentum[np.abs(momentum) < _NEGLIGIBLE] = 0
    return layer_arrays([(first.copy(), bias.copy()), (last[:, None].copy(), offset.copy())])


def _aligned_zeros(size: int) -> np.ndarray:
    """Start at a cache line. numpy's arrays need not, and wide loads then straddle two."""
    room = np.zeros(size + 16, np.float32)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size]

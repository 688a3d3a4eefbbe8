"""The numpy side of the small networks: their batches, their arrays and their forward pass."""

from collections.abc import Iterable, Iterator

import numpy as np

from evenface.calibrators.contract import Arrays


def shuffled_batches(count: int, size: int, total: int, seed: int) -> Iterator[np.ndarray]:
    """Yield `total` indices below `count`, `size` at a time, from one shuffle after another."""
    generator = np.random.default_rng(seed)
    waiting = np.empty(0, dtype=np.int64)
    for start in range(0, total, size):
        wanted = min(size, total - start)
        while len(waiting) < wanted:
            waiting = np.concatenate([waiting, generator.permutation(count)])
        yield waiting[:wanted]
        waiting = waiting[wanted:]


def layer_arrays(layers: Iterable[tuple[np.ndarray, np.ndarray]]) -> Arrays:
    """Name each layer's weight (inputs x outputs) and bias as `forward` expects them."""
    arrays = {}
    for index, (weight, bias) in enumerate(layers):
        arrays[f"weight_{index}"], arrays[f"bias_{index}"] = weight, bias
    return arrays


def forward(arrays: Arrays, inputs: np.ndarray) -> np.ndarray:
    """Run the linear layers in `arrays` in float64, with a ReLU between each and the next."""
    values = inputs.astype(np.float64, copy=False)
    for index in range(sum(name.startswith("weight_") for name in arrays)):
        if index:
            np.maximum(values, 0, out=values)
        values = values @ arrays[f"weight_{index}"] + arrays[f"bias_{index}"]
    return values

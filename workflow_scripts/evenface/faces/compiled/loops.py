"""The compiled loops. They check nothing: `plan` makes the steps, and checks that they fit.

Each sum is taken in one order, so an image's result does not depend on the others beside it.
"""

import numpy as np
from numba import njit

from evenface.faces.compiled.lanes import (
    LANES,
    Pointer,
    load,
    multiply_add,
    pointer,
    prelu,
    spread,
    store,
)
from evenface.faces.compiled.maps import TILE

DENSE, DEPTHWISE, ADD, MEAN, GATE = range(5)
STEP = np.dtype(
    [
        (name, np.intp)
        for name in (
            *("kind", "source", "source_plane", "target", "target_plane"),  # in `memory`
            *("planes", "images", "tiles", "pixels"),  # the target's, but a mean's pixels read
            *("kernel", "bias", "slopes"),  # in `weights`; slopes are -1 for no PReLU
            *("windows", "taps", "inputs", "channels"),  # in `tables`, each with its size
        )
    ]
)
RUN = 8
"""The tiles that go through every output plane before the next are read, and so stay in cache."""


@njit(nogil=True)
def run(steps: np.ndarray, memory: np.ndarray, weights: np.ndarray, tables: np.ndarray) -> None:
    """Carry out the steps."""
    x, numbers, positions = pointer(memory), pointer(weights), pointer(tables)
    for step in steps:
        if step["kind"] == DENSE:
            _dense(step, x, numbers, positions)
        elif step["kind"] == DEPTHWISE:
            _depthwise(step, x, numbers, positions)
        elif step["kind"] == ADD:
            _add(step, x)
        elif step["kind"] == MEAN:
            _mean(step, x)
        else:
            _gate(step, x)


@njit
def _dense(step: np.void, x: Pointer, weights: Pointer, tables: Pointer) -> None:
    for first in range(0, step["tiles"], RUN):
        for plane in range(step["planes"]):
            for tile in range(first, min(first + RUN, step["tiles"])):
                a = b = c = d = e = f = load(weights, step["bias"] + plane * LANES)
                at = step["kernel"] + plane * step["taps"] * step["channels"] * LANES
                for tap in range(step["taps"]):
                    i, j, k, m, n, o = _window(step, tables, tile, tap, step["source"])
                    for channel in range(step["inputs"], step["inputs"] + step["channels"]):
                        start, kernel = tables[channel], load(weights, at)
                        at += LANES
                        a = multiply_add(spread(x[start + i]), kernel, a)
                        b = multiply_add(spread(x[start + j]), kernel, b)
                        c = multiply_add(spread(x[start + k]), kernel, c)
                        d = multiply_add(spread(x[start + m]), kernel, d)
                        e = multiply_add(spread(x[start + n]), kernel, e)
                        f = multiply_add(spread(x[start + o]), kernel, f)
                _finish(step, x, weights, plane, tile, (a, b, c, d, e, f))


@njit
def _depthwise(step: np.void, x: Pointer, weights: Pointer, tables: Pointer) -> None:
    for plane in range(step["planes"]):
        start = step["source"] + plane * step["source_plane"]
        for tile in range(step["tiles"]):
            a = b = c = d = e = f = load(weights, step["bias"] + plane * LANES)
            for tap in range(step["taps"]):
                i, j, k, m, n, o = _window(step, tables, tile, tap, start)
                kernel = load(weights, step["kernel"] + (plane * step["taps"] + tap) * LANES)
                a = multiply_add(load(x, i), kernel, a)
                b = multiply_add(load(x, j), kernel, b)
                c = multiply_add(load(x, k), kernel, c)
                d = multiply_add(load(x, m), kernel, d)
                e = multiply_add(load(x, n), kernel, e)
                f = multiply_add(load(x, o), kernel, f)
            _finish(step, x, weights, plane, tile, (a, b, c, d, e, f))


@njit(inline="always")
def _window(step: np.void, tables: Pointer, tile: int, tap: int, start: int) -> tuple[int, ...]:
    at = step["windows"] + (tile * step["taps"] + tap) * TILE
    i, j, k = start + tables[at], start + tables[at + 1], start + tables[at + 2]
    return i, j, k, start + tables[at + 3], start + tables[at + 4], start + tables[at + 5]


@njit(inline="always")
def _finish(
    step: np.void, x: Pointer, weights: Pointer, plane: int, tile: int, sums: tuple
) -> None:
    """Write a tile, and after a plane's last tile the zeros that pad it."""
    start = step["target"] + plane * step["target_plane"] + tile * TILE * LANES
    if step["slopes"] < 0:
        for pixel in range(TILE):
            store(x, start + pixel * LANES, sums[pixel])
    else:
        slopes = load(weights, step["slopes"] + plane * LANES)
        for pixel in range(TILE):
            store(x, start + pixel * LANES, prelu(sums[pixel], slopes))
    if tile == step["tiles"] - 1:
        store(x, start + TILE * LANES, spread(0))


@njit
def _add(step: np.void, x: Pointer) -> None:
    source, target = step["source"], step["target"]
    for at in range(0, step["planes"] * step["target_plane"], LANES):
        store(x, target + at, multiply_add(load(x, source + at), spread(1), load(x, target + at)))


@njit
def _mean(step: np.void, x: Pointer) -> None:
    size, share = step["pixels"] * LANES, spread(1 / step["pixels"])
    for plane in range(step["planes"]):
        for image in range(step["images"]):
            start, total = step["source"] + plane * step["source_plane"] + image * size, spread(0)
            for at in range(start, start + size, LANES):
                total = multiply_add(load(x, at), share, total)
            store(x, step["target"] + plane * step["target_plane"] + image * LANES, total)


@njit
def _gate(step: np.void, x: Pointer) -> None:
    size = step["pixels"] * LANES
    for plane in range(step["planes"]):
        for image in range(step["images"]):
            gate = step["source"] + plane * step["source_plane"] + image * LANES
            for at in range(gate, gate + LANES):
                x[at] = min(max(x[at], 0), 1)
            gates, start = (
                load(x, gate),
                step["target"] + plane * step["target_plane"] + image * size,
            )
            for at in range(start, start + size, LANES):
                store(x, at, multiply_add(load(x, at), gates, spread(0)))

"""A network's layers, noted down once and then run from compiled code."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from evenface.faces.compiled import loops
from evenface.faces.compiled.lanes import LANES
from evenface.faces.compiled.maps import Maps

Program = Callable[[np.ndarray], np.ndarray]
"""From input to output, each (planes, the images' pixels, lanes). Threads may share it."""


class _Step(NamedTuple):
    source: Maps
    target: Maps
    fields: dict[str, int]


class ProgramBuilder:
    """The steps that lead on from some maps."""

    def __init__(self, source: Maps) -> None:
        self.source = source
        self._steps: list[_Step] = []
        self._weights: list[np.ndarray] = [np.empty(0, np.float32)]
        self._tables: list[np.ndarray] = [np.empty(0, np.int32)]
        self._windows: dict[tuple, int] = {}

    def convolve(
        self,
        x: Maps,
        out: Maps,
        kernel: torch.Tensor,
        bias: torch.Tensor,
        slopes: torch.Tensor | None = None,
        stride: int = 1,
    ) -> Maps:
        """Write a convolution to `out`, then PReLU if it has `slopes`. Return `out`.

        A square kernel for one channel is depthwise. The padding is TensorFlow's "same".
        """
        outputs, inputs, side, _ = kernel.shape
        depthwise = inputs == 1
        _require(out.shape == x.strided(stride) and outputs == out.places.size)
        _require(_alike(x, out) if depthwise else inputs == x.places.size)
        geometry = x.shape, x.lanes, side, stride
        if geometry not in self._windows:
            self._windows[geometry] = _append(self._tables, x.windows(side, stride))

        def laid_out(values: torch.Tensor) -> int:
            return _append(self._weights, out.in_planes(values).numpy())

        return self._step(
            loops.DEPTHWISE if depthwise else loops.DENSE,
            x,
            out,
            kernel=laid_out(kernel.reshape(outputs, inputs, side * side).transpose(1, 2)),
            bias=laid_out(bias),
            slopes=-1 if slopes is None else laid_out(slopes),
            windows=self._windows[geometry],
            taps=side * side,
            inputs=_append(self._tables, x.places // LANES * x.plane_size + x.places % LANES),
            channels=inputs,
        )

    def add(self, x: Maps, other: Maps) -> Maps:
        """Add `other` to `x`, in place."""
        _require(x.shape == other.shape and _alike(x, other))
        return self._step(loops.ADD, other, x)

    def mean(self, x: Maps) -> Maps:
        """Return the mean of each image and channel, as maps of one pixel."""
        _require(x.lanes == LANES)
        means = Maps((x.shape[0], 1, 1), x.places)
        return self._step(loops.MEAN, x, means, pixels=math.prod(x.shape[1:]))

    def gate(self, x: Maps, gates: Maps) -> Maps:
        """Clip maps of one pixel to between 0 and 1, and multiply `x` by them, both in place."""
        _require(gates.shape == (x.shape[0], 1, 1) and _alike(x, gates))
        return self._step(loops.GATE, gates, x, pixels=math.prod(x.shape[1:]))

    def program(self, result: Maps) -> Program:
        """Return what computes `result`."""
        source, (starts, size) = self.source, self._allocate(result)
        steps = np.zeros(len(self._steps), loops.STEP)
        for row, (x, out, fields) in zip(steps, self._steps, strict=True):
            row["source"], row["target"] = (starts[each.buffer] + each.start for each in (x, out))
            row["source_plane"], row["target_plane"] = x.plane_size, out.plane_size
            row["planes"], row["images"], row["tiles"] = out.planes, out.shape[0], out.tiles
            for name, value in fields.items():
                row[name] = value
        weights = np.concatenate(self._weights, out=_aligned(sum(map(len, self._weights))))
        tables = np.concatenate(self._tables, dtype=np.int32)

        def planes(memory: np.ndarray, maps: Maps) -> list[np.ndarray]:
            """Return the images' pixels, and those after them."""
            own = memory[starts[maps.buffer] + maps.start :][: maps.planes * maps.plane_size]
            return np.split(own.reshape(maps.planes, -1, maps.lanes), [math.prod(maps.shape)], 1)

        def run(x: np.ndarray) -> np.ndarray:
            memory = _aligned(size)
            images, rest = planes(memory, source)
            images[:], rest[:] = x, 0
            loops.run(steps, memory, weights, tables)
            return planes(memory, result)[0].copy()

        return run

    def _step(self, kind: int, source: Maps, target: Maps, **fields: int) -> Maps:
        _require(target.lanes == LANES)
        self._steps.append(_Step(source, target, {"kind": kind, **fields}))
        return target

    def _allocate(self, result: Maps) -> tuple[dict[object, int], int]:
        """Return where each buffer starts, and the size of them all.

        A buffer takes the place that was given up last, which is the likeliest to be in the cache.
        """
        uses = [(self.source,), *(step[:2] for step in self._steps), (result,)]
        last = {maps.buffer: number for number, used in enumerate(uses) for maps in used}
        ends = (maps.start + maps.planes * maps.plane_size for used in uses for maps in used)
        slot = math.ceil(max(ends) / LANES) * LANES
        free = list(reversed(range(0, len(last) * slot, slot)))
        starts: dict[object, int] = {}
        for number, used in enumerate(uses):
            buffers = dict.fromkeys(maps.buffer for maps in used)
            starts |= {buffer: free.pop() for buffer in buffers if buffer not in starts}
            free += [starts[buffer] for buffer in buffers if last[buffer] == number]
        return starts, max(starts.values()) + slot


def _require(fits: bool) -> None:
    if not fits:  # the loops would read or write outside their maps
        raise ValueError("These maps do not fit the layer.")


def _alike(a: Maps, b: Maps) -> bool:
    return a.lanes == b.lanes and np.array_equal(a.places, b.places)


def _append(parts: list[np.ndarray], values: np.ndarray) -> int:
    """Add values to the parts of a flat array, and return where they start in it."""
    parts.append(values.ravel())
    return sum(map(len, parts[:-1]))


def _aligned(size: int) -> np.ndarray:
    """Return memory that starts on a cache line, as torch's does and numpy's may not."""
    return torch.empty(size).numpy()


Plan = ProgramBuilder  # its released name

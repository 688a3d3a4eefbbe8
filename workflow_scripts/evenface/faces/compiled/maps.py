"""Feature maps in planes of sixteen channels, so that one pixel of a plane fills the lanes.

A plane holds the images' pixels, row by row. Spare pixels round them up to whole tiles, and one
more holds the zeros that pad every image. A channel's place is 16 times its plane, plus its lane.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from evenface.faces.compiled.lanes import LANES

TILE = 6
"""The pixels that are computed at once. Their sums take twelve of AVX2's sixteen registers."""


@dataclass(frozen=True, eq=False)
class Maps:
    """The layout of a few images' maps. They get their memory when a program runs.

    Attributes:
        shape: the number of images, their height and their width.
        places: the place of each channel.
        lanes: the values in a pixel. Only a network's input, of one plane, may have fewer than 16.
        buffer: what maps in the same memory have in common.
        start: where in that memory these begin.
    """

    shape: tuple[int, int, int]
    places: np.ndarray
    lanes: int = LANES
    buffer: object = field(default_factory=object)
    start: int = 0

    @property
    def planes(self) -> int:
        return int(self.places.max()) // LANES + 1

    @property
    def tiles(self) -> int:
        return math.ceil(math.prod(self.shape) / TILE)

    @property
    def plane_size(self) -> int:
        return (self.tiles * TILE + 1) * self.lanes

    def halves(self) -> tuple["Maps", "Maps"]:
        """Return views of the two halves of maps whose places are `in_halves`."""
        first = replace(self, places=self.places[: self.places.size // 2])
        return first, replace(first, start=first.start + first.planes * first.plane_size)

    def in_planes(self, values: torch.Tensor) -> torch.Tensor:
        """Lay out (channels, ...) as (planes, ..., 16), with zeros in the unused places."""
        spread = values.new_zeros(self.planes * LANES, *values.shape[1:])
        spread[self.places] = values.detach()
        return spread.unflatten(0, (-1, LANES)).movedim(1, -1).contiguous()

    def strided(self, stride: int) -> tuple[int, int, int]:
        """Return the shape that a convolution makes of these maps."""
        count, height, width = self.shape
        return count, math.ceil(height / stride), math.ceil(width / stride)

    def windows(self, side: int, stride: int) -> np.ndarray:
        """Return where in a plane a convolution reads: (its tiles, side * side, TILE).

        The padding is TensorFlow's "same", which puts an odd row or column after the image.
        """
        missing = [max(side - 1 - (n - 1) % stride, 0) for n in self.shape[1:]]
        pixels = np.pad(
            np.arange(math.prod(self.shape)).reshape(self.shape),
            [(0, 0), *((n // 2, n - n // 2) for n in missing)],
            constant_values=self.tiles * TILE,
        )
        read = sliding_window_view(pixels, (side, side), (1, 2))[:, ::stride, ::stride]
        tiles = math.ceil(math.prod(read.shape[:3]) / TILE)
        return np.resize(read, (tiles, TILE, side * side)).transpose(0, 2, 1) * self.lanes


def in_halves(channels: int) -> np.ndarray:
    """Return places for an even number of channels, whose second half starts a plane of its own."""
    half = np.arange(channels // 2)
    return np.concatenate([half, half + math.ceil(half.size / LANES) * LANES])

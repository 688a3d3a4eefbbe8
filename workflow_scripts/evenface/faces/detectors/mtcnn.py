"""MTCNN (Zhang et al., 2016), with the three networks and the weights of facenet-pytorch.

The first network proposes squares at every scale, and the other two refine and sift them. That
package resizes the squares one by one, which takes most of its time. Here they are all read from
one integral image. The faces are the same, to within rounding.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from facenet_pytorch import MTCNN
from facenet_pytorch.models.utils.detect_face import bbreg, nms_numpy, rerec
from torchvision.ops import nms

from evenface.faces.compute import prepare_torch
from evenface.faces.detectors import Network
from evenface.faces.records import Detector

WINDOW, STRIDE = 12, 2
"""Of the first network, in the pixels that it sees."""
SQUARES_AT_ONCE = 512


def load(detector: Detector, weights: Path | None, device: str) -> Network:
    """Return the detector."""
    prepare_torch()
    networks = MTCNN(device=device).eval().to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def detect_one(image: np.ndarray) -> np.ndarray:
        faces = _Cascade(networks, image).faces()
        return faces[faces[:, -1] >= detector.min_confidence]

    # A network's arithmetic depends on its batch, so each photo goes through alone.
    return lambda images: [detect_one(image) for image in images]


class _Cascade:
    """One image's way through the networks. A box is its two corners, counted from 1."""

    def __init__(self, networks: MTCNN, image: np.ndarray) -> None:
        self.networks, self.sums = networks, cv2.integral(image)
        self.height, self.width = image.shape[:2]

    def faces(self) -> np.ndarray:
        """Return the rows that `Network` describes."""
        proposals = torch.cat([torch.empty(0, 9), *map(self._proposals, self._scales())])
        proposals = proposals[nms(proposals[:, :4], proposals[:, 4], 0.7)]
        sides = (proposals[:, 2:4] - proposals[:, :2]).repeat(1, 2)
        boxes = rerec(proposals[:, :4] + proposals[:, 5:] * sides)

        boxes, confidence, (shifts,) = self._sift(boxes, self.networks.rnet, 24, stage=1)
        kept = nms(boxes, confidence, 0.7)
        boxes = rerec(bbreg(boxes[kept], shifts[kept]))

        boxes, confidence, (shifts, points) = self._sift(boxes, self.networks.onet, 48, stage=2)
        corner, sides = boxes[:, None, :2], (boxes[:, 2:] - boxes[:, :2] + 1)[:, None]
        points = points.unflatten(1, (2, 5)).transpose(1, 2) * sides + corner - 1
        faces = torch.column_stack([bbreg(boxes, shifts), points.flatten(1), confidence]).numpy()
        if len(faces):
            faces = faces[nms_numpy(faces[:, :4], faces[:, -1], 0.7, "Min")]
        return faces.astype(float)

    def _scales(self) -> Iterator[float]:
        scale = WINDOW / self.networks.min_face_size
        while min(self.height, self.width) * scale >= WINDOW:
            yield scale
            scale *= self.networks.factor

    def _proposals(self, scale: float) -> torch.Tensor:
        """Return a row for each likely window: its box, its confidence and its corners' shifts."""
        rows, columns = (_spans(0, n, int(n * scale + 1)) for n in (self.height, self.width))
        bands = self.sums[rows[1]] - self.sums[rows[0]]
        totals = bands.take(columns[1], 1) - bands.take(columns[0], 1)
        areas = np.outer(rows[1] - rows[0], columns[1] - columns[0])
        [shifts], [(_, confidence)] = self._through(self.networks.pnet, totals[None], areas[None])
        likely = confidence >= self.networks.thresholds[0]
        start = STRIDE * likely.nonzero().flip(1)
        boxes = (torch.cat([start + 1, start + WINDOW], 1) / scale).floor()
        proposals = torch.column_stack([boxes, confidence[likely], shifts[:, likely].T])
        return proposals[nms(boxes, proposals[:, 4], 0.5)]

    def _sift(
        self, boxes: torch.Tensor, network: torch.nn.Module, side: int, stage: int
    ) -> tuple[torch.Tensor, torch.Tensor, list[torch.Tensor]]:
        """Return the boxes that a network takes for faces, its confidence and its other outputs."""
        corners = boxes.numpy().astype(int)
        starts, ends = corners[:, :2].clip(1) - 1, corners[:, 2:].clip(0, (self.width, self.height))
        inside = (ends > starts).all(axis=1)
        boxes, starts, ends = boxes[inside], starts[inside, :, None], ends[inside, :, None]
        sums, outputs = self.sums.reshape(-1, 3), []
        for first in range(0, len(boxes) or 1, SQUARES_AT_ONCE):
            part = slice(first, first + SQUARES_AT_ONCE)
            left, right = (x[:, None] for x in _spans(starts[part, 0], ends[part, 0], side))
            top, bottom = (y[..., None] for y in _spans(starts[part, 1], ends[part, 1], side))
            a, b, c, d = (
                sums.take(y * (self.width + 1) + x, 0) for y in (top, bottom) for x in (left, right)
            )
            outputs.append(
                self._through(network, (d - c) - (b - a), (bottom - top) * (right - left))
            )
        *others, confidence = map(torch.cat, zip(*outputs, strict=True))
        sure = confidence[:, 1] > self.networks.thresholds[stage]
        return boxes[sure], confidence[sure, 1], [output[sure] for output in others]

    def _through(
        self, network: torch.nn.Module, totals: np.ndarray, areas: np.ndarray
    ) -> list[torch.Tensor]:
        """Run a network on images (n, height, width, 3) whose pixels are `totals` over `areas`."""
        means = totals.astype(np.float32) / areas.astype(np.float32)[..., None]
        batch = torch.from_numpy((means - 127.5) / 128).permute(0, 3, 1, 2)
        filled = batch if len(batch) else batch.new_zeros(1, *batch.shape[1:])  # none would fail
        return [out[: len(batch)].cpu() for out in network(filled.to(self.networks.device))]


def _spans(start: np.ndarray | int, end: np.ndarray | int, parts: int) -> tuple[np.ndarray, ...]:
    """Return where each of so many parts starts and ends, as torch's area resizing has them."""
    edges = np.arange(parts + 1) * (end - start)
    return start + edges[..., :-1] // parts, start - (-edges[..., 1:] // parts)

"""From aligned crops to vectors, in batches of one size."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

from evenface.faces.memory import Halving, reuse_freed_memory
from evenface.faces.networks import Network, scaled
from evenface.faces.networks.exported import Exported
from evenface.faces.records import Model

BATCH_SIZES = {"cpu": 16, "cuda": 64}


class Embedder:
    """A model on a device. Threads may call it at once.

    `bfloat16` serves the saved calibrators that were fitted on embeddings of that precision.
    """

    def __init__(self, model: Model, weights: Path, device: str, bfloat16: bool = False) -> None:
        reuse_freed_memory()
        cv2.setNumThreads(1)  # its own pool would take cores that the job was not given
        self.device, self.batch_size = device, BATCH_SIZES[device]
        module = import_module(f"{__package__}.networks.{model.module}")
        self.loaded = module.load(model, weights, device)
        self.model: Model = getattr(self.loaded, "record", model)  # an ONNX file adds its width
        self.network: Network = self.loaded
        if model.module != "onnx":
            from evenface.faces.networks import in_torch

            if not isinstance(self.loaded, Exported):
                self.network = in_torch.as_network(self.loaded, device)
            if bfloat16:
                self.network = in_torch.in_bfloat16(self.network, device)
        self._parts = Halving(self.batch_size)
        self._turn = threading.Lock() if device == "cuda" else nullcontext()

    def __call__(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """Return the network's float32 vectors, not normalised, for RGB crops of its size."""
        return np.concatenate(self._parts.map(self._batch, crops))

    def _batch(self, crops: Sequence[np.ndarray], size: int) -> np.ndarray:
        # Libraries choose their arithmetic by the batch's size, so a short batch is filled up.
        pixels = np.zeros((size, *self.model.shape, 3), np.uint8)
        for slot, crop in zip(pixels, crops, strict=False):
            slot[:] = (
                cv2.cvtColor(crop, cv2.COLOR_RGB2BGR) if self.model.channels == "bgr" else crop
            )
        batch = scaled(pixels, self.model)
        with self._turn:
            return self.network(batch)[: len(crops)]

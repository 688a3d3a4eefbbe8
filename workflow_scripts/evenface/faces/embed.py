"""From aligned crops to vectors, in batches of one size."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import torch

from evenface.faces.compute import prepare_torch
from evenface.faces.memory import Halving
from evenface.faces.networks import Network
from evenface.faces.records import Model

BATCH_SIZES = {"cpu": 16, "cuda": 64}


class Embedder:
    """A model on a device. Threads may call it at once.

    `bfloat16` serves the saved calibrators that were fitted on embeddings of that precision.
    """

    def __init__(self, model: Model, weights: Path, device: str, bfloat16: bool = False) -> None:
        prepare_torch()
        cv2.setNumThreads(1)  # its own pool would take cores that the job was not given
        self.device, self.batch_size = device, BATCH_SIZES[device]
        module = import_module(f"{__package__}.networks.{model.module}")
        self.network: Network = module.load(model, weights, device)
        self.model: Model = getattr(self.network, "record", model)  # an ONNX file adds its width
        # One value for each byte in a row of pixels: three alone would not fill a vector register.
        scaling = torch.tensor([model.mean, model.std], dtype=torch.float32, device=device)
        self._mean, self._std = scaling[:, None].repeat(1, self.model.shape[1], 1)
        self._bfloat16 = bfloat16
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
        precision = torch.autocast(self.device, torch.bfloat16, enabled=self._bfloat16)
        with self._turn, torch.inference_mode(), precision:
            batch = torch.from_numpy(pixels).to(self.device)
            batch = batch.float().sub_(self._mean).div_(self._std).permute(0, 3, 1, 2)
            return self.network(batch)[: len(crops)].float().cpu().numpy()
